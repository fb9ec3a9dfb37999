package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.support.Deadline;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rank 0. It waits for the other ranks to join, assigns each round's pairs, tests its own pair, and reports. */
public final class Leader {
    private static final Duration WAITING_NOTE_INTERVAL = Duration.ofSeconds(15);

    private final Node node;
    private final Rounds rounds;
    private final Diagnostics diagnostics;
    private final FabricSummary summary;
    private final @Nullable FabricJsonWriter jsonWriter;
    private final Map<Integer, ControlChannel> followers = new HashMap<>();

    public Leader(Node node, int wantedRounds, @Nullable Path json, Diagnostics diagnostics) {
        this.node = node;
        this.diagnostics = diagnostics;
        rounds = Rounds.of(node.peers.size(), wantedRounds);
        List<String> hosts = Peer.labels(node.peers);
        summary = new FabricSummary(hosts, rounds.pairs());
        jsonWriter = json == null ? null : new FabricJsonWriter(json, hosts, rounds.pairs());
    }

    /** Returns whether every planned pair ran and passed. */
    public boolean run(Duration joinTimeout, PrintStream out) throws InterruptedException {
        ExecutorService receivers = Executors.newCachedThreadPool(
                Thread.ofPlatform().daemon().name("verbs4j-follower").factory());
        try {
            awaitFollowers(joinTimeout);
            for (int round = 0; round < rounds.count(); round++) {
                List<PairOutcome> outcomes = runRound(round, receivers);
                outcomes.forEach(summary::add);
                if (jsonWriter != null) {
                    jsonWriter.add(round, outcomes);
                }
                diagnostics.note(
                        "Round " + (round + 1) + " of " + rounds.count() + ": " + summary.counts() + " so far.");
            }
            FabricVerdict verdict = summary.conclude();
            // Print before any rank exits, because a launcher such as mpirun may then kill the rest.
            verdict.lines().forEach(out::println);
            out.flush();
            if (jsonWriter != null) {
                jsonWriter.finish(verdict);
            }
            List.copyOf(followers.keySet()).forEach(rank -> send(rank, Follower.END, verdict.passed()));
            refuseLatecomers();
            return verdict.passed();
        } catch (ToolException failure) {
            followers.values().parallelStream()
                    .forEach(channel -> channel.sendFailure(String.valueOf(failure.getMessage())));
            throw failure;
        } finally {
            receivers.shutdownNow();
            followers.values().forEach(ControlChannel::close);
        }
    }

    private void awaitFollowers(Duration joinTimeout) throws InterruptedException {
        int wanted = node.peers.size() - 1;
        Deadline deadline = Deadline.after(joinTimeout);
        while (followers.size() < wanted && !deadline.hasPassed()) {
            Node.Incoming joiner = node.joiners.poll(
                    Math.min(deadline.left().toNanos(), WAITING_NOTE_INTERVAL.toNanos()), TimeUnit.NANOSECONDS);
            if (joiner == null) {
                diagnostics.note(
                        "Waiting: " + (followers.size() + 1) + " of " + node.peers.size() + " ranks are here.");
            } else {
                welcome(joiner);
            }
        }
        for (int rank = 1; rank <= wanted; rank++) {
            if (!followers.containsKey(rank)) {
                summary.noteAbsent(
                        rank,
                        "never joined within " + joinTimeout.toSeconds()
                                + " s. Check that it was started, and can reach rank 0.");
            }
        }
    }

    private void welcome(Node.Incoming joiner) {
        ControlChannel earlier = followers.get(joiner.rank());
        if (!joiner.detail().equals(node.fingerprint()) || joiner.rank() < 1 || joiner.rank() >= node.peers.size()) {
            refuse(
                    joiner,
                    "Rank " + joiner.rank()
                            + " has another list of hosts than rank 0. Give every rank the same --peers.");
        } else if (earlier != null && !earlier.peerHasLeft()) {
            refuse(joiner, "Rank " + joiner.rank() + " has joined already. Give each process its own rank.");
        } else {
            if (earlier != null) {
                earlier.close(); // The rank was restarted.
            }
            followers.put(joiner.rank(), joiner.channel());
            send(joiner.rank(), Follower.WELCOME);
        }
    }

    private void refuseLatecomers() {
        for (Node.Incoming joiner = node.joiners.poll(); joiner != null; joiner = node.joiners.poll()) {
            refuse(joiner, "Rank " + joiner.rank() + " came after the run had begun. Raise --wait on rank 0.");
        }
    }

    private void refuse(Node.Incoming joiner, String reason) {
        diagnostics.warn(reason);
        try (ControlChannel channel = joiner.channel()) {
            channel.sendStrings(List.of(Follower.REFUSED, reason));
        } catch (PeerException gone) {
            // It has given up too.
        }
    }

    private List<PairOutcome> runRound(int round, ExecutorService receivers) throws InterruptedException {
        refuseLatecomers();
        for (int rank : List.copyOf(followers.keySet())) {
            if (channelOf(rank).peerHasLeft()) {
                dropFollower(rank, channelOf(rank).departure());
            }
        }
        List<Rounds.Pair> pairs = rounds.round(round);
        Map<Integer, Future<PairOutcome>> reports = new HashMap<>();
        Rounds.Pair ours = null;
        for (Rounds.Pair pair : pairs.stream().filter(this::isPresent).toList()) {
            ours = pair.low() == 0 ? pair : ours;
            for (int rank : List.of(pair.low(), pair.high())) {
                if (rank != 0 && send(rank, Follower.TEST_PAIR, round, pair.low() + pair.high() - rank)) {
                    ControlChannel channel = channelOf(rank);
                    reports.put(rank, receivers.submit(() -> VerdictMessages.receive(pair, channel)));
                }
            }
        }
        if (ours != null) {
            // Rank 0 is always the lower rank, so its partner's verdict is the one that counts.
            node.testPair(round, ours);
        }
        Map<Integer, PairOutcome> received = new HashMap<>();
        for (Map.Entry<Integer, Future<PairOutcome>> report : reports.entrySet()) {
            try {
                received.put(report.getKey(), report.getValue().get());
            } catch (ExecutionException lost) {
                dropFollower(report.getKey(), Objects.requireNonNullElse(lost.getCause(), lost));
            }
        }
        // A pair with a lost rank counts as not run, because its failure says nothing about the other rank.
        return pairs.stream()
                .map(pair -> isPresent(pair)
                        ? received.getOrDefault(pair.high(), PairOutcome.notRun(pair))
                        : PairOutcome.notRun(pair))
                .toList();
    }

    private boolean isPresent(Rounds.Pair pair) {
        return (pair.low() == 0 || followers.containsKey(pair.low())) && followers.containsKey(pair.high());
    }

    private ControlChannel channelOf(int rank) {
        return Objects.requireNonNull(followers.get(rank));
    }

    private boolean send(int rank, Object... fields) {
        try {
            channelOf(rank).sendStrings(Stream.of(fields).map(String::valueOf).toList());
            return true;
        } catch (PeerException lost) {
            dropFollower(rank, lost);
            return false;
        }
    }

    private void dropFollower(int rank, Throwable cause) {
        channelOf(rank).close();
        followers.remove(rank);
        summary.noteAbsent(rank, "was lost. " + cause.getMessage());
        diagnostics.warn("Rank " + rank + " was lost; the rest go on. " + cause.getMessage());
    }
}
