package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The sends that have not ended, and the rule that what arrives is a prefix of what was sent: once a message cannot be sent, the
 * stream is <i>broken</i> and takes no later one. Its outbox's lock guards it.
 */
final class Backlog {
    static final int MAX_PENDING = 1024;

    private static final Failure OUTPUT_SHUT = Failure.Kind.CLOSED.because("The endpoint's output is shut down.");

    final Counts counts = new Counts();

    private final Agent agent;
    private final Admission admission;
    private final RecordWriter writer;
    private final Pulls pulls;
    private final Spill spill;

    /** The records that are not all in the stream yet. */
    private final ArrayDeque<Send> waiting = new ArrayDeque<>(1);

    private final List<Operation> awaitingRoom = new ArrayList<>(0);
    private final Latch outputReceived = new Latch();
    private volatile int pending;
    private volatile @Nullable Failure broken;
    private volatile boolean outputShut;
    private long acknowledged;
    private boolean outputConfirmed;
    private boolean claimed;
    private boolean sealed;
    private boolean stopped;

    /** Whether a card whose driver hangs may still read the chunks. */
    private boolean quarantined;

    /** Whether a message that was taken has failed. */
    private boolean lostAccepted;

    /** Whether a message was refused, and the user had not asked for that by shutting down. */
    private boolean lostRefused;

    private boolean userHasShutDown;

    Backlog(Agent agent, Admission admission, RecordWriter writer, Grants grants) {
        this.agent = agent;
        this.admission = admission;
        this.writer = writer;
        spill = new Spill(writer, agent.host.streamBytes);
        pulls = new Pulls(agent, grants, send -> finish(send, null));
    }

    int pending() {
        return pending;
    }

    @Nullable
    Failure broken() {
        return broken;
    }

    /** Returns whether the stream is coming to an end, for which the peer's acknowledgement is awaited. */
    boolean isEnding() {
        return sealed || broken != null || (outputShut && !outputConfirmed);
    }

    @Nullable
    Failure refusal() {
        Failure cause = broken;
        cause = cause != null ? cause : admission.check();
        return cause == null && outputShut ? OUTPUT_SHUT : cause;
    }

    boolean hasRoom() {
        return pending <= MAX_PENDING / 2 && refusal() == null;
    }

    boolean isClearFor(int length) {
        return length <= RecordHeader.MAX_SHORT && waiting.isEmpty() && !claimed && refusal() == null;
    }

