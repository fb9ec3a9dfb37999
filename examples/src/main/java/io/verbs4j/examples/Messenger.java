package io.verbs4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.CompletionStatus;
import io.verbs4j.Completions;
import io.verbs4j.MemoryRegion;
import io.verbs4j.SendFlags;
import io.verbs4j.cm.Connection;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Short messages over a connection, one at a time each way, and waiting for the connection's other requests. */
final class Messenger {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Connection connection;
    private final MemoryRegion outgoing;
    private final MemoryRegion incoming;
    private final Completions done;
    private @Nullable ByteBuffer unread;

    /** Create it before connecting, so that the first message finds a receive. */
    Messenger(Connection connection, int longest) {
        this.connection = connection;
        outgoing = connection.domain().allocate(longest);
        incoming = connection.domain().allocate(longest);
        done = connection.completions().newBuffer(1);
        connection.queuePair().receive(0, incoming, 0, longest);
    }

    void send(byte[] message) throws IOException, InterruptedException {
        outgoing.segment().copyFrom(MemorySegment.ofArray(message));
        connection.queuePair().send(0, outgoing, 0, message.length, SendFlags.SIGNALED);
        awaitRequest();
    }

    ByteBuffer receive() throws IOException, InterruptedException {
        while (unread == null) {
            takeCompletion();
        }
        ByteBuffer message = unread;
        unread = null;
        connection.queuePair().receive(0, incoming, 0, (int) incoming.length());
        return message;
    }

    /** Waits for the oldest signaled send, read or write. */
    void awaitRequest() throws IOException, InterruptedException {
        do {
            takeCompletion();
        } while (done.isReceive());
    }

    private void takeCompletion() throws IOException, InterruptedException {
        connection.completions().await(done, PATIENCE);
        done.next();
        if (done.status() == CompletionStatus.FLUSHED) {
            throw new EOFException("The peer has disconnected: see its output.");
        }
        if (done.isReceive()) {
            unread =
                    ByteBuffer.wrap(incoming.segment().asSlice(0, done.length()).toArray(JAVA_BYTE));
        }
    }
}
