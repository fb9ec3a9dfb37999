package io.verbs4j.perf.stored;

import io.verbs4j.perf.fabric.FabricVerdict;
import io.verbs4j.perf.fabric.PairOutcome;
import io.verbs4j.perf.fabric.Replay;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.Phrases;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a file of {@code fabric}. If the run never reached its verdict, it works out the suspects from the finished rounds. */
final class FabricReader {
    private static final int MAX_UNEXPLAINED = 1000;

    private final String name;
    private final Source source;
    private final FabricFile file;

    FabricReader(String name, Source source) throws IOException {
        this.name = name;
        this.source = source;
        file = FabricFile.read(source);
    }

    CheckResult read() throws IOException {
        boolean cutShort = file.verdict().isEmpty();
        Replay.Conclusion faults = cutShort ? replay() : new Replay.Conclusion(file.suspects(), file.isolated());
        FabricPorts ports = new FabricPorts(file.hosts(), file.inventories(), faults.suspects());
        TestStatistics tests = new TestStatistics(file.hosts().size());
        Map<PairOutcome.Status, Long> counts = new EnumMap<>(PairOutcome.Status.class);
        // The first release did not store the failures that no suspect explained.
        boolean unexplained = !cutShort && file.run() == null && file.suspects().isEmpty();
        List<FabricVerdict.Remark> isolated = new ArrayList<>(faults.isolated());
        file.forEachPair(source, pair -> {
            ports.add(pair);
            tests.add(pair);
            counts.merge(pair.status(), 1L, Long::sum);
            if (unexplained && pair.status() == PairOutcome.Status.FAILED && isolated.size() < MAX_UNEXPLAINED) {
                isolated.add(describe(pair));
            }
        });
        ports.conclude();

        List<CheckResult.Suspect> suspects = new ArrayList<>();
        faults.suspects().forEach(suspect -> suspects.add(ports.withEvidence(suspect)));
        suspects.addAll(absentHosts(cutShort));
        isolated.forEach(failure -> suspects.add(ports.withEvidence(failure)));

        String verdict = !cutShort
                ? file.verdict()
                : "The run was cut short after " + counts.getOrDefault(PairOutcome.Status.PASSED, 0L)
                        + " pairs had passed and " + counts.getOrDefault(PairOutcome.Status.FAILED, 0L)
                        + " had failed. Any suspects come from those alone, and no retest has confirmed them.";
        ExitStatus status = cutShort || !file.complete()
                ? ExitStatus.NOT_CHECKED
                : suspects.stream().anyMatch(suspect -> !suspect.keys().isEmpty())
                        ? ExitStatus.FAILED
                        : file.passed() ? ExitStatus.PASSED : ExitStatus.NOT_CHECKED;
        return new CheckResult(name, "fabric", file.run(), status, verdict, ports.hosts(), suspects, remarks(), tests);
    }

    private List<CheckResult.Suspect> absentHosts(boolean cutShort) {
        List<CheckResult.Suspect> suspects = new ArrayList<>();
        file.absent()
                .forEach(absent -> suspects.add(new CheckResult.Suspect(
                        "Absent: " + absent.text(), file.hosts().get(absent.rank()) + " absent")));
        for (int rank = 0; cutShort && rank < file.inventories().size(); rank++) {
            if (file.inventories().get(rank).isUnknown()) {
                String host = file.hosts().get(rank);
                suspects.add(new CheckResult.Suspect(
                        "Absent: rank " + rank + " (" + host + ") never joined, or could not take part.",
                        host + " absent"));
            }
        }
        return suspects;
    }

    private List<Finding> remarks() {
        List<Finding> findings = new ArrayList<>();
        file.notJudged().forEach(remark -> findings.add(Finding.warn("Not judged", remark.text())));
        file.warnings().forEach(remark -> findings.add(Finding.warn("Warning", remark.text())));
        file.notes().forEach(remark -> findings.add(Finding.pass("Note", remark.text())));
        return findings;
    }

    private FabricVerdict.Remark describe(PairOutcome failed) {
        List<Integer> ranks = List.of(failed.ranks().low(), failed.ranks().high());
        String problem = Stream.concat(
                        Stream.ofNullable(failed.problem()),
                        failed.rails().stream().flatMap(rail -> Stream.ofNullable(rail.problem())))
                .collect(Collectors.joining(" "));
        return new FabricVerdict.Remark(
                ranks, Phrases.list(ranks.stream().map(file.hosts()::get).toList()) + ": " + problem);
    }

    private Replay.Conclusion replay() throws IOException {
        Replay replay =
                new Replay(file.hosts(), file.inventories().isEmpty() ? equalInventories() : file.inventories());
        file.forEachPair(source, replay::add);
        return replay.conclude();
    }

    /** The first release stored no inventories. Giving every host the same ports leaves the tests as the only evidence. */
    private List<Inventory> equalInventories() throws IOException {
        Set<String> devices = new TreeSet<>();
        file.forEachPair(
                source,
                pair -> pair.rails()
                        .forEach(rail -> devices.addAll(
                                List.of(rail.devices().low(), rail.devices().high()))));
        List<PortInfo> ports = devices.stream()
                .map(device -> InputJson.STRICT.convertValue(
                        Map.of("device", device, "port", 1, "state", PortInfo.ACTIVE, "gbps", 100), PortInfo.class))
                .toList();
        Inventory inventory = Inventory.ofPorts(ports);
        InputJson.portsOf(inventory);
        return Collections.nCopies(file.hosts().size(), inventory);
    }
}
