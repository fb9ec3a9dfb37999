package io.verbs4j.check.monitor;

import io.verbs4j.QpAddress;
import io.verbs4j.check.verify.Both;
import io.verbs4j.tools.host.EfaInfo;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The probes from one of our queue pairs to one of a peer's. A port's thread sends them, and a group's thread judges them. */
final class ProbePath {
    final Both<Announcement.Target> ends;
    final QpAddress destination;

    private Rail rail;
    private final String peer;
    private final MonitorMetrics.OfPath metrics;
    private final Map<Long, Long> sendTimeOfId = new HashMap<>();
    private long answered;
    private long lost;
    private volatile boolean sending = true;

    /** Of the two ends, the client is this host. */
    ProbePath(Rail rail, Both<Announcement.Target> ends, String peer, MonitorMetrics.OfPath metrics) {
        this.rail = rail;
        this.ends = ends;
        this.peer = peer;
        this.metrics = metrics;
        destination = ends.server().queuePair();
    }

    /** Takes what is known by now of the same two ports. */
    synchronized void update(Rail same) {
        rail = same;
    }

    synchronized boolean isGuess() {
        return rail.isGuess();
    }

    boolean isSending() {
        return sending;
    }

    void stopSending() {
        sending = false;
    }

    synchronized void noteSent(long id, long nanos) {
        sendTimeOfId.put(id, nanos);
    }

    /** Ignores a reply that is not to one of this path's probes. */
    synchronized void noteReply(Probe reply, long nanos) {
        Long sentAt = sendTimeOfId.remove(reply.id());
        if (sentAt != null) {
            answered++;
            rail.noteAnswer();
            metrics.answered(Math.max(0, nanos - sentAt - Math.max(0, reply.delayNanos())));
        }
    }

    synchronized boolean hasUnansweredBefore(long nanos) {
        return sendTimeOfId.values().stream().anyMatch(sentAt -> sentAt - nanos < 0);
    }

    /** Returns how many count as lost. Call it only once the peer's queue pair has outlived those probes, or its host has long been silent. */
    synchronized int countLostBefore(long nanos) {
        int waiting = sendTimeOfId.size();
        sendTimeOfId.values().removeIf(sentAt -> sentAt - nanos < 0);
        int count = waiting - sendTimeOfId.size();
        if (count > 0) {
            rail.noteMiss();
        }
        if (!rail.countsLoss()) {
            return 0;
        }
        lost += count;
        metrics.lost(count);
        return count;
    }

    /** Returns a sentence if any probe was lost. The metrics name no peer, so this is where to find the other end. */
    synchronized Optional<String> describeLosses() {
        if (lost == 0) {
            return Optional.empty();
        }
        PortInfo ours = rail.ends().client().port();
        String theirs = peer + " " + rail.ends().server().port().name();
        return Optional.of(
                ours.name() + " lost " + lost + " of " + Phrases.count(answered + lost, "probe") + " to " + theirs + "."
                        + (rail.isGuess() ? " No other port of that host answers it either." : "")
                        + (answered == 0 && ours.isEfa()
                                ? " Most often the security group does not admit itself. " + EfaInfo.OPEN_THE_GROUP
                                : ""));
    }
}
