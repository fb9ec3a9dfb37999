package io.verbs4j.bench.versus;

import io.verbs4j.Device;
import io.verbs4j.bench.micro.Loopback;
import io.verbs4j.bench.support.BenchException;
import io.verbs4j.bench.versus.Trials.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs our jars and C perftest side by side, and prints a Markdown table. */
@Command(name = "scripts/bench", description = "Compares verbs4j with C perftest, alternating between them.")
public final class VersusCommand implements Callable<Integer> {
    @Parameters(paramLabel = "TEXT", description = "Run only the comparisons whose names contain one of these")
    List<String> filters = new ArrayList<>();

    @Option(
            names = "--pairs",
            paramLabel = "N",
            description = "Pairs of runs for each figure (default: ${DEFAULT-VALUE})")
    int pairs = 9;

    @Option(
            names = "--device",
            paramLabel = "NAME",
            description = "The device (default: the first active one, else the mlx5 rig)")
    String deviceName = "";

    @Option(
            names = {"--rig", "--stand-in"},
            description = "Use the mlx5 rig even if there is a device")
    boolean rig;

    @Option(
            names = "--ucx-perftest",
            paramLabel = "FILE",
            description = "On the rig, also compare with this ucx_perftest of UCX 1.18")
    @Nullable
    Path ucxPerftest;

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draw the rates as SVG")
    @Nullable
    Path chart;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Print this help")
    boolean help;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Trials trials = new Trials(pairs);
        if (chart != null
                && (Files.isDirectory(chart)
                        || !Files.isWritable(chart.toAbsolutePath().resolveSibling(".")))) {
            throw new BenchException("Cannot write " + chart + ". Name a file in a writable directory.");
        }
        Target target;
        try (Device device = Loopback.open(deviceName)) {
            target = new Target(
                    device.name(),
                    Loopback.gidIndexOf(device),
                    rig,
                    !device.attributes().kernelBypass(),
                    device.attributes().srd().isPresent());
        }
        Map<String, Trial<List<Finding>>> catalogue =
                new Scenarios(target, trials, rig ? ucxPerftest : null).catalogue();
        List<String> chosen = catalogue.keySet().stream()
                .filter(name -> filters.isEmpty() || filters.stream().anyMatch(name::contains))
                .toList();
        if (chosen.isEmpty()) {
            throw new BenchException(
                    "No comparison matches " + filters + ". They are: " + String.join("; ", catalogue.keySet()) + ".");
        }

        String where = target.describe();
        System.out.println("On " + where + ". " + pairs + " pairs, Java "
                + Runtime.version().feature() + ", " + Runtime.getRuntime().availableProcessors()
                + " cores. Rates are in Mpps, for 2 bytes.\n\n"
                + Finding.HEADING);
        List<Finding> findings = new ArrayList<>();
        for (Map.Entry<String, Trial<List<Finding>>> scenario : catalogue.entrySet()) {
            for (Finding finding :
                    chosen.contains(scenario.getKey()) ? scenario.getValue().run() : List.<Finding>of()) {
                System.out.println(finding.row());
                findings.add(finding);
            }
        }
        if (chart != null) {
            findings.removeIf(finding -> !finding.charted());
            Files.writeString(chart, Chart.of("Message rate ÷ C's, on " + where, findings));
        }
        return 0;
    }
}
