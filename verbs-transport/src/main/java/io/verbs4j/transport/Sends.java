package io.verbs4j.transport;

import io.verbs4j.transport.internal.driver.Waits;
import io.verbs4j.transport.internal.engine.Outbox;
import io.verbs4j.transport.internal.engine.Send;
import io.verbs4j.transport.internal.engine.Session;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Checks one endpoint's messages, and does the part of sending them that falls to the user's thread. */
final class Sends {
    /** A sender that has outrun its receiver waits this long for room, before its stream is given up. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Member member;
    private final Outbox outbox;
    private final int longest;

    Sends(Member member, Session session) {
        this.member = member;
        outbox = session.outbox;
        longest = session.peerMaxMessageSize;
    }

    /** Returns the length. */
    int requireSendable(long length) {
        if (length < 0 || length > longest) {
            throw new IllegalArgumentException("The peer takes messages of up to " + longest + " bytes, not " + length
                    + ". Use a read or a write, or raise maxMessageSize and memoryBudget in its options.");
        }
        return (int) length;
    }

    Send prepare(Send send, List<MemorySegment> pieces) {
        List<MemorySegment> fixed = List.copyOf(pieces);
        return send.of(
                fixed,
                requireSendable(fixed.stream()
                        .mapToLong(piece -> Math.min(piece.byteSize(), 1L << Integer.SIZE))
                        .sum()));
    }

    Send prepare(Send send, Buffer data, long offset, int length) {
        data.requireOf(member.transport);
        if (length > 0) {
            requireSendable(length);
        }
        return send.of(data.hold(offset, length), offset, length);
    }

    void start(Send send) {
        if (!outbox.send(send, false)) {
            awaitRoomAndSend(send);
        }
        if (!outbox.detach(send)) {
            while (!send.isDone()) {
                Waits.awaitUninterruptibly(member.driver, send, Waits.UNTIL_ENDED);
                outbox.feed(send);
            }
        }
    }

    /** Other threads may take the room first. That is progress too, so the patience starts again. */
    private void awaitRoomAndSend(Send send) {
        boolean interrupted = Thread.interrupted();
        for (boolean sent = false; !sent; ) {
            boolean hasRoom = Waits.awaitByPolling(member.driver, () -> !outbox.isFull(), PATIENCE_NANOS);
            boolean cutShort = Thread.interrupted();
            interrupted |= cutShort;
            sent = outbox.send(send, !hasRoom && !cutShort);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
