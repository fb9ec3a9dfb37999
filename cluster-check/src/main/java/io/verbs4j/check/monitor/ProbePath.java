package io.verbs4j.check.monitor;

import io.verbs4j.QpAddress;
import io.verbs4j.check.verify.Both;
import io.verbs4j.tools.support.Phrases;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The probes from one of our queue pairs to one of a peer's. A port's thread sends them, and a group's thread judges them. */
final class ProbePath {
    final Both<Announcement.Target> ends;
    final QpAddress destination;

    private final Both<String> names;
    private final String cureOfSilence;
    private final MonitorMetrics.OfPath metrics;
    private final Map<Long, Long> sendTimeOfId = new HashMap<>();
    private long answered;
    private long lost;
    private volatile boolean sending = true;

    /** In both pairs, the client is this host. The cure is given if no probe at all is answered. */
    ProbePath(Both<Announcement.Target> ends, Both<String> names, String cureOfSilence, MonitorMetrics.OfPath metrics) {
        this.ends = ends;
        this.names = names;
        this.cureOfSilence = cureOfSilence;
        this.metrics = metrics;
        destination = ends.server().queuePair();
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
            metrics.answered(Math.max(0, nanos - sentAt - Math.max(0, reply.delayNanos())));
        }
    }

    synchronized boolean hasUnansweredBefore(long nanos) {
        return sendTimeOfId.values().stream().anyMatch(sentAt -> sentAt - nanos < 0);
    }

    /** Returns how many that were. Call it only once the peer's queue pair is known to have outlived those probes. */
    synchronized int countLostBefore(long nanos) {
        int waiting = sendTimeOfId.size();
        sendTimeOfId.values().removeIf(sentAt -> sentAt - nanos < 0);
        int count = waiting - sendTimeOfId.size();
        lost += count;
        metrics.lost(count);
        return count;
    }

    /** Returns a sentence if any probe was lost. The metrics name no peer, so this is where to find the other end. */
    synchronized Optional<String> describeLosses() {
        return lost == 0
                ? Optional.empty()
                : Optional.of(names.client() + " lost " + lost + " of " + Phrases.count(answered + lost, "probe")
                        + " to " + names.server() + "." + (answered == 0 ? cureOfSilence : ""));
    }
}
