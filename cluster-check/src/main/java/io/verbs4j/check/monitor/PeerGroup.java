package io.verbs4j.check.monitor;

import io.verbs4j.check.peers.Peer;
import io.verbs4j.check.verify.Both;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Probes one third of the peers, one at a time. A sick peer is in only one group, so loss in every group points to this host.
 *
 * <p>A probe also goes unanswered if the peer's monitor was restarted, or its NIC was reset. So a probe counts as lost only
 * once the peer has confirmed over TCP that it still has the same queue pair. TCP may share the link that has failed, so it also counts once a peer
 * that is still listed has not answered there at all for a while.
 */
final class PeerGroup {
    static final int COUNT = 3;

    private static final Duration TURN = Duration.ofMinutes(1);
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(3);

    /** A peer that has just started, or had a reset, is asked again for this long until all its queue pairs exist. */
    private static final Duration SETTLING = Duration.ofSeconds(10);

    /** This is longer than a port's thread takes to notice a reset. */
    private static final Duration OVERDUE = Duration.ofSeconds(2);

    /** A peer that was paused gets this long to answer the probes that waited for it. */
    private static final Duration LATE_REPLIES = Duration.ofMillis(500);

    /** The control connection may use the link that is flapping. */
    private static final Duration CONFIRM_PATIENCE = Duration.ofSeconds(5);

    private final int number;
    private final Monitor monitor;
    private final MonitorMetrics metrics;
    private final Diagnostics diagnostics;
    private final RateLimitedLog failures;
    private final RateLimitedLog failedGuesses;
    private final Map<PortWatcher, ProbePath> paths = new HashMap<>();
    private @Nullable Peer self;

    private record Turn(Peer peer, Announcement announcement) {}

    /** It is null unless the last turn ran to its end. */
    private @Nullable Turn lastTurn;

    /** The members that have been probed, as true, and those that have only counted as a failure. */
    private final Map<Peer, Boolean> met = new HashMap<>();

    /** From when each peer that cannot be reached counts as a failure. The empty key stands for the lookup of the peers. */
    private final Map<Optional<Peer>, Deadline> excusedUntil = new HashMap<>();

    /** It is set while the current peer's host does not answer over TCP, and passes when that counts as loss. */
    private @Nullable Deadline silence;

    PeerGroup(int number, Monitor monitor, MonitorMetrics metrics, Diagnostics diagnostics) {
        this.number = number;
        this.monitor = monitor;
        this.metrics = metrics;
        this.diagnostics = diagnostics;
        failures = new RateLimitedLog(diagnostics);
        failedGuesses = new RateLimitedLog(diagnostics);
    }

