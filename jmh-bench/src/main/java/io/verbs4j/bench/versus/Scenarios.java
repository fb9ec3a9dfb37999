package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.Built;
import io.verbs4j.bench.versus.Contender.Run;
import io.verbs4j.bench.versus.Finding.Sample;
import io.verbs4j.bench.versus.Trials.Pair;
import io.verbs4j.bench.versus.Trials.Trial;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The catalogue of comparisons, by name. Rates are for messages of 2 bytes, in millions a second. */
final class Scenarios {
    private static final int AVERAGE = 3;
    private static final int MESSAGE_RATE = 4;
    private static final int TYPICAL = 4;
    /** Enough that the rounds which the rig's shim keeps are all from after any warm-up. */
    private static final int MESSAGES = 4_800_000;

    private final Target target;
    private final Trials trials;
    private final Map<String, Trial<List<Finding>>> catalogue = new LinkedHashMap<>();

    /** Without the path of {@code ucx_perftest}, UCX is left out. */
    Scenarios(Target target, Trials trials, @Nullable Path ucxPerftest) {
        this.target = target;
        this.trials = trials;
        if (target.srd()) {
            addSrdRows();
        } else {
            addRcRows(ucxPerftest);
        }
    }

    /** On the rig a send's cost could not be told from the time that it waits for a receive. */
    private void addSrdRows() {
        for (String verb : target.rig() ? List.of("write", "read") : List.of("send", "read", "write")) {
            for (String flags : List.of("", " -l 16")) {
                String run = "ib_" + verb + "_bw -c SRD -s 2 -n " + (target.rig() ? MESSAGES : MESSAGES / 10) + flags;
                rates(
                        "SRD " + verb + "_bw" + (flags.isEmpty() ? ", single posts" : flags),
                        toolRate(true, run, false),
                        toolRate(false, run, false));
            }
        }
    }

    private void addRcRows(@Nullable Path ucxPerftest) {
        int messages = target.messages(MESSAGES);
        for (String verb : List.of("write", "read")) {
            String tool = verb + "_bw";
            String run = "ib_" + tool + " -s 2 -n " + messages;
            for (String flags : List.of("", " -l 16")) {
                String name = tool + (flags.isEmpty() ? ", single posts" : flags);
                for (boolean flush : target.rig() ? List.of(true, false) : List.of(false)) {
                    rates(
                            name + (flush ? " with a flush" : ""),
                            toolRate(true, run + flags, flush),
                            toolRate(false, run + flags, flush));
                }
                rates(
                        name + " through the provider",
                        toolRate(true, run + flags + " --use_old_post_send", false),
                        toolRate(false, run + flags, false));
            }
            if (ucxPerftest != null) {
                rates(
                        tool + ", single posts, against ucx_perftest",
                        toolRate(true, run, false),
                        () -> new UcxPerftest(ucxPerftest, target).rate(verb, messages));
            }
            rates(tool + " -Q 1", toolRate(true, run + " -Q 1", false), toolRate(false, run + " -Q 1", false));
            rates(
                    "API, fresh lists of 16 " + verb + "s, against -l 16",
                    apiRate(verb, 16, "direct"),
                    toolRate(false, run + " -l 16", false));
            rates(
                    "API, single " + verb + "s through the provider, against minimal C",
                    apiRate(verb, 1, "confined"),
                    cRate(verb));
            rates(
                    "API, single " + verb + "s through the provider, unconfined, against minimal C",
                    apiRate(verb, 1, "shared"),
                    cRate(verb));
            add(
                    tool + ", default run against our long run",
                    false,
                    ownFigure("ib_" + tool + " -s 2", true, MESSAGE_RATE),
                    ownFigure(run, true, MESSAGE_RATE));
            if (!target.rig()) {
                String large = "ib_" + tool + " --report_gbits -n " + (target.software() ? 100 : 20_000);
                add(
                        tool + ", 64 KiB, in Gb/s",
                        true,
                        ownFigure(large, true, AVERAGE),
                        ownFigure(large, false, AVERAGE));
            }
            catalogue.put(verb + "_lat", () -> latency(verb + "_lat"));
        }
        catalogue.put("start-up", this::startUp);
        catalogue.put("memory", this::memory);
        if (target.rig()) {
            new RailScenarios(trials).addTo(catalogue);
        }
    }

