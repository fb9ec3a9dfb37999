package io.verbs4j.transport;

import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.FlowControl;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records in a connection's ring, checks them, and calls the handler. One thread at a time does that, without the
 * connection's lock. The peer can change the ring at any moment, so each header is read only once.
 */
final class MessageReceiver {
    final Ring ring;

    private final Connection connection;
    private final FlowControl flow;
    private final Handler handler;
    private final Message message;
    private final Callbacks.Task task;
    private final Transfer read;
    private final int maxMessageSize;

    // The connection's lock guards these.
    private boolean scheduled;
    private boolean rescheduled;
    private boolean reading;
    private boolean readSucceeded;
    private boolean finished;

    private volatile boolean paused;
    private volatile boolean discarding;

    // The thread that delivers owns these.
    private boolean announced;
    private long position;
    private long messages;
    private long bytes;

    /** The large message that is arriving, part by part or by a read. */
    private @Nullable Buffer large;

    private int assembled;

    /** Why messages were dropped here, which the handler must hear even if the peer had closed in order. */
    private @Nullable TransportException ownFailure;

    /** The length of the record whose message is being read, or 0. */
    private int rendezvousLength;

    MessageReceiver(Connection connection, FlowControl flow, Handler handler) {
        this.connection = connection;
        this.flow = flow;
        this.handler = handler;
        Transport transport = connection.transport;
        ring = new Ring(transport.slots);
        message = new Message(transport, ring);
        task = new Callbacks.Task(new Callbacks(transport.workers), this::run);
        read = new Transfer(connection, null);
        maxMessageSize = transport.options.maxMessageSize();
    }

    /** Has the ring looked at again. The caller holds the connection's lock. */
    void schedule() {
        rescheduled = scheduled;
        if (!scheduled && !finished) {
            scheduled = true;
            task.owner().execute(task);
        }
    }

    void setPaused(boolean pausing) {
        paused = pausing;
    }

    /** Delivers no further message. */
    void discard() {
        discarding = true;
    }

    /** The caller holds the connection's lock. */
    void onRead(boolean succeeded) {
        reading = false;
        readSucceeded = succeeded;
        discarding |= !succeeded;
        schedule();
    }

    private void run() {
        for (boolean more = true; more; ) {
            long limit;
            boolean hasBeenRead;
            TransportException ending;
            synchronized (connection) {
                rescheduled = false;
                limit = reading ? position : flow.received();
                hasBeenRead = readSucceeded;
                ending = connection.causeOnceClosed();
            }
            boolean drained = deliverUpTo(limit, hasBeenRead);
            if (ending != null && (drained || discarding)) {
                finish(
                        ending.reason() == TransportException.Reason.PEER_CLOSED
                                ? Objects.requireNonNullElse(ownFailure, ending)
                                : ending);
                return;
            }
            synchronized (connection) {
                reportProgress();
                more = rescheduled || (!drained && !paused && !discarding);
                scheduled = more;
            }
        }
    }

    private void reportProgress() {
        connection.counts.messagesReceived += messages;
        connection.counts.bytesReceived += bytes;
        messages = 0;
        bytes = 0;
        flow.setConsumed(position);
        connection.pump();
    }

    /** Returns whether nothing is left that could be delivered. It stops after a part of the ring, so that its room is given back. */
    private boolean deliverUpTo(long limit, boolean hasBeenRead) {
        try {
            if (!announced) {
                announced = true;
                call(() -> handler.onConnected(connection.endpoint));
            }
            for (long stop = position + FlowControl.MAX_RECORD; position < limit; ) {
                if (paused || discarding || position >= stop) {
                    return false;
                }
                if (rendezvousLength > 0 ? !deliverRead(hasBeenRead) : !takeRecord(limit)) {
                    break;
                }
            }
        } catch (TransportException failure) {
            fail(failure.reason(), String.valueOf(failure.getMessage()), failure.getCause());
        } catch (VerbsException | IllegalStateException | OutOfMemoryError noMemory) {
            fail(
                    TransportException.Reason.OUT_OF_RESOURCES,
                    "There is no memory for a message: " + noMemory.getMessage(),
                    noMemory);
        }
        return true;
    }

