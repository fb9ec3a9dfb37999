package io.verbs4j.bench.versus;

import static io.verbs4j.bench.versus.Finding.Target.atLeast;
import static io.verbs4j.bench.versus.Finding.Target.atMost;

import io.verbs4j.bench.Built;
import io.verbs4j.bench.versus.Contender.Run;
import io.verbs4j.bench.versus.Finding.Sample;
import io.verbs4j.bench.versus.Finding.Target;
import io.verbs4j.bench.versus.Trials.Pair;
import io.verbs4j.bench.versus.Trials.Trial;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The catalogue of comparisons, by name. */
final class Scenarios {
    /** Rates of this kind go into the chart. */
    static final String RATE = ", Mpps";

    private static final int PEAK = 2;
    private static final int AVERAGE = 3;
    private static final int MESSAGE_RATE = 4;
    private static final int TYPICAL = 4;
    private static final int LINK_GIGABITS = 200;
    private static final Map<String, String> LINK =
            Map.of("STANDIN_DELAY_NS", "2000", "STANDIN_LINK_GBPS", "" + LINK_GIGABITS);
    private static final Map<String, String> DELAY = Map.of("STANDIN_DELAY_NS", "2000", "STANDIN_LAST_BYTE", "1");

    private final Trials trials;
    private final Map<String, Trial<List<Finding>>> catalogue = new LinkedHashMap<>();

    Scenarios(Trials trials) {
        this.trials = trials;
        for (String tool : List.of("write_bw", "read_bw")) {
            if (trials.standIn()) {
                rate(tool + " -n 5000000", 0, 1.8);
            }
            rate(tool + " -n 5000000", 100, 1.2);
            rate(tool, 100, 1);
            rate(tool + " -n 32000000 -l 16", 100, 1);
            rate(tool + " -n 625000 -q 8", 100, 1);
            rate(tool + " -n 5000000 -Q 1", 100, 1);
            catalogue.put(tool + " -a", () -> allSizes(tool));
        }
        catalogue.put("read_lat", () -> latency("read_lat"));
        catalogue.put("write_lat", () -> latency("write_lat"));
        catalogue.put("api", () -> List.of(api(64), api(1)));
        catalogue.put("threads", this::threads);
        catalogue.put("start-up", this::startUp);
        catalogue.put("memory", this::memory);
        if (trials.standIn()) {
            catalogue.put("quiet", () -> List.of(quiet("read_lat", 1), quiet("write_lat", 2)));
        }
    }

    Map<String, Trial<List<Finding>>> catalogue() {
        return catalogue;
    }

    private void rate(String command, int postCost, double target) {
        String name = command + (trials.standIn() ? " at " + postCost + " ns" : "");
        catalogue.put(
                name,
                () -> List.of(trials.finding(
                        name + RATE,
                        trials.againstPerftest("ib_" + command + " -s 2", postCosting(postCost)),
                        pair -> ratio(pair, MESSAGE_RATE),
                        atLeast(target))));
    }

    private List<Finding> allSizes(String tool) throws IOException, InterruptedException {
        List<Pair<Run>> pairs = trials.againstPerftest("ib_" + tool + " -a --report_gbits", LINK);
        List<Finding> rows = new ArrayList<>();
        for (int index = 0; index < pairs.getFirst().ours().rows().size(); index++) {
            int row = index;
            rows.add(trials.finding(
                    tool + " -a, worst row (" + (2 << row) + " bytes), Gb/s",
                    pairs,
                    pair -> Sample.ratio(
                            pair.ours().rows().get(row)[AVERAGE],
                            pair.theirs().rows().get(row)[AVERAGE]),
                    atLeast(0.97)));
        }
        double highest = pairs.stream()
                .flatMap(pair -> pair.ours().rows().stream())
                .mapToDouble(row -> Math.max(row[PEAK], row[AVERAGE]))
                .max()
                .orElseThrow();
        return List.of(
                rows.stream()
                        .min(Comparator.comparingDouble(row -> row.quantile(0.5)))
                        .orElseThrow(),
                trials.finding(
                        tool + " -a, highest peak of any run, Gb/s",
                        List.of(highest),
                        Sample::alone,
                        atMost(LINK_GIGABITS)));
    }

