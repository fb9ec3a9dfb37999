package io.verbs4j.perf.changes;

import io.verbs4j.perf.changes.Change.Direction;
import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.host.PortCounters;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.stored.CheckResult;
import io.verbs4j.perf.stored.PortResult;
import io.verbs4j.perf.stored.PortResult.State;
import io.verbs4j.perf.stored.TestStatistics;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.Phrases;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares two results of a checking command: their suspects, their warnings, and each port. */
record CheckChanges(Comparison comparison, CheckResult older, CheckResult newer) {
    void find() {
        compareHosts();
        TestStatistics before = older.tests();
        TestStatistics after = newer.tests();
        if (before != null && after != null) {
            compareRails("write", DeviceFigures::writeUsec);
            compareRails("read", DeviceFigures::readUsec);
            // One near partner gives a port its best figures, so only these show that the links between switches got
            // worse.
            figure(
                    "The write bandwidth of the slowest quarter of the tests that passed",
                    (double) before.passedGbps.getValueAtPercentile(25) / TestStatistics.SCALE,
                    (double) after.passedGbps.getValueAtPercentile(25) / TestStatistics.SCALE,
                    false,
                    null);
            figure(
                    "The write latency of the slowest quarter of the tests that passed",
                    (double) before.passedUsec.getValueAtPercentile(75) / TestStatistics.SCALE,
                    (double) after.passedUsec.getValueAtPercentile(75) / TestStatistics.SCALE,
                    true,
                    null);
        }
        List<CheckResult.Suspect> added =
                newer.suspects().stream().filter(comparison::isNew).toList();
        added.forEach(suspect -> comparison.add(Direction.WORSE, "New: " + suspect.text(), suspect.port()));
        if (added.isEmpty() && older.status() == ExitStatus.PASSED && newer.status() == ExitStatus.FAILED) {
            comparison.add(Direction.WORSE, "It passed, and now says: " + newer.verdict(), null);
        }
        if (newer.status() == ExitStatus.NOT_CHECKED) {
            comparison.noteGap(newer.file() + " is of a run that did not finish its checks");
        } else if (older.status() == ExitStatus.NOT_CHECKED
                && older.ports().allMatch(port -> port.best().writeGbps() == 0)) {
            comparison.noteGap(older.file() + " is of a run that measured nothing");
        }
        Set<String> remaining = newer.faults();
        older.suspects().stream()
                .filter(suspect ->
                        newer.status() != ExitStatus.NOT_CHECKED && Collections.disjoint(remaining, suspect.keys()))
                .forEach(suspect -> comparison.add(Direction.BETTER, "No longer reported: " + suspect.text(), null));
        Set<String> known =
                older.findings().stream().map(CheckChanges::withoutFigures).collect(Collectors.toSet());
        newer.findings().stream()
                .filter(finding -> finding.status() == Finding.Status.WARN && !known.contains(withoutFigures(finding)))
                .forEach(finding -> comparison.add(Direction.CHANGED, "New warning: " + finding.detail(), null));
    }

    /** In a cluster, one port's latency depends on how many switches lie between it and that day's partners. */
    private void compareRails(String verb, ToDoubleFunction<DeviceFigures> latency) {
        Map<String, Double> before = medianOfEachRail(older, latency);
        medianOfEachRail(newer, latency)
                .forEach((rail, median) -> figure(
                        "The median " + verb + " latency of " + rail,
                        before.getOrDefault(rail, 0.0),
                        median,
                        true,
                        null));
    }

    private static Map<String, Double> medianOfEachRail(CheckResult result, ToDoubleFunction<DeviceFigures> figure) {
        return result.ports()
                .filter(port -> figure.applyAsDouble(port.best()) > 0)
                .collect(Collectors.groupingBy(
                        PortResult::rail,
                        TreeMap::new,
                        Collectors.collectingAndThen(
                                Collectors.toList(),
                                ports -> ports.stream()
                                        .map(PortResult::best)
                                        .mapToDouble(figure)
                                        .sorted()
                                        .toArray()[ports.size() / 2])));
    }

    private static String withoutFigures(Finding finding) {
        return finding.detail().replaceAll("(?<= )[0-9.]+", "");
    }

    /** A cluster's hosts are matched by name. One host, or a pair, may also be held against another. */
    private void compareHosts() {
        Map<String, CheckResult.Host> before = new LinkedHashMap<>();
        older.hosts().forEach(host -> before.put(host.name(), host));
        boolean samePair = before.size() == 2
                && newer.hosts().stream()
                        .map(CheckResult.Host::name)
                        .collect(Collectors.toSet())
                        .equals(before.keySet());
        List<String> added = new ArrayList<>();
        for (int index = 0; index < newer.hosts().size(); index++) {
            CheckResult.Host host = newer.hosts().get(index);
            CheckResult.Host old = newer.tests() != null || samePair
                    ? before.get(host.name())
                    : older.hosts().get(index);
            if (old == null) {
                added.add(host.name());
            } else {
                before.remove(old.name());
                comparison.fact("The host", old.name(), host.name(), null);
                compare(old, host);
            }
        }
        if (added.size() == newer.hosts().size()) {
            throw comparison.nothingInCommon("host");
        }
        noteOnlyIn(older, List.copyOf(before.keySet()));
        noteOnlyIn(newer, added);
    }