    private void fail(TransportException.Reason reason, String text, @Nullable Throwable cause) {
        discarding = true;
        ownFailure = new TransportException(reason, text, cause);
        synchronized (connection) {
            connection.end(reason, text, cause);
        }
    }

    /** Returns false if the next record has not all arrived, or if its message now has to be read. */
    private boolean takeRecord(long limit) {
        long header = ring.header(position);
        int kind = RecordHeader.kind(header);
        int body = RecordHeader.bodyLength(header);
        int length = RecordHeader.messageLength(header);
        require(body <= RecordHeader.MAX_BODY
                && length >= 0
                && length <= maxMessageSize
                && (kind == RecordHeader.DATA || kind == RecordHeader.RENDEZVOUS));
        if (position + RecordHeader.recordLength(body) > limit) {
            return false;
        }
        long start = position + RecordHeader.BYTES;
        if (kind == RecordHeader.RENDEZVOUS) {
            startRead(start, body, length);
            return false;
        }
        if (large == null && body == length) {
            deliver(start, length, null);
        } else {
            assemble(start, body, length);
        }
        position += RecordHeader.recordLength(body);
        return true;
    }

    private void assemble(long start, int body, int length) {
        if (large == null) {
            large = connection.transport.newMessageBuffer(length);
            assembled = 0;
        }
        require(length == large.length() && body > 0 && body <= length - assembled);
        ring.copyTo(start, Objects.requireNonNull(large.memory.segment()), large.offset + assembled, body);
        assembled += body;
        if (assembled == length) {
            deliverLarge();
        }
    }

    private void startRead(long start, int body, int length) {
        require(large == null && length > 0);
        byte[] remote = new byte[body];
        ring.copyTo(start, MemorySegment.ofArray(remote), 0, body);
        large = connection.transport.newMessageBuffer(length);
        try {
            read.of(false, large, 0, RemoteBuffer.fromBytes(ByteBuffer.wrap(remote)), 0, length);
        } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
            require(false);
        }
        rendezvousLength = RecordHeader.recordLength(body);
        synchronized (connection) {
            reading = true;
            connection.transfer(read);
        }
    }

    /** The sender waits to hear that its message has been read, so that goes before the handler. */
    private boolean deliverRead(boolean hasBeenRead) {
        if (hasBeenRead) {
            position += rendezvousLength;
            rendezvousLength = 0;
            synchronized (connection) {
                readSucceeded = false;
                flow.requestNotification();
                reportProgress();
            }
            deliverLarge();
        }
        return hasBeenRead;
    }

    private void deliverLarge() {
        try (Buffer whole = Objects.requireNonNull(large)) {
            large = null;
            // The hold protects the message from a handler that closes a kept buffer too often.
            whole.hold(0, 0);
            try {
                deliver(0, (int) whole.length(), whole);
            } finally {
                whole.release();
            }
        }
    }

    private void deliver(long start, int length, @Nullable Buffer whole) {
        messages++;
        bytes += length;
        message.open(start, length, whole);
        try {
            handler.onMessage(connection.endpoint, message);
        } catch (Throwable thrown) {
            throw handlerFailure(thrown);
        } finally {
            message.close();
        }
    }

    private interface HandlerCall {
        void run() throws Exception;
    }

    private static void call(HandlerCall call) {
        try {
            call.run();
        } catch (Throwable thrown) {
            throw handlerFailure(thrown);
        }
    }

    private static TransportException handlerFailure(Throwable thrown) {
        return new TransportException(
                TransportException.Reason.HANDLER_FAILED, "The handler threw " + thrown + ".", thrown);
    }

    private void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new TransportException(
                    TransportException.Reason.PROTOCOL_ERROR,
                    "The peer at " + connection.peer() + " sent a record that is malformed or too long.");
        }
    }

    private void finish(TransportException cause) {
        synchronized (connection) {
            finished = true;
            reportProgress();
        }
        if (large != null) {
            large.close();
        }
        connection.transport.slots.giveBack(ring.slot);
        connection.transport.forget(connection);
        try {
            call(() -> handler.onDisconnected(connection.endpoint, cause));
        } catch (TransportException thrown) {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), thrown);
        }
    }
}