    Map<String, Trial<List<Finding>>> catalogue() {
        return catalogue;
    }

    private void rates(String name, Trial<Double> ours, Trial<Double> theirs) {
        add(name, true, ours, theirs);
    }

    private void add(String name, boolean charted, Trial<Double> ours, Trial<Double> theirs) {
        catalogue.put(
                name,
                () -> List.of(finding(
                        name,
                        charted,
                        trials.alternate(ours, theirs),
                        pair -> Sample.ratio(pair.ours(), pair.theirs()))));
    }

    private static <T> Finding finding(String label, boolean charted, List<T> results, Function<T, Sample> sample) {
        return new Finding(label, results.stream().map(sample).toList(), charted);
    }

    private Trial<Double> toolRate(boolean ours, String command, boolean flush) {
        return () -> {
            Run run = new Contender(ours, target, target.environment(flush, false)).run(command);
            return target.rate(run.printed(), run.cell(MESSAGE_RATE));
        };
    }

    private Trial<Double> ownFigure(String command, boolean ours, int column) {
        return () -> contender(ours).run(command).cell(column);
    }

    private Contender contender(boolean ours) {
        return new Contender(ours, target, target.environment(false, false));
    }

    private Trial<Double> apiRate(String verb, int list, String threads) {
        List<String> command = new ArrayList<>(target.java());
        command.addAll(List.of(
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                Built.benchmarksJar().toString(),
                ApiLoop.class.getName()));
        command.addAll(List.of(target.device(), verb, "" + target.messages(MESSAGES), "" + list, threads));
        return programRate(command.toArray(String[]::new));
    }

    private Trial<Double> cRate(String verb) {
        return programRate(
                Built.baseline("c-loop").toString(),
                target.device(),
                "" + target.gidIndex(),
                verb,
                "" + target.messages(MESSAGES));
    }

    private Trial<Double> programRate(String... command) {
        return () -> {
            try (Child child = new Child(List.of(command), target.environment(false, false))) {
                String printed = child.finish();
                return target.rate(printed, Contender.rowsOf(printed).getFirst()[0]);
            }
        };
    }

    private List<Finding> latency(String tool) throws IOException, InterruptedException {
        // Each side of write_lat watches its memory for the other's bytes.
        Map<String, String> environment = target.environment(false, tool.equals("write_lat"));
        List<Pair<Run>> pairs = trials.alternate(
                () -> new Contender(true, target, environment).run("ib_" + tool),
                () -> new Contender(false, target, environment).run("ib_" + tool));
        return List.of(finding(tool + ", t_typical in ns, less perftest's", false, pairs, pair -> {
            double ours = Math.rint(pair.ours().cell(TYPICAL) * 1000);
            double theirs = Math.rint(pair.theirs().cell(TYPICAL) * 1000);
            return new Sample(ours - theirs, ours, theirs);
        }));
    }

    private List<Finding> startUp() throws IOException, InterruptedException {
        List<Pair<Run>> pairs = trials.alternate(
                () -> contender(true).run("ib_write_bw"), () -> contender(false).run("ib_write_bw"));
        return List.of(
                finding("Server's time to listen in s, less perftest's", false, pairs, pair -> {
                    double ours = pair.ours().secondsToListen();
                    return new Sample(
                            ours - pair.theirs().secondsToListen(),
                            ours,
                            pair.theirs().secondsToListen());
                }),
                finding(
                        "Default write_bw client's wall time in s",
                        false,
                        pairs,
                        pair -> Sample.ratio(
                                pair.ours().clientSeconds(), pair.theirs().clientSeconds())));
    }

    private List<Finding> memory() throws IOException, InterruptedException {
        List<Finding> findings = new ArrayList<>();
        for (int seconds : List.of(5, 50)) {
            double megabytes =
                    contender(true).run("ib_write_bw -s 2 -D " + seconds).clientMegabytes();
            findings.add(
                    finding("write_bw -D " + seconds + ", peak resident MB", false, List.of(megabytes), Sample::alone));
        }
        return findings;
    }
}