    void countSent(int length) {
        counts.requests++;
        counts.bytesSent += length;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
    private void countPending(int change) {
        pending += change;
    }

    boolean claim(int length) {
        if (!isClearFor(length) || !writer.reserve(length)) {
            return false;
        }
        claimed = true;
        countPending(1);
        return true;
    }

    /** The length is negative if the message was not filled. */
    void endClaim(int length) {
        claimed = false;
        countPending(-1);
        if (length >= 0) {
            writer.commit(RecordHeader.MESSAGE, length);
            countSent(length);
        }
        freeIfUnused();
    }

    void add(Send send) {
        send.begin();
        send.startedAt = agent.clock.time();
        if (pending >= MAX_PENDING && refusal() == null) {
            broken = Failure.Kind.QUEUE_FULL.because(MAX_PENDING + " messages to " + agent.peer()
                    + " were pending, so one was refused. No later one is sent, since it would leave a hole."
                    + " Wait for hasRoom or whenRoom before you send.");
        }
        Failure cause = refusal();
        countPending(1);
        if (cause != null) {
            lostRefused |= !userHasShutDown && !outputShut;
            finish(send, cause);
            return;
        }
        waiting.add(send);
        if (send.kind == RecordHeader.PULL) {
            pulls.add(send);
        } else {
            feed(send);
        }
    }

    /** Takes some of a stream's bytes from the offset on, and returns how many. */
    int takeBytes(MemorySegment source, long offset) {
        int count = isClearFor(0) ? writer.writeSome(source, offset) : 0;
        if (count > 0) {
            countSent(count);
            return count;
        }
        if (refusal() != null) {
            return 0;
        }
        count = Spill.append(waiting.peekLast(), source, offset);
        Send block = count > 0 ? null : spill.newBlock(source.byteSize() - offset);
        if (block != null) {
            block.begin();
            block.startedAt = agent.clock.time();
            countPending(1);
            waiting.add(block);
            count = Spill.append(block, source, offset);
        }
        return count;
    }

    /** Copies what fits of a message that is first in line. */
    void feed(Send send) {
        send.setTurn(false);
        if (waiting.peek() == send && !claimed) {
            copyFirst(send);
        }
    }

    private boolean copyFirst(Send send) {
        try {
            if (!writer.append(send)) {
                counts.creditStalls += send.stalled ? 0 : 1;
                send.stalled = true;
                return false;
            }
        } catch (RuntimeException | InternalError unreadable) {
            // Only the engine may touch a binding, so it fails the messages that wait.
            broken = Failure.Kind.CLOSED.because(
                    "The memory of a message could not be read, so no later message is sent. Keep it until the send has ended.",
                    unreadable);
            lostAccepted = true;
            return false;
        }
        finish(waiting.remove(), null);
        return true;
    }

    /** The engine calls it with the bytes that the peer has taken, and the number of messages that it has read. */
    void advance(long taken, long pulledByPeer) {
        acknowledged = taken;
        if (pending > 0 || !waiting.isEmpty() || pulls.count() != pulledByPeer) {
            pulls.advance(pulledByPeer);
            while (!waiting.isEmpty() && !claimed && !lostAccepted && advanceFirst(waiting.element())) {
                // Each turn moves one record into the stream.
            }
            if (lostAccepted) {
                failWaiting(Objects.requireNonNull(broken));
            }
        }
        if (!awaitingRoom.isEmpty() && (pending <= MAX_PENDING / 2 || broken != null)) {
            tellAwaitingRoom(broken);
        }
        if (outputShut && !outputConfirmed && isFlushed()) {
            outputConfirmed = true;
            outputReceived.open(lostRefused || broken != null ? refusal() : null);
        }
    }

    private boolean advanceFirst(Send send) {
        if (send.spilled != null) {
            boolean drained = spill.drain(send, send.spilled);
            if (drained) {
                finish(waiting.remove(), null);
            }
            return drained;
        }
        if (send.confined) {
            send.setTurn(writer.hasRoomFor(send));
            return false;
        }
        if (send.kind != RecordHeader.PULL) {
            return copyFirst(send);
        }
        Binding binding = send.binding;
        if (binding == null || !binding.isDone()) {
            return false;
        }
        if (binding.failure() != null) {
            send.kind = RecordHeader.MESSAGE; // The device has no window for it.
            return true;
        }
        byte[] keys = binding.keys().toBytes();
        boolean written = writer.write(RecordHeader.PULL, MemorySegment.ofArray(keys), 0, keys.length);
        if (written) {
            pulls.offer(waiting.remove());
        }
        return written;
    }

    private void failWaiting(Failure cause) {
        while (!waiting.isEmpty()) {
            fail(waiting.remove(), cause);
        }
    }

    private void fail(Send send, Failure cause) {
        lostAccepted |= send.isMessage();
        finish(send, cause);
    }

    private void finish(Send send, @Nullable Failure cause) {
        if (!send.isMessage()) {
            return;
        }
        if (cause == null) {
            countSent(send.length);
        } else {
            counts.failures++;
        }
        countPending(-1);
        pulls.forget(send);
        spill.forget(send);
        if (send.snapshotBytes > 0) {
            agent.host.snapshotBytes.release(send.snapshotBytes);
        }
        send.release();
        send.end(cause);
    }

    void awaitRoom(Operation operation) {
        operation.begin();
        Failure cause = refusal();
        if (cause != null || pending <= MAX_PENDING / 2) {
            operation.end(cause);
        } else {
            awaitingRoom.add(operation);
        }
    }

    private void tellAwaitingRoom(@Nullable Failure cause) {
        awaitingRoom.forEach(operation -> operation.end(cause));
        awaitingRoom.clear();
    }

    void shutdownOutput(Operation operation) {
        if (!outputShut && !sealed && !stopped && broken == null) {
            waiting.add(Send.marker(RecordHeader.END_OF_OUTPUT));
        }
        outputShut = true;
        if (lostRefused) {
            operation.begin();
            operation.end(refusal());
        } else {
            outputReceived.add(operation);
        }
    }

    void noteShutdown() {
        userHasShutDown = true;
    }

    /** Adds the stream's last record. Requests are refused already. */
    void seal(int kind) {
        sealed = true;
        if (broken == null) {
            waiting.add(Send.marker(kind));
        }
    }

    /** Returns whether the peer has every message that was taken and has not failed. */
    boolean isFlushed() {
        return pending == 0 && acknowledged >= writer.endOfMessages();
    }

    long progress() {
        return acknowledged + pulls.count();
    }

    /** Returns whether the peer has every record, the one that ends the output too. */
    boolean isDelivered() {
        return pending == 0 && waiting.isEmpty() && !lostAccepted && acknowledged >= writer.chunks.tail();
    }

    /** Returns whether the peer has every message that was taken, and no message has left a hole. */
    boolean isWhole(long taken, long pulledByPeer) {
        return broken == null
                && !lostAccepted
                && pending <= pulls.countReadAndPending(pulledByPeer)
                && taken >= writer.endOfMessages();
    }

    /** Returns whether a message may not have reached the peer. Ask it after the stop. */
    boolean hasLost(boolean countsRefused) {
        return (countsRefused && lostRefused) || !isWhole(acknowledged, pulls.count());
    }

    /** Returns the send that has waited longest. */
    @Nullable
    Send oldest() {
        Send offered = pulls.oldestOffered();
        Send first = offered == null ? waiting.peek() : offered;
        return first != null && first.isMessage() ? first : null;
    }

    /** Returns whether it still has chunks of the pool. */
    boolean trim() {
        if (!claimed) {
            writer.chunks.trim();
        }
        return writer.chunks.hasBorrowed();
    }

    /** Ends every send, once no rail touches any memory that is not in quarantine. Those that the peer has read succeed. */
    void stop(Failure cause, long taken, long pulledByPeer) {
        stopped = true;
        acknowledged = taken;
        pulls.stop(pulledByPeer, unread -> fail(unread, cause));
        failWaiting(cause);
        tellAwaitingRoom(cause);
        outputReceived.open(hasLost(true) ? cause : null);
        freeIfUnused();
    }

    /** It is set before the stop, and cleared after it. */
    void setQuarantined(boolean value) {
        quarantined = value;
        freeIfUnused();
    }

    private void freeIfUnused() {
        if (stopped && !claimed && !quarantined) {
            writer.chunks.free();
        }
    }
}
