package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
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

/** Rank 0: gathers the others, hands out each round's pairs, plays its own, and reports. */
public final class Leader {
    private final Node node;
    private final Rounds rounds;
    private final Diagnostics diagnostics;
    private final FabricSummary fabricSummary;
    private final @Nullable FabricJsonWriter jsonWriter;
    private final Map<Integer, ControlChannel> followers = new HashMap<>();

    public Leader(Node node, int wantedRounds, @Nullable Path json, Diagnostics diagnostics) {
        this.node = node;
        this.diagnostics = diagnostics;
        rounds = Rounds.of(node.peers.size(), wantedRounds);
        List<String> hosts = Peer.labels(node.peers);
        fabricSummary = new FabricSummary(hosts, rounds.pairs());
        jsonWriter = json == null ? null : new FabricJsonWriter(json, hosts, rounds.pairs());
    }

    /** Returns whether every planned pair ran and passed. */
    public boolean run(Duration patience, PrintStream out) throws InterruptedException {
        ExecutorService listeners = Executors.newCachedThreadPool(
                Thread.ofPlatform().daemon().name("verbs4j-follower").factory());
        try {
            gather(patience);
            for (int round = 0; round < rounds.count(); round++) {
                List<PairOutcome> outcomes = play(round, listeners);
                outcomes.forEach(fabricSummary::add);
                if (jsonWriter != null) {
                    jsonWriter.add(round, outcomes);
                }
                diagnostics.note(
                        "Round " + (round + 1) + " of " + rounds.count() + ": " + fabricSummary.counts() + " so far.");
            }
            FabricSummary.Summary summary = fabricSummary.summarise();
            // Before anyone exits, since a launcher may then stop us.
            summary.lines().forEach(out::println);
            out.flush();
            if (jsonWriter != null) {
                jsonWriter.finish(summary, fabricSummary.allPassed());
            }
            List.copyOf(followers.keySet()).forEach(rank -> tell(rank, Follower.END, fabricSummary.allPassed()));
            refuseLatecomers();
            return fabricSummary.allPassed();
        } catch (ToolException failure) {
            followers.values().parallelStream()
                    .forEach(channel -> channel.sendFailure(String.valueOf(failure.getMessage())));
            throw failure;
        } finally {
            listeners.shutdownNow();
            followers.values().forEach(ControlChannel::close);
        }
    }

    private void gather(Duration patience) throws InterruptedException {
        int wanted = node.peers.size() - 1;
        long end = System.nanoTime() + patience.toNanos();
        while (followers.size() < wanted && end - System.nanoTime() > 0) {
            Node.Caller caller = node.joiners.poll(
                    Math.min(end - System.nanoTime(), TimeUnit.SECONDS.toNanos(15)), TimeUnit.NANOSECONDS);
            if (caller == null) {
                diagnostics.note(
                        "Waiting: " + (followers.size() + 1) + " of " + node.peers.size() + " ranks are here.");
            } else {
                welcome(caller);
            }
        }
        for (int rank = 1; rank <= wanted; rank++) {
            if (!followers.containsKey(rank)) {
                fabricSummary.noteAbsent(
                        rank,
                        "never joined within " + patience.toSeconds()
                                + " s. Check that it was started, and can reach rank 0.");
            }
        }
    }

    private void welcome(Node.Caller caller) {
        ControlChannel earlier = followers.get(caller.rank());
        if (!caller.detail().equals(node.fingerprint()) || caller.rank() < 1 || caller.rank() >= node.peers.size()) {
            refuse(
                    caller,
                    "Rank " + caller.rank()
                            + " has another list of hosts than rank 0. Give every rank the same --peers.");
        } else if (earlier != null && !earlier.peerHasLeft()) {
            refuse(caller, "Rank " + caller.rank() + " has joined already. Give each process its own rank.");
        } else {
            if (earlier != null) {
                earlier.close(); // it was restarted
            }
            followers.put(caller.rank(), caller.channel());
            tell(caller.rank(), Follower.WELCOME);
        }
    }

    private void refuseLatecomers() {
        for (Node.Caller caller = node.joiners.poll(); caller != null; caller = node.joiners.poll()) {
            refuse(caller, "Rank " + caller.rank() + " came after the run had begun. Raise --wait on rank 0.");
        }
    }

    private void refuse(Node.Caller caller, String reason) {
        diagnostics.warn(reason);
        try (ControlChannel channel = caller.channel()) {
            channel.sendWords(List.of(Follower.REFUSED, reason));
        } catch (PeerException gone) {
            // It has given up too.
        }
    }

    private List<PairOutcome> play(int round, ExecutorService listeners) throws InterruptedException {
        refuseLatecomers();
        for (int rank : List.copyOf(followers.keySet())) {
            if (channelOf(rank).peerHasLeft()) {
                lose(rank, channelOf(rank).departure());
            }
        }
        List<Rounds.Pair> pairs = rounds.round(round);
        Map<Integer, Future<PairOutcome>> reports = new HashMap<>();
        Rounds.Pair ours = null;
        for (Rounds.Pair pair : pairs.stream().filter(this::isPresent).toList()) {
            ours = pair.low() == 0 ? pair : ours;
            for (int rank : List.of(pair.low(), pair.high())) {
                if (rank != 0 && tell(rank, Follower.PLAY, round, pair.low() + pair.high() - rank)) {
                    ControlChannel channel = channelOf(rank);
                    reports.put(rank, listeners.submit(() -> PairOutcome.receive(pair, channel)));
                }
            }
        }
        if (ours != null) {
            node.play(round, ours);
        }
        Map<Integer, PairOutcome> heard = new HashMap<>();
        for (Map.Entry<Integer, Future<PairOutcome>> report : reports.entrySet()) {
            try {
                heard.put(report.getKey(), report.getValue().get());
            } catch (ExecutionException lost) {
                lose(report.getKey(), Objects.requireNonNullElse(lost.getCause(), lost));
            }
        }
        // A failure against a rank that was lost says nothing of the other.
        return pairs.stream()
                .map(pair -> isPresent(pair)
                        ? heard.getOrDefault(pair.high(), PairOutcome.notRun(pair))
                        : PairOutcome.notRun(pair))
                .toList();
    }

    private boolean isPresent(Rounds.Pair pair) {
        return (pair.low() == 0 || followers.containsKey(pair.low())) && followers.containsKey(pair.high());
    }

    private ControlChannel channelOf(int rank) {
        return Objects.requireNonNull(followers.get(rank));
    }

    private boolean tell(int rank, Object... words) {
        try {
            channelOf(rank).sendWords(Stream.of(words).map(String::valueOf).toList());
            return true;
        } catch (PeerException lost) {
            lose(rank, lost);
            return false;
        }
    }

    private void lose(int rank, Throwable cause) {
        channelOf(rank).close();
        followers.remove(rank);
        fabricSummary.noteAbsent(rank, "was lost. " + cause.getMessage());
        diagnostics.warn("Rank " + rank + " was lost; the rest go on. " + cause.getMessage());
    }
}