    private void noteOnlyIn(CheckResult result, List<String> hosts) {
        if (!hosts.isEmpty()) {
            comparison.add(Direction.CHANGED, "Only " + result.file() + " has " + Phrases.list(hosts) + ".", null);
        }
    }

    private void compare(CheckResult.Host before, CheckResult.Host after) {
        Map<String, PortResult> ports = new LinkedHashMap<>();
        after.ports().forEach(port -> ports.put(port.name(), port));
        for (PortResult old : before.ports()) {
            PortResult port = ports.remove(old.name());
            if (port != null) {
                compare(after.name() + " " + port.name(), old, port);
            } else if (!after.ports().isEmpty()) {
                boolean worked = old.state().compareTo(State.UNTESTED) < 0;
                comparison.add(
                        worked ? Direction.WORSE : Direction.CHANGED,
                        after.name() + " " + old.name() + " is gone.",
                        null);
            }
        }
        if (!before.ports().isEmpty()) {
            ports.values()
                    .forEach(port ->
                            comparison.add(Direction.CHANGED, after.name() + " " + port.name() + " is new.", port));
        }
    }

    private void compare(String name, PortResult old, PortResult port) {
        State before = old.state();
        State after = port.state();
        // A run that was cut short leaves most ports untested, which is no news.
        if (before != after && (after != State.UNTESTED || newer.status() != ExitStatus.NOT_CHECKED)) {
            Direction direction = after.isBad()
                            && after.compareTo(before) > 0
                            && (after != State.NETWORK || newer.status() != ExitStatus.PASSED)
                    ? Direction.WORSE
                    : before.isBad() && after != State.UNTESTED ? Direction.BETTER : Direction.CHANGED;
            comparison.add(direction, name + " was " + before.label + ", and is now " + after.label + ".", port);
        }
        if (after != State.UNTESTED) {
            DeviceFigures was = old.best();
            DeviceFigures is = port.best();
            figure(name + ": the write bandwidth", was.writeGbps(), is.writeGbps(), false, port);
            figure(name + ": the read bandwidth", was.readGbps(), is.readGbps(), false, port);
            latency(name + ": the write latency", was.writeUsec(), is.writeUsec(), port);
            latency(name + ": the read latency", was.readUsec(), is.readUsec(), port);
        }
        if (old.info().isPresent() && port.info().isPresent()) {
            compare(name, old.info().orElseThrow(), port.info().orElseThrow(), port);
        }
    }

    private void latency(String subject, double before, double after, PortResult port) {
        if (newer.tests() == null || Comparison.isManyTimesApart(before, after)) {
            figure(subject, before, after, true, port);
        }
    }

    private void figure(String subject, double before, double after, boolean isTime, @Nullable PortResult port) {
        // The best of the few tests of a cluster's run that was cut short cannot be held against the best of many.
        if (before > 0 && after > 0 && (newer.tests() == null || newer.status() != ExitStatus.NOT_CHECKED)) {
            comparison.figure(subject, before, after, isTime ? "usec" : "Gb/s", isTime, port);
        }
    }

    private void compare(String name, PortInfo before, PortInfo after, PortResult port) {
        comparison.fact(name + ": the firmware", before.firmware(), after.firmware(), port);
        comparison.fact(name + ": the GUID", before.guid(), after.guid(), port);
        if (before.isUsable() && !after.isUsable() && port.state() != State.DEAD) {
            comparison.add(Direction.WORSE, name + " now " + after.whyUnusable() + ".", port);
        } else if (before.isUsable() && after.isUsable()) {
            capacity(name + ": the link", before, after, PortInfo::rate, PortInfo::describeRate, port);
            capacity(name + ": the MTU", before, after, PortInfo::mtu, info -> Integer.toString(info.mtu()), port);
            capacity(
                    name + ": the PCIe link",
                    before,
                    after,
                    PortInfo::pcieGbps,
                    info -> Objects.requireNonNull(info.pcie()).describe(),
                    port);
        }
        String errors = PortCounters.describe(
                PortCounters.growth(before.counters(), after.counters()), PortCounters::isPhysical, "+");
        if (before.guid().equals(after.guid()) && !before.model().isEmpty() && !errors.isEmpty()) {
            comparison.add(Direction.CHANGED, name + " has had physical errors since: " + errors + ".", port);
        }
    }

    /** Compares a property that is not measured, and so has no tolerance. It is 0 where it is unknown. */
    private void capacity(
            String subject,
            PortInfo before,
            PortInfo after,
            ToDoubleFunction<PortInfo> size,
            Function<PortInfo, String> text,
            PortResult port) {
        double was = size.applyAsDouble(before);
        double is = size.applyAsDouble(after);
        if (was != is && was > 0 && is > 0) {
            comparison.add(
                    is < was ? Direction.WORSE : Direction.BETTER,
                    subject + " went from " + text.apply(before) + " to " + text.apply(after) + ".",
                    port);
        }
    }
}
