package io.verbs4j.perf.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.perf.page.HeatMap;
import io.verbs4j.perf.support.Documents;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pairing and the locating of faults, for clusters with eight rails and made-up faults. */
class SimulationTest {
    private static final List<String> RAILS =
            IntStream.range(0, 8).mapToObj(rail -> "rail" + rail).toList();
    private static final PairOutcome.Devices DEVICES = new PairOutcome.Devices("nic", "nic");

    private interface Fault {
        boolean breaks(int low, int high, int rail);
    }

    private static List<PairOutcome> round(Rounds rounds, int index, Fault fault) {
        List<PairOutcome> outcomes = new ArrayList<>();
        for (Rounds.Pair pair : rounds.round(index)) {
            List<PairOutcome.OnRail> rails = new ArrayList<>();
            for (int rail = 0; rail < RAILS.size(); rail++) {
                rails.add(new PairOutcome.OnRail(
                        RAILS.get(rail),
                        DEVICES,
                        fault.breaks(pair.low(), pair.high(), rail) ? "slow" : null,
                        190,
                        190,
                        2,
                        4));
            }
            outcomes.add(PairOutcome.of(pair, null, rails));
        }
        return outcomes;
    }

    private static FabricVerdict simulate(int hosts, int wantedRounds, Fault fault) {
        Rounds rounds = Rounds.of(hosts, wantedRounds);
        FabricSummary fabricSummary = new FabricSummary(
                IntStream.range(0, hosts).mapToObj(host -> "n" + host).toList(), rounds.pairs());
        for (int index = 0; index < rounds.count(); index++) {
            round(rounds, index, fault).forEach(fabricSummary::add);
        }
        return fabricSummary.conclude();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 7, 999, 1000})
    void roundsAreDisjointAndHoldEachPairOnce(int hosts) {
        Rounds rounds = Rounds.of(hosts, Integer.MAX_VALUE);
        BitSet met = new BitSet();
        for (int index = 0; index < rounds.count(); index++) {
            BitSet busy = new BitSet();
            for (Rounds.Pair pair : rounds.round(index)) {
                busy.set(pair.low());
                busy.set(pair.high());
                met.set(pair.low() * hosts + pair.high());
            }
            assertThat(busy.cardinality()).isEqualTo(2 * rounds.round(index).size());
        }
        assertThat(rounds.count()).isLessThanOrEqualTo(hosts);
        assertThat((long) met.cardinality()).isEqualTo(hosts * (hosts - 1L) / 2).isEqualTo(rounds.pairs());
    }

    @ParameterizedTest
    @ValueSource(ints = {10, Integer.MAX_VALUE})
    void findsAHostANicAndARailAmongAThousandHosts(int rounds) {
        FabricVerdict summary = simulate(
                1000,
                rounds,
                (low, high, rail) ->
                        low == 17 || high == 17 || (rail == 3 && (low == 640 || high == 640)) || rail == 6);

        assertThat(summary.suspects())
                .extracting(each -> each.text().replaceFirst(":.*", ""))
                .containsExactly("every host on rail6", "rank 17 (n17) on 7 rails", "rank 640 (n640) on rail3 (nic)");
        assertThat(summary.isolatedCount()).isZero();
    }

    @Test
    void suspectsNobodyForScatteredFailuresAndStillFitsAScreen() {
        Random random = new Random(1);
        FabricVerdict summary = simulate(1000, Integer.MAX_VALUE, (low, high, rail) -> random.nextInt(1000) == 0);

        assertThat(summary.suspects()).isEmpty();
        assertThat(summary.isolatedCount()).isGreaterThan(3000);
        assertThat(summary.lines()).hasSizeLessThan(24).last().asString().startsWith("FAIL");
    }

    /** Allocation bounds the memory that is kept, and counts work without a clock. */
    @Test
    void costGrowsNoFasterThanThePairs() {
        Fault worst = (low, high, rail) -> low % 3 == 0;
        double[] bytesPerPair = new double[2];
        int[] sizes = {250, 1000};
        for (int index = 0; index < sizes.length; index++) {
            long before = allocated();
            simulate(sizes[index], Integer.MAX_VALUE, worst);
            bytesPerPair[index] = (allocated() - before) / (sizes[index] * (sizes[index] - 1) / 2.0);
        }
        assertThat(bytesPerPair[1]).isLessThan(1.5 * bytesPerPair[0]);
    }

    private static long allocated() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
    }

    @Test
    void aRunThatIsCutShortKeepsItsRoundsAndItsNamesStayText(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("run.json");
        Rounds rounds = Rounds.of(4, 3);
        FabricJsonWriter jsonWriter = new FabricJsonWriter(file, List.of("<b>\"", "b", "c", "d"), rounds.pairs());
        for (int index = 0; index < 2; index++) {
            jsonWriter.add(index, round(rounds, index, (low, high, rail) -> false));
            JsonNode json = Documents.MAPPER.readTree(Files.readAllBytes(file));

            assertThat(json.get("rounds")).hasSize(index + 1);
            assertThat(json.get("complete").toString()).isEqualTo("false");
        }
        assertThat(HeatMap.draw(file)).contains("cut short", "&lt;b&gt;").doesNotContain("<b>");
    }
}
