package io.verbs4j.perf.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.Device;
import io.verbs4j.Gpu;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.host.PortChoice;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.inspect.Finding;
import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.result.BandwidthRow;
import io.verbs4j.perf.result.LatencyRow;
import io.verbs4j.perf.result.Row;
import io.verbs4j.perf.session.Sessions;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The acceptance test of two hosts. Both sides run this in step over one connection, and reach the same verdict.
 *
 * @param devices the ones to use; all if empty
 * @param gpu an index, {@link #CLOSEST_GPU}, or null for host memory
 * @param tools reads a tool's command line
 */
public record Verifier(
        Criteria criteria,
        List<String> devices,
        @Nullable String gpu,
        Path sys,
        BiFunction<Tool, List<String>, Planner> tools) {
    public static final String CLOSEST_GPU = "closest";

    private static final String GREETING = "verify 1";
    /** A dead rail should not hold up the others for long. */
    private static final String STALL_SECONDS = "20";
    /** Beyond its own length, for each check: a lossy rail can creep on for minutes without ever stalling. */
    private static final Duration GRACE = Duration.ofSeconds(30);

    private static final int MAX_TEXT = 900;
    private static final int MAX_COUNTERS = 40;

    /** One side's account of one check. */
    private record Account(String failure, double figure, String warnings) {}

    /** Finds what is wrong on this side before there is a peer to keep waiting. */
    public void check() {
        if (gpu != null) {
            Buffers.prepareFor(new Memory(
                    false,
                    null,
                    new Memory.OnGpu(gpu.equals(CLOSEST_GPU) ? 0 : Integer.parseInt(gpu), null, false, false),
                    false,
                    false,
                    true));
        }
        if (!devices.isEmpty()) {
            devices.forEach(name -> Device.open(name).close());
        }
    }

    /** The channel must lead to a verbs4j peer. A peer that is lost ends the test with a failure. */
    public Verdict run(ControlChannel channel, Consumer<RailResult> eachRail) {
        List<Finding> findings = new ArrayList<>();
        List<RailResult> results = new ArrayList<>();
        try {
            if (!channel.exchangeWords(List.of(GREETING)).equals(List.of(GREETING))) {
                throw new PeerException("The peer at " + channel.peer()
                        + " is not running this release's 'verbs4j verify'. Run that on both sides.");
            }
            Criteria agreed = criteria.and(Criteria.parse(new MessageReader(channel.exchangeWords(criteria.words()))));
            for (Rail.Shared rail : findRails(channel, agreed, findings)) {
                results.add(test(channel, agreed, rail));
                eachRail.accept(results.getLast());
            }
        } catch (PeerException lost) {
            findings.add(Finding.fail("peer", String.valueOf(lost.getMessage())));
        }
        return new Verdict(findings, results);
    }

    private List<Rail.Shared> findRails(ControlChannel channel, Criteria agreed, List<Finding> findings) {
        Inventory inventory = Inventory.take(sys);
        List<PortView> ports = inventory.ports().stream()
                .filter(port -> devices.isEmpty() || devices.contains(port.device()))
                .toList();
        List<Rail> ours = ports.stream()
                .filter(PortView::isActive)
                .flatMap(port -> Rail.of(port).stream())
                .limit(Rail.MAX_RAILS)
                .toList();
        List<String> words =
                new ArrayList<>(List.of(ours.isEmpty() ? MessageReader.cut(whyNone(inventory, ports), MAX_TEXT) : ""));
        ours.forEach(rail -> words.add(rail.word()));
        List<String> answer = channel.exchangeWords(words);
        List<Rail> theirs =
                answer.stream().skip(1).limit(Rail.MAX_RAILS).map(Rail::parse).toList();

        List<Rail.Shared> shared = Rail.match(ours, theirs, channel.isClient(), agreed.ignoreSubnets());
        if (ours.isEmpty()) {
            findings.add(Finding.fail("rails", "This side has no rail. " + words.getFirst()));
        }
        if (theirs.isEmpty()) {
            findings.add(Finding.fail("rails", "The peer has no rail. " + answer.getFirst()));
        }
        if (!ours.isEmpty() && !theirs.isEmpty() && shared.isEmpty()) {
            findings.add(
                    Finding.fail(
                            "rails",
                            "The two sides share no network: we have " + networks(ours) + ", and the peer "
                                    + networks(theirs)
                                    + ". Attach both to the same ones; if the fabric routes between them, pass --ignore-subnets."));
        } else if (!shared.isEmpty()) {
            warnOfLoners("here", ours, shared.stream().map(Rail.Shared::ours).toList(), findings);
            warnOfLoners(
                    "at the peer",
                    theirs,
                    shared.stream().map(Rail.Shared::theirs).toList(),
                    findings);
            if (shared.size() < agreed.rails()) {
                findings.add(Finding.fail(
                        "rails",
                        "The two sides share " + shared.size() + " rails, not " + agreed.rails()
                                + ". Run 'verbs4j doctor' on both."));
            }
        }
        return shared;
    }

    private static String whyNone(Inventory inventory, List<PortView> ports) {
        if (ports.isEmpty()) {
            return inventory.problem() + " "
                    + String.join(" ", inventory.unusable().values());
        }
        return ports.stream()
                .map(port -> port.isActive()
                        ? port.name()
                                + " has no routable GID in this network namespace: attach an interface with macvlan, host-device or SR-IOV."
                        : PortChoice.fault(port.name(), port.link()))
                .collect(Collectors.joining(" "));
    }

    private static String networks(List<Rail> rails) {
        return rails.stream().map(Rail::network).distinct().collect(Collectors.joining(", "));
    }

    private static void warnOfLoners(String side, List<Rail> all, List<Rail> paired, List<Finding> findings) {
        List<String> loners = all.stream()
                .map(Rail::portName)
                .distinct()
                .filter(name ->
                        paired.stream().noneMatch(rail -> rail.portName().equals(name)))
                .toList();
        if (!loners.isEmpty()) {
            findings.add(Finding.warn(
                    "rails",
                    "Not tested " + side + ", for want of a counterpart: " + String.join(", ", loners)
                            + ". --rails makes that a failure."));
        }
    }

    private RailResult test(ControlChannel channel, Criteria agreed, Rail.Shared rail) {
        Counters counters = Counters.of(sys, rail.ours());
        Map<String, Long> before = counters.read();
        Set<Finding> findings = new LinkedHashSet<>();
        Map<Check, Double> figures = new EnumMap<>(Check.class);
        for (Check check : Check.values()) {
            Account ours = perform(channel, agreed, rail.ours(), check);
            MessageReader answer = new MessageReader(
                    channel.exchangeWords(List.of(ours.failure, Double.toString(ours.figure), ours.warnings)));
            Account theirs = new Account(answer.text(), answer.number(1e12), answer.text());
            Stream.concat(ours.warnings.lines(), theirs.warnings.lines().map(line -> "At the peer: " + line))
                    .forEach(line -> findings.add(Finding.warn("conditions", line)));
            if (!ours.failure.isEmpty() || !theirs.failure.isEmpty()) {
                boolean oursSaysMore = !ours.failure.isEmpty()
                        && (theirs.failure.isEmpty() || !ours.failure.startsWith("The peer at"));
                findings.add(Finding.fail(check.label, oursSaysMore ? ours.failure : "At the peer: " + theirs.failure));
                break;
            }
            double figure = channel.isClient() ? ours.figure : theirs.figure;
            findings.add(judge(check, figure, agreed, rail));
            if (Check.MEASURED.contains(check)) {
                figures.put(check, figure);
            }
        }
        Map<String, Long> moved = counters.movedSince(before);
        return new RailResult(rail, List.copyOf(findings), figures, moved, tradeCounters(channel, moved));
    }

    private Account perform(ControlChannel channel, Criteria agreed, Rail rail, Check check) {
        ByteArrayOutputStream said = new ByteArrayOutputStream();
        Duration limit = GRACE.plusSeconds(check.isBandwidth() ? agreed.secondsEach() : 0);
        long start = System.nanoTime();
        try (ControlChannel tunnel = channel.tunnel(limit)) {
            try {
                Planner planner = tools.apply(check.tool, options(channel, agreed, rail, check));
                List<Row> rows =
                        Sessions.runOver(tunnel, planner, new Diagnostics("", new PrintStream(said, true, UTF_8)));
                String warning = said.toString(UTF_8)
                        .lines()
                        .filter(line -> line.startsWith(": warning: "))
                        .map(line -> line.substring(": warning: ".length()))
                        .findFirst()
                        .orElse("");
                return new Account(
                        "", rows.isEmpty() ? 0 : figureOf(rows.getLast()), MessageReader.cut(warning, MAX_TEXT));
            } catch (ToolException | VerbsException | IllegalArgumentException failure) {
                String cause = System.nanoTime() - start >= limit.toNanos()
                        ? "It did not finish within " + limit.toSeconds() + " s. Look for packet loss on this rail."
                        : String.valueOf(failure.getMessage());
                return new Account(MessageReader.cut(cause, MAX_TEXT), 0, "");
            }
        }
    }

    private List<String> options(ControlChannel channel, Criteria agreed, Rail rail, Check check) {
        List<String> words = new ArrayList<>(List.of(check.options.split(" ", -1)));
        words.addAll(List.of("-d", rail.device(), "-i", Integer.toString(rail.port()), "--timeout", STALL_SECONDS));
        if (rail.gidIndex() >= 0) {
            words.add("-x" + rail.gidIndex());
        }
        if (check.isBandwidth()) {
            words.add("-D" + agreed.secondsEach());
        }
        if (check == Check.WRITE_USEC && agreed.gpu()) {
            words.add("--write_with_imm");
        }
        if (gpu != null) {
            words.add("--use_cuda=" + (gpu.equals(CLOSEST_GPU) ? closestGpu(rail) : gpu));
        }
        if (channel.isClient()) {
            words.add(channel.peer());
        }
        return words;
    }

    private int closestGpu(Rail rail) {
        PciePlacement placement = new PciePlacement(sys);
        return Gpu.list().stream()
                .min(Comparator.comparing(each -> placement.between(each.pciAddress(), rail.device())))
                .map(Gpu::index)
                .orElse(0);
    }

    private static double figureOf(Row row) {
        return row instanceof BandwidthRow rates
                ? Unit.GIGABITS.of(rates.total().averageBytesPerSecond())
                : ((LatencyRow) row).summary().median();
    }

    private static Finding judge(Check check, double figure, Criteria agreed, Rail.Shared rail) {
        if (!check.isBandwidth()) {
            return Finding.pass(
                    check.label,
                    Check.MEASURED.contains(check)
                            ? Decimals.plain(figure) + " usec"
                            : check == Check.PING ? "answered" : "intact both ways");
        }
        double link = Math.min(rail.ours().gigabits(), rail.theirs().gigabits());
        double least =
                agreed.least(link, Math.min(rail.ours().mtu(), rail.theirs().mtu()));
        if (least == 0) {
            return Finding.fail(
                    check.label, Decimals.plain(figure) + " Gb/s, but the link's rate is unknown. Pass --min-gbps.");
        }
        String text = Decimals.plain(figure) + " Gb/s on a link of " + Decimals.plain(link) + "; the pass mark is "
                + Decimals.plain(least);
        return figure >= least
                ? Finding.pass(check.label, text)
                : Finding.fail(
                        check.label,
                        text
                                + ". If counters moved, look for packet loss; if none, check the PCIe link's width and the NUMA node.");
    }

    private static Map<String, Long> tradeCounters(ControlChannel channel, Map<String, Long> ours) {
        List<String> words = ours.entrySet().stream()
                .limit(MAX_COUNTERS)
                .map(each -> each.getKey() + "=" + each.getValue())
                .toList();
        Map<String, Long> theirs = new TreeMap<>();
        for (String word : channel.exchangeWords(words)) {
            Matcher counter = Pattern.compile("([\\w-]{1,64})=([0-9]{1,18})").matcher(word);
            if (counter.matches()) {
                theirs.put(counter.group(1), Long.parseLong(counter.group(2)));
            }
        }
        return theirs;
    }
}
