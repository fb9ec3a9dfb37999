package io.verbs4j.transport;

import io.verbs4j.Access;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.FlowControl;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes a connection's messages as records into a ring, and posts what the ring has gained. While earlier notifications are
 * on their way, messages gather in the ring and then travel together. The connection's lock guards it.
 */
final class MessageSender implements Rail.Work {
    private final Connection connection;
    private final FlowControl flow;
    private final ArrayDeque<OutgoingMessage> waiting = new ArrayDeque<>(1);
    private final ArrayDeque<OutgoingMessage> beingRead = new ArrayDeque<>(1);

    /** It keeps what the peer has not consumed, for another rail. An idle connection gives it back. */
    private @Nullable Ring ring;

    private int outstandingNotifications;
    private long lastNotifiedAt;
    private long writtenAtLastTick;

    MessageSender(Connection connection, FlowControl flow) {
        this.connection = connection;
        this.flow = flow;
    }

    void add(OutgoingMessage message) {
        if (!waiting.isEmpty() || !append(message)) {
            message.detachFromThread();
            waiting.add(message);
        }
    }

    /** Moves on the messages that the peer has read, or has made room for. */
    void advance() {
        for (OutgoingMessage read = beingRead.peek();
                read != null && read.recordEnd <= flow.acknowledged();
                read = beingRead.peek()) {
            OutgoingMessage message = beingRead.remove();
            connection.bindings.revoke(Objects.requireNonNull(message.binding), () -> finish(message, null));
        }
        while (!waiting.isEmpty() && append(waiting.element())) {
            waiting.remove();
        }
    }

    /** Returns whether all of the message's records are in the ring. */
    private boolean append(OutgoingMessage message) {
        MemorySegment data = message.data;
        try {
            return data != null ? appendData(message, data) : appendRendezvous(message);
        } catch (VerbsException noMemory) {
            connection.end(TransportException.Reason.OUT_OF_RESOURCES, String.valueOf(noMemory.getMessage()), noMemory);
        } catch (IllegalStateException freed) {
            connection.end(
                    TransportException.Reason.CLOSED,
                    "The memory of a message was freed before its send had ended.",
                    freed);
        }
        return false;
    }

    private boolean appendData(OutgoingMessage message, MemorySegment data) {
        do {
            int body = Math.min(message.length - message.copied, RecordHeader.MAX_BODY);
            if (!appendRecord(message, RecordHeader.DATA, data, message.offset + message.copied, body)) {
                return false;
            }
            message.copied += body;
        } while (message.copied < message.length);
        finish(message, null);
        return true;
    }

    private boolean appendRendezvous(OutgoingMessage message) {
        Binding binding = message.binding;
        if (binding == null) {
            binding = new Binding(
                    connection,
                    Objects.requireNonNull(message.buffer),
                    message.offset,
                    message.length,
                    Access.REMOTE_READ);
            message.buffer = null;
            message.binding = binding;
            connection.bindings.bind(binding);
        }
        if (!binding.isBound()) {
            return false;
        }
        byte[] remote = binding.remoteView().toBytes();
        if (!appendRecord(message, RecordHeader.RENDEZVOUS, MemorySegment.ofArray(remote), 0, remote.length)) {
            return false;
        }
        message.recordEnd = flow.written();
        return beingRead.add(message);
    }

    private boolean appendRecord(OutgoingMessage message, int kind, MemorySegment source, long offset, int body) {
        if (flow.room() < RecordHeader.recordLength(body)) {
            connection.counts.creditStalls += message.stalled ? 0 : 1;
            message.stalled = true;
            return false;
        }
        if (ring == null) {
            ring = new Ring(connection.transport.slots);
        }
        ring.copyFrom(flow.written() + RecordHeader.BYTES, source, offset, body);
        ring.setHeader(flow.written(), RecordHeader.of(kind, body, message.length));
        flow.addWritten(RecordHeader.recordLength(body));
        return true;
    }

    void finish(OutgoingMessage message, @Nullable TransportException cause) {
        message.release();
        connection.finish(message.request, cause, message.length, 0);
    }

    /** Posts the notifications that are due. */
    void post(Rail rail) {
        while (outstandingNotifications < Rail.ENTRIES_FOR_NOTIFICATIONS) {
            int length = flow.nextLength();
            if (length < 0) {
                return;
            }
            // A notification without bytes may name any memory.
            SlotCache.Slot source = (ring != null ? ring : connection.receiver().ring).slot;
            int index = Ring.indexOf(flow.notified());
            rail.add(this, 0, 0, 0);
            outstandingNotifications++;
            lastNotifiedAt = connection.transport.watchdog.now();
            rail.link.notifyPeer(
                    source.memory(),
                    source.offset() + index,
                    length,
                    Objects.requireNonNull(rail.peerRing),
                    index,
                    flow.send(length));
        }
    }

    @Override
    public void ended(Rail rail, boolean succeeded, int part, long offset, int length) {
        // Those of a failed rail count until it has closed, since its NIC may read the ring until then.
        outstandingNotifications--;
    }

    /** Returns whether the peer's ring has all that was written to ours. */
    boolean isFlushed() {
        return flow.notified() == flow.written() && outstandingNotifications == 0;
    }

    @Nullable
    Request oldest() {
        OutgoingMessage first = beingRead.isEmpty() ? waiting.peek() : beingRead.peek();
        return first == null ? null : first.request;
    }

    void tick(long heartbeatNanos) {
        if (flow.written() == writtenAtLastTick
                && flow.acknowledged() == flow.written()
                && outstandingNotifications == 0) {
            releaseRing();
        }
        writtenAtLastTick = flow.written();
        // The peer can give its ring back only when it knows that all of it has been consumed.
        if (flow.hasUnreported() || connection.transport.watchdog.now() - lastNotifiedAt >= heartbeatNanos) {
            flow.requestNotification();
        }
    }

    private void releaseRing() {
        if (ring != null) {
            connection.transport.slots.giveBack(ring.slot);
            ring = null;
        }
    }

    /** Call it once every rail has closed. The messages before the position, which the peer has consumed, succeed. */
    void failAll(TransportException cause, long peerConsumed) {
        for (OutgoingMessage read = beingRead.poll(); read != null; read = beingRead.poll()) {
            finish(read, read.recordEnd <= peerConsumed ? null : cause);
        }
        while (!waiting.isEmpty()) {
            finish(waiting.remove(), cause);
        }
        releaseRing();
    }
}
