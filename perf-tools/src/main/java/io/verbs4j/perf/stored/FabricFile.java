package io.verbs4j.perf.stored;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.verbs4j.perf.fabric.FabricVerdict;
import io.verbs4j.perf.fabric.PairOutcome;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.peers.PeerList;
import io.verbs4j.perf.support.MayBeAbsent;
import io.verbs4j.perf.support.RunInfo;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a file that {@code fabric --json} wrote. A large cluster's rounds take hundreds of megabytes, so they are not
 * part of this record: {@link #forEachPair} reads them one at a time.
 *
 * @param verdict empty if the run was cut short, and so are the lists that follow it
 */
@JsonIgnoreProperties(ignoreUnknown = true) // makes Jackson skip the rounds, where it might otherwise buffer them
record FabricFile(
        List<String> hosts,
        @MayBeAbsent @Nullable RunInfo run,
        List<Inventory> inventories,
        boolean complete,
        boolean passed,
        String verdict,
        List<FabricVerdict.Absent> absent,
        List<FabricVerdict.Suspect> suspects,
        List<FabricVerdict.Remark> isolated,
        List<FabricVerdict.Remark> notJudged,
        List<FabricVerdict.Remark> warnings,
        List<FabricVerdict.Remark> notes,
        List<PairOutcome> retests) {
    record Round(List<PairOutcome> pairs) {}

    static FabricFile read(Source source) throws IOException {
        FabricFile file = source.read(InputJson.STRICT, FabricFile.class);
        int hosts = file.hosts.size();
        if (hosts < 2
                || hosts > PeerList.MAX_PEERS
                || (!file.inventories.isEmpty() && file.inventories.size() != hosts)) {
            throw new IOException("its list of hosts is impossible");
        }
        for (Inventory inventory : file.inventories) {
            InputJson.portsOf(inventory);
        }
        file.requireRanks(file.absent.stream().map(FabricVerdict.Absent::rank));
        file.requireRanks(file.suspects.stream()
                .map(FabricVerdict.Suspect::rank)
                .filter(rank -> rank != FabricVerdict.Suspect.NO_HOST));
        file.requireRanks(file.suspects.stream()
                .flatMap(suspect -> suspect.groups().stream())
                .flatMap(List::stream));
        file.requireRanks(file.isolated.stream().flatMap(failure -> failure.ranks().stream()));
        return file;
    }

    private void requireRanks(Stream<Integer> ranks) throws IOException {
        if (ranks.anyMatch(rank -> rank < 0 || rank >= hosts.size())) {
            throw new IOException("it names a rank that has no host");
        }
    }

    /** Visits the pairs of the rounds, and then those of the retests. */
    void forEachPair(Source source, Consumer<PairOutcome> visitor) throws IOException {
        try (JsonParser parser = source.open()) {
            parser.nextToken();
            for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
                if (parser.nextToken() != JsonToken.START_ARRAY || !key.equals("rounds")) {
                    parser.skipChildren();
                    continue;
                }
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    visit(
                            InputJson.requireObject(InputJson.STRICT.readValue(parser, Round.class), "a round").pairs,
                            visitor);
                }
            }
        }
        visit(retests, visitor);
    }

    private void visit(List<PairOutcome> pairs, Consumer<PairOutcome> visitor) throws IOException {
        requireRanks(pairs.stream()
                .flatMap(pair -> Stream.of(pair.ranks().low(), pair.ranks().high())));
        pairs.forEach(visitor);
    }
}
