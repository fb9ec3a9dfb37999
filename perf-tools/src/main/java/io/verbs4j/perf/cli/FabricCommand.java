package io.verbs4j.perf.cli;

import io.verbs4j.perf.fabric.Follower;
import io.verbs4j.perf.fabric.Leader;
import io.verbs4j.perf.fabric.Node;
import io.verbs4j.perf.fabric.Peer;
import io.verbs4j.perf.fabric.Rank;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code verbs4j fabric}. */
final class FabricCommand implements Subcommand.Action {
    @Option(
            names = "--peers",
            required = true,
            paramLabel = "FILE_OR_LIST",
            description = "The hosts in order of rank, each HOST or HOST:PORT: a line each, or with commas")
    String peers = "";

    @Option(
            names = "--rank",
            paramLabel = "N",
            description = "This host's place among them, from 0 (default: from Kubernetes, Slurm or mpirun)")
    @Nullable
    Integer rank;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Run only so many rounds, in each of which every host has one partner (default: all)")
    int rounds = Integer.MAX_VALUE;

    @Option(
            names = "--wait",
            paramLabel = "SECONDS",
            description = "How long ranks wait for each other to start (default: 600)")
    int waitSeconds = 600;

    @Option(names = "--json", paramLabel = "FILE", description = "Where rank 0 writes the results, after each round")
    @Nullable
    Path json;

    @Mixin
    PairOptions pair = new PairOptions();

    @Override
    public int run(PrintStream out, Diagnostics diagnostics) {
        PairOptions.require(rounds >= 1, "--rounds", "a number from 1");
        PairOptions.require(waitSeconds >= 0, "--wait", "a number of seconds");
        List<Peer> all = Peer.parse(peers, pair.port());
        int ours = Rank.of(rank, System.getenv(), all.size());
        Duration joinTimeout = Duration.ofSeconds(waitSeconds);
        try (Node node = new Node(all, ours, pair.options(), diagnostics)) {
            boolean passed = ours == 0
                    ? new Leader(node, rounds, json, diagnostics).run(joinTimeout, out)
                    : new Follower(node, joinTimeout).run();
            return passed ? 0 : 1;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted.", interrupted);
        }
    }
}