    private List<Finding> latency(String tool) throws IOException, InterruptedException {
        return List.of(trials.finding(
                tool + " t_typical, ns more than perftest's",
                trials.againstPerftest("ib_" + tool, DELAY),
                pair -> {
                    double ours = Math.rint(pair.ours().cell(TYPICAL) * 1000);
                    double theirs = Math.rint(pair.theirs().cell(TYPICAL) * 1000);
                    return new Sample(ours - theirs, ours, theirs);
                },
                atMost(50)));
    }

    private Finding api(int group) throws IOException, InterruptedException {
        List<String> java = List.of(
                Contender.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                Built.benchmarksJar().toString(),
                ApiLoop.class.getName(),
                trials.device(),
                "" + group);
        List<String> c =
                List.of(Built.baseline("c-loop").toString(), trials.device(), "" + trials.gidIndex(), "" + group);
        return trials.finding(
                "API against a C loop, polling every " + (group == 1 ? "post" : group + " posts") + RATE,
                trials.alternate(() -> printedRate(java), () -> printedRate(c)),
                pair -> Sample.ratio(pair.ours(), pair.theirs()),
                atLeast(0.85));
    }

    private static double printedRate(List<String> command) throws IOException, InterruptedException {
        try (Child child = new Child(command, postCosting(100))) {
            return Contender.rowsOf(child.finish()).getFirst()[0];
        }
    }

    private List<Finding> threads() throws IOException, InterruptedException {
        Contender ours = trials.ours(postCosting(100));
        String command = "ib_write_bw -s 2 -n 5000000 -q 2";
        return List.of(trials.finding(
                "write_bw -q 2, --threads 2 against our 1 thread, in Mpps",
                trials.alternate(() -> ours.run(command + " --threads 2"), () -> ours.run(command)),
                pair -> ratio(pair, MESSAGE_RATE),
                Target.NONE));
    }

    private List<Finding> startUp() throws IOException, InterruptedException {
        List<Pair<Run>> pairs = trials.againstPerftest("ib_write_bw", postCosting(100));
        return List.of(
                trials.finding(
                        "Server's time to listen, s",
                        pairs,
                        pair -> new Sample(
                                pair.ours().secondsToListen(),
                                pair.ours().secondsToListen(),
                                pair.theirs().secondsToListen()),
                        atMost(0.4)),
                trials.finding(
                        "Default write_bw client's wall time, s",
                        pairs,
                        pair -> Sample.ratio(
                                pair.ours().clientSeconds(), pair.theirs().clientSeconds()),
                        atMost(2)));
    }

    private List<Finding> memory() throws IOException, InterruptedException {
        Contender ours = trials.ours(postCosting(100));
        List<Finding> findings = new ArrayList<>();
        for (int seconds : List.of(5, 50)) {
            double megabytes = ours.run("ib_write_bw -s 2 -D " + seconds).clientMegabytes();
            findings.add(trials.finding(
                    "write_bw -D " + seconds + ", peak resident MB", List.of(megabytes), Sample::alone, atMost(150)));
        }
        return findings;
    }

    private Finding quiet(String tool, int trips) throws IOException, InterruptedException {
        int disturbed = 0;
        for (int run = 0; run < trials.pairs(); run++) {
            disturbed += JvmActivity.eventsDuringRun(trials.device(), "ib_" + tool, trips, DELAY) > 0 ? 1 : 0;
        }
        return trials.finding(
                tool + ", runs of " + trials.pairs() + " with a compilation, deoptimisation or collection inside",
                List.of((double) disturbed),
                Sample::alone,
                atMost(0));
    }

    private static Sample ratio(Pair<Run> pair, int column) {
        return Sample.ratio(pair.ours().cell(column), pair.theirs().cell(column));
    }

    private static Map<String, String> postCosting(int nanos) {
        return Map.of("STANDIN_POST_NS", "" + nanos);
    }
}
