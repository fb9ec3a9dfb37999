package io.verbs4j.perf.net;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionStatus;
import io.verbs4j.CompletionTimeoutException;
import io.verbs4j.Completions;
import io.verbs4j.MemoryRegion;
import io.verbs4j.Port;
import io.verbs4j.SendFlags;
import io.verbs4j.VerbsException;
import io.verbs4j.cm.Connection;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** A control connection over rdma_cm, as under -z and -R: each message is one send. */
final class RdmaCmTransport implements ControlTransport {
    private static final int RECEIVES = 16;

    private final Connection connection;
    private final CompletionQueue sent;
    private final CompletionChannel channel;
    private final CompletionQueue arrivals;
    private final Completions sendDone;
    private final Completions arrival;
    private final MemoryRegion outgoing;
    private final MemoryRegion incoming;

    /** For a connection that is not yet made, so that the first message finds a receive. */
    RdmaCmTransport(Connection connection) {
        this.connection = connection;
        channel = connection.port().device().createCompletionChannel();
        try {
            arrivals = channel.createCompletionQueue(RECEIVES);
            connection.createQueuePair(options -> options.sendDepth(1)
                    .receiveDepth(RECEIVES)
                    .receiveCompletions(arrivals)
                    .retryCount(7)
                    .remoteAccess());
            sent = connection.completions();
            sendDone = sent.newBuffer(1);
            arrival = arrivals.newBuffer(1);
            outgoing = connection.domain().allocate(MAX_MESSAGE);
            incoming = connection.domain().allocate((long) MAX_MESSAGE * RECEIVES);
            for (long slot = 0; slot < RECEIVES; slot++) {
                expect(slot);
            }
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    Port port() {
        return connection.port();
    }

    private void expect(long slot) {
        connection.queuePair().receive(slot, incoming, slot * MAX_MESSAGE, MAX_MESSAGE);
    }

    @Override
    public InetAddress localAddress() {
        return connection.localAddress().getAddress();
    }

    @Override
    public InetAddress peerAddress() {
        return connection.peerAddress().getAddress();
    }

    @Override
    public void send(byte[] message, Duration timeout) throws IOException {
        try {
            outgoing.segment().copyFrom(MemorySegment.ofArray(message));
            connection.queuePair().send(0, outgoing, 0, message.length, SendFlags.SIGNALED);
            sent.await(sendDone, timeout);
            // The peer may leave on getting our last message; if it left before, the next read tells.
            if (sendDone.next() && sendDone.status() != CompletionStatus.FLUSHED) {
                sendDone.requireSuccess();
            }
        } catch (VerbsException | IllegalStateException failure) {
            throw new IOException(failure.getMessage(), failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", interrupted);
        }
    }

    @Override
    public boolean read(ByteBuffer into, long waitNanos) throws IOException {
        boolean connected = connection.isConnected();
        try {
            if (waitNanos > 0 && connected) {
                arrivals.await(arrival, Duration.ofNanos(waitNanos));
            } else {
                arrivals.poll(arrival);
            }
            if (!arrival.next()) {
                return connected;
            }
            if (arrival.status() == CompletionStatus.FLUSHED) {
                return false;
            }
            into.put(incoming.segment()
                    .asSlice(arrival.id() * MAX_MESSAGE, arrival.length())
                    .toArray(JAVA_BYTE));
            expect(arrival.id());
        } catch (CompletionTimeoutException nothingYet) {
            // The caller keeps the time.
        } catch (VerbsException failure) {
            throw new IOException(failure.getMessage(), failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return true;
    }

    @Override
    public void finishSending() {}

    @Override
    public void close() {
        connection.close();
        channel.close();
    }
}
