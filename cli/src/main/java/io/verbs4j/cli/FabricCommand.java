package io.verbs4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.check.baseline.RetestedHosts;
import io.verbs4j.check.fabric.Follower;
import io.verbs4j.check.fabric.Leader;
import io.verbs4j.check.fabric.Node;
import io.verbs4j.check.fabric.Policy;
import io.verbs4j.check.fabric.Schedule;
import io.verbs4j.check.peers.Membership;
import io.verbs4j.check.peers.PeerList;
import io.verbs4j.check.topology.Topology;
import io.verbs4j.results.export.Exports;
import io.verbs4j.results.export.HostReasons;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code verbs4j fabric}. */
final class FabricCommand implements Subcommand.Action {
    private static final int WAIT_SECONDS = 600;
    private static final int SLURM_WAIT_SECONDS = 60;

    @Option(
            names = "--peers",
            paramLabel = "FILE_OR_LIST",
            description = "The hosts in order of rank, as a file or with commas (default: those of the Slurm job)")
    @Nullable
    String peers;

    @Option(
            names = "--rank",
            paramLabel = "N",
            description = "This host's place among them, from 0 (default: from Kubernetes, Slurm or mpirun)")
    @Nullable
    Integer rank;

    @Option(names = "--quick", description = "Run six rounds with near and far partners, and more around failures")
    boolean quick;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Run only so many rounds, in each of which every host has one partner (default: all)")
    @Nullable
    Integer rounds;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Chooses the partners of --quick and --rounds (default: the date)")
    @Nullable
    Long seed;

    @Option(
            names = "--wait",
            paramLabel = "SECONDS",
            description = "How long ranks wait for each other to start (default: 600; 60 without --peers)")
    @Nullable
    Integer waitSeconds;

    @Option(names = "--json", paramLabel = "FILE", description = "Where rank 0 writes the results, after each round")
    @Nullable
    Path json;

    @Option(
            names = "--bad-nodes",
            paramLabel = "FILE",
            description = "Where rank 0 writes the hosts to drain, one on each line")
    @Nullable
    Path badNodes;

    @Option(names = "--states", paramLabel = "FILE", description = "Is like --reasons, with a line for every host")
    @Nullable
    Path states;

    @Option(
            names = "--retest",
            paramLabel = "HOST",
            split = ",",
            description = "In --states, these hosts pass only beside another of their kind, or with --expect")
    List<String> retest = new ArrayList<>();

    @Option(
            names = "--max-drain",
            paramLabel = "N",
            description = "List no host at all if more would be drained (default: a tenth of the hosts, from 2 to 16)")
    @Nullable
    Integer maxDrain;

    @Option(
            names = "--topology",
            paramLabel = "FILE",
            description = "The output of ibnetdiscover, Slurm's topology.conf, or Kubernetes nodes with their labels")
    @Nullable
    Path topology;

    @Mixin
    ExportOptions exports = new ExportOptions();

    @Mixin
    PairOptions pair = new PairOptions();

    @Override
    public NamedFiles files() {
        return new NamedFiles(
                pair.judging.inputsWith(pair.token.file, topology, peers == null ? null : Path.of(peers)),
                exports.outputsWith(json, badNodes, states),
                Membership.mayBeFirst(rank, System.getenv()));
    }

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {

        List<String> notes = new ArrayList<>();
        Membership membership;
        try {
            checkOptions();
            membership = peers == null
                    ? Membership.inSlurm(pair.port(), rank, System.getenv()).orElse(null)
                    : Membership.among(PeerList.parse(peers, pair.port(), notes::add), rank, System.getenv());
        } catch (ToolException mistake) {
            return openFiles(Membership.mayBeFirst(rank, System.getenv()), run, diagnostics)
                    .guard(() -> {
                        throw mistake;
                    });
        }
        if (membership == null) {
            // Another task of this node takes part for it.
            return 0;
        }
        if (membership.rank() == 0) {
            notes.forEach(diagnostics::note);
        }
        Exports files = openFiles(membership.rank() == 0, run, diagnostics);
        return files.guard(() -> takePart(membership, run, files, out, diagnostics));
    }

    private void checkOptions() {
        PairOptions.require(rounds == null || rounds >= 1, "--rounds", "a number from 1");
        PairOptions.require(waitSeconds == null || waitSeconds >= 0, "--wait", "a number of seconds");
        PairOptions.require(maxDrain == null || maxDrain >= 0, "--max-drain", "a number of hosts");
        if (quick && rounds != null) {
            throw new ToolException("--quick chooses its own rounds. Drop either it or --rounds.");
        }
    }

    /** Only rank 0 has files. */
    private Exports openFiles(boolean leads, RunInfo run, Diagnostics diagnostics) {
        if (!leads) {
            return new Exports("fabric", run, diagnostics);
        }
        Exports files = exports.open(Subcommand.FABRIC, run, diagnostics);
        files.clear(json);
        RetestedHosts retested = new RetestedHosts(pair.judging.expected.isEmpty() ? Set.copyOf(retest) : Set.of());
        files.add(states, result -> HostReasons.ofEveryHost(result, retested.withoutALike(result)));
        files.add(
                badNodes,
                result -> result.hostsToDrain().stream()
                        .map(host -> host + "\n")
                        .collect(Collectors.joining())
                        .getBytes(UTF_8));
        return files;
    }

    private ExitStatus takePart(
            Membership membership, RunInfo run, Exports files, PrintStream out, Diagnostics diagnostics) {
        Policy policy = membership.rank() == 0
                ? new Policy(
                        pair.judging.design(), topology == null ? Topology.NONE : Topology.read(topology), maxDrain)
                : Policy.DEFAULT;
        Duration joinTimeout = Duration.ofSeconds(
                Objects.requireNonNullElse(waitSeconds, membership.fromSlurm() ? SLURM_WAIT_SECONDS : WAIT_SECONDS));
        Schedule schedule = new Schedule(
                quick,
                Objects.requireNonNullElse(rounds, Integer.MAX_VALUE),
                seed != null
                        ? seed
                        : Long.parseLong(LocalDate.now(ZoneOffset.UTC).format(DateTimeFormatter.BASIC_ISO_DATE)));
        try (Node node = new Node(membership, pair.options(), pair.token.read(), diagnostics)) {
            return membership.rank() == 0
                    ? new Leader(node, schedule, policy, json, diagnostics).run(run, joinTimeout, files::write, out)
                    : new Follower(node, joinTimeout).run();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted.", interrupted);
        }
    }
}
