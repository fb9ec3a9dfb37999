package io.verbs4j.perf.fabric;

import io.verbs4j.perf.export.CheckSummary;
import io.verbs4j.perf.export.CheckSummary.Check;
import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.fabric.FabricVerdict.Suspect;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Collects each device's figures during a run, and puts them and the verdict into the form that is exported. */
final class FabricSummary {
    private final HostNames hosts;
    private final Map<String, Inventory> inventories = new LinkedHashMap<>();
    private final Map<List<String>, DeviceFigures> figures = new LinkedHashMap<>();

    FabricSummary(HostNames hosts, List<Inventory> byRank) {
        this.hosts = hosts;
        for (int rank = 0; rank < byRank.size(); rank++) {
            inventories.put(name(rank), byRank.get(rank));
        }
    }

    private String name(int rank) {
        return hosts.names().get(rank);
    }

    void add(List<PairOutcome> outcomes) {
        for (PairOutcome pair : outcomes) {
            for (PairOutcome.OnRail rail : pair.rails()) {
                add(name(pair.ranks().high()), rail.devices().high(), rail.writeGbps(), rail.readGbps(), rail);
                add(
                        name(pair.ranks().low()),
                        rail.devices().low(),
                        rail.reverseWriteGbps(),
                        rail.reverseReadGbps(),
                        rail);
            }
        }
    }

    private void add(String host, String device, double writeGbps, double readGbps, PairOutcome.OnRail rail) {
        figures.merge(
                List.of(host, device),
                new DeviceFigures(host, device, writeGbps, readGbps, rail.writeUsec(), rail.readUsec()),
                DeviceFigures::best);
    }

    /** The set has the absent ranks whose hosts are known to be running. */
    CheckSummary conclude(FabricVerdict verdict, ExitStatus status, Set<Integer> blameless) {
        List<Check> checks = new ArrayList<>();
        Set<Integer> bad = new TreeSet<>();
        for (Suspect suspect : verdict.suspects()) {
            suspect.faults()
                    .forEach(fault -> checks.add(
                            new Check(suspect.host(), fault.device(), Finding.fail(fault.cause(), suspect.line()))));
            if (suspect.rank() != Suspect.NO_HOST) {
                bad.add(suspect.rank());
            }
        }
        for (FabricVerdict.Absent absent : verdict.absent()) {
            checks.add(new Check(name(absent.rank()), "", Finding.fail("absent", absent.text())));
            if (verdict.blamesAbsent(hosts.names().size()) && !blameless.contains(absent.rank())) {
                bad.add(absent.rank());
            }
        }
        verdict.isolated()
                .forEach(remark -> checks.add(new Check("", "", Finding.fail("isolated failure", remark.text()))));
        for (FabricVerdict.Remark remark : verdict.notJudged()) {
            checks.add(new Check("", "", Finding.warn("not judged", remark.text())));
        }
        verdict.warnings().forEach(remark -> checks.add(new Check("", "", Finding.warn("warning", remark.text()))));
        return new CheckSummary(
                status,
                verdict.verdict(),
                checks,
                inventories,
                List.copyOf(figures.values()),
                // A run that a signal stopped has not had its retests, which clear healthy hosts.
                verdict.complete()
                        ? bad.stream().filter(hosts::isCertain).map(this::name).toList()
                        : List.of());
    }
}