    /** Runs until the thread is interrupted. */
    void run() throws InterruptedException {
        for (long turn = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE); ; turn++) {
            Peer peer = null;
            try {
                List<Peer> members = ownOf(monitor.peers());
                excusedUntil
                        .keySet()
                        .removeIf(known -> known.filter(members::contains).isEmpty());
                met.keySet().retainAll(new HashSet<>(members));
                if (met.keySet().containsAll(members)) {
                    monitor.rails.noteAllMet(number, !met.containsValue(false));
                }
                peer = members.isEmpty() ? null : members.get((int) (turn % members.size()));
                if (peer != null && probeForOneTurn(peer)) {
                    continue;
                }
            } catch (ToolException failure) {
                if (!Thread.currentThread().isInterrupted() && !isExcused(peer, failure)) {
                    Optional.ofNullable(peer).ifPresent(member -> met.putIfAbsent(member, false));
                    metrics.peerFailed();
                    failures.warn((peer == null ? "" : peer.name() + " is not probed. ") + failure.getMessage());
                }
            }
            Thread.sleep(CHECK_INTERVAL);
        }
    }

    private boolean isExcused(@Nullable Peer peer, ToolException failure) {
        return (peer == null || failure instanceof Announcement.UnreachableException)
                && !excusedUntil
                        .computeIfAbsent(Optional.ofNullable(peer), _ -> Deadline.after(monitor.grace()))
                        .hasPassed();
    }

    private List<Peer> ownOf(List<Peer> all) {
        return IntStream.range(0, all.size())
                .filter(index -> index % COUNT == number)
                .mapToObj(all::get)
                .filter(peer -> !peer.equals(self))
                .toList();
    }

    /** Returns false if the peer turns out to be this monitor. */
    private boolean probeForOneTurn(Peer peer) throws InterruptedException {
        Turn previous = lastTurn;
        lastTurn = null;
        Announcement theirs;
        try {
            theirs = Announcement.fetch(peer, monitor.token(), Duration.ZERO);
        } catch (Announcement.UnreachableException unreachable) {
            // This host's own link may have died between two turns, which only the previous peer's queue pairs can
            // still show.
            if (unreachable.isSilent && previous != null && isSilent(previous.peer)) {
                probe(previous.peer, previous.announcement);
            }
            throw unreachable;
        }
        excusedUntil.remove(Optional.of(peer));
        if (theirs.process() == monitor.announcement().process()) {
            self = peer;
            lastTurn = previous;
            return false;
        }
        met.put(peer, true);
        probe(peer, theirs);
        return true;
    }

    private boolean isSilent(Peer peer) {
        try {
            Announcement.fetch(peer, monitor.token(), Duration.ZERO);
            return false;
        } catch (ToolException failure) {
            return failure instanceof Announcement.UnreachableException unreachable && unreachable.isSilent;
        }
    }

    private void probe(Peer peer, Announcement first) throws InterruptedException {
        Announcement theirs = first;
        Announcement ours = monitor.announcement();
        silence = null;
        metrics.countPeers(1);
        try {
            updatePaths(ours, theirs);
            Deadline settling = Deadline.after(SETTLING);
            for (Deadline end = Deadline.after(TURN); !end.hasPassed() || staysWithSilent(peer); ) {
                Thread.sleep(CHECK_INTERVAL);
                Announcement now = monitor.announcement();
                boolean changed = hasOverdue() || !now.targets().equals(ours.targets()) || usable(now) != usable(ours);
                settling = changed ? Deadline.after(SETTLING) : settling;
                if (changed || silence != null || (lacksQueuePair(theirs) && !settling.hasPassed())) {
                    theirs = confirmLosses(peer, theirs);
                    ours = now;
                    updatePaths(ours, theirs);
                }
            }
            paths.values().forEach(ProbePath::stopSending);
            if (paths.values().stream().anyMatch(path -> path.hasUnansweredBefore(System.nanoTime()))) {
                Thread.sleep(OVERDUE);
                theirs = confirmLosses(peer, theirs);
            }
            // A peer that has long been silent is left only because another answers.
            lastTurn = silence != null && silence.hasPassed() ? null : new Turn(peer, theirs);
        } finally {
            List.copyOf(paths.keySet()).forEach(this::removePath);
            metrics.countPeers(-1);
        }
    }

    private static long usable(Announcement announcement) {
        return announcement.infos().stream().filter(PortInfo::isUsable).count();
    }

    private static boolean lacksQueuePair(Announcement announcement) {
        return announcement.ports().stream().anyMatch(entry -> entry.port().isUsable() && entry.target() == null);
    }

    private boolean hasOverdue() {
        long limit = System.nanoTime() - OVERDUE.toNanos();
        return paths.values().stream().anyMatch(path -> path.hasUnansweredBefore(limit));
    }

    /** If this host's own link is dead, no other peer could be asked for its queue pairs, and the loss would go uncounted. */
    private boolean staysWithSilent(Peer peer) {
        if (silence == null) {
            return false;
        }
        if (!silence.hasPassed()) {
            return true;
        }
        List<Peer> others = new ArrayList<>(ownOf(peersOr(peer)));
        others.remove(peer);
        try {
            if (!others.isEmpty()) {
                Announcement.fetch(
                        others.get(ThreadLocalRandom.current().nextInt(others.size())), monitor.token(), Duration.ZERO);
            }
            return others.isEmpty();
        } catch (ToolException unreachable) {
            return true;
        }
    }

    /** DNS may share the dead link too. */
    private List<Peer> peersOr(Peer known) {
        try {
            return monitor.peers();
        } catch (ToolException noAnswer) {
            return List.of(known);
        }
    }

    private Announcement confirmLosses(Peer peer, Announcement earlier) throws InterruptedException {
        long limit = System.nanoTime() - OVERDUE.toNanos();
        Announcement theirs;
        try {
            theirs = Announcement.fetch(peer, monitor.token(), CONFIRM_PATIENCE);
            silence = null;
        } catch (Announcement.UnreachableException unreachable) {
            // A pod that has been deleted is silent too, but leaves the list.
            if (!unreachable.isSilent || !peersOr(peer).contains(peer)) {
                throw unreachable;
            }
            silence = silence == null ? Deadline.after(monitor.grace()) : silence;
            if (silence.hasPassed()) {
                metrics.lostToSilentPeer(countLosses(earlier, limit));
                failures.warn(
                        peer.name() + " answers neither probes nor TCP. It is down, or a link that carries both is.");
            }
            return earlier;
        }
        Thread.sleep(LATE_REPLIES);
        countLosses(theirs, limit);
        return theirs;
    }

    private int countLosses(Announcement theirs, long limit) {
        int count = 0;
        for (Map.Entry<PortWatcher, ProbePath> each : paths.entrySet()) {
            ProbePath path = each.getValue();
            if (path.ends.client().equals(each.getKey().entry().target())
                    && theirs.targets().contains(path.ends.server())) {
                count += path.countLostBefore(limit);
            }
        }
        return count;
    }

    private void updatePaths(Announcement ours, Announcement theirs) {
        Set<PortWatcher> unpaired = new HashSet<>(paths.keySet());
        for (Rail rail : RailSearch.between(monitor.rails, ours, theirs)) {
            Announcement.Target source = rail.ends().client().target();
            Announcement.Target destination = rail.ends().server().target();
            if (source == null || destination == null) {
                continue;
            }
            PortInfo port = rail.ends().client().port();
            PortWatcher watcher = monitor.watcherOf(port);
            unpaired.remove(watcher);
            Both<Announcement.Target> ends = new Both<>(source, destination);
            ProbePath earlier = paths.get(watcher);
            if (earlier == null || !earlier.ends.equals(ends)) {
                removePath(watcher);
                ProbePath path = new ProbePath(rail, ends, theirs.host(), metrics.ofPath(port, number));
                paths.put(watcher, path);
                watcher.pathOfGroup.put(number, path);
            } else {
                earlier.update(rail);
            }
        }
        unpaired.forEach(this::removePath);
    }

    private void removePath(PortWatcher watcher) {
        watcher.pathOfGroup.remove(number);
        ProbePath path = paths.remove(watcher);
        if (path != null) {
            // A dead port makes a new guess every few seconds.
            path.describeLosses().ifPresent(path.isGuess() ? failedGuesses::warn : diagnostics::warn);
        }
    }
}
