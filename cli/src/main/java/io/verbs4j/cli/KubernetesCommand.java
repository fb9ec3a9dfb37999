package io.verbs4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.check.kubernetes.ApiServer;
import io.verbs4j.check.kubernetes.NodeCycle;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.results.export.Exports;
import io.verbs4j.results.export.PrometheusText;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.InputFile;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code verbs4j kubernetes}. */
final class KubernetesCommand implements Subcommand.Action {
    @Option(
            names = "--job",
            paramLabel = "FILE",
            required = true,
            description = "The Job that runs fabric, as the chart renders it")
    Path job = Path.of("");

    @Option(names = "--nodes", paramLabel = "N", description = "Test at most so many nodes (default: all)")
    int mostNodes;

    @Option(
            names = "--retest",
            paramLabel = "NODE",
            description = "Test only this node, against healthy ones; it may be repeated")
    List<String> retest = new ArrayList<>();

    @Option(names = "--cordon", description = "Cordon the broken nodes, and uncordon those of them that pass again")
    boolean cordons;

    @Option(
            names = "--wait",
            paramLabel = "SECONDS",
            description = "How long the first pod may wait for a node (default: 300)")
    int waitSeconds = 300;

    @Option(names = "--prometheus", paramLabel = "FILE", description = "Write the exit status as Prometheus metrics")
    @Nullable
    Path prometheus;

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {
        String kind = Subcommand.KUBERNETES.command();
        Exports files = new Exports(kind, run, diagnostics);
        files.add(prometheus, PrometheusText::of);
        return files.guard(() -> {
            ExitStatus status = runCycle(out, diagnostics);
            String verdict = switch (status) {
                        case PASSED -> "PASS: ";
                        case FAILED -> "FAIL: ";
                        case NOT_CHECKED -> "NOT CHECKED: ";
                    }
                    + "this is the verdict on " + (retest.isEmpty() ? "the nodes in service" : Phrases.list(retest))
                    + ". Each node has its own in the condition RdmaHealthy.";
            out.println(verdict);
            return files.write(new CheckRun(kind, run, status, true, verdict, List.of(), List.of(), List.of(), null))
                    .status();
        });
    }

    private ExitStatus runCycle(PrintStream out, Diagnostics diagnostics) {
        PairOptions.require(mostNodes == 0 || mostNodes >= 2, "--nodes", "a number from 2");
        ApiServer api = new ApiServer();
        String template = new String(InputFile.read(job, 1 << 20, "The Helm chart makes that file."), UTF_8);
        try {
            return new NodeCycle(
                            api,
                            new NodeCycle.Options(
                                    template,
                                    mostNodes,
                                    retest,
                                    cordons,
                                    Duration.ofSeconds(Math.max(10, waitSeconds))),
                            out,
                            diagnostics)
                    .run();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted.", interrupted);
        }
    }
}
