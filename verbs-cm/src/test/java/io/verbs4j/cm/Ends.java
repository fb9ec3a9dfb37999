package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.Access;
import io.verbs4j.Completions;
import io.verbs4j.MemoryRegion;
import io.verbs4j.SendFlags;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** Both ends of a connection. */
record Ends(Connection client, IncomingConnection server) implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    static Ends connect(ConnectionManager manager, Listener listener) throws Exception {
        FutureTask<IncomingConnection> accepted = inBackground(() -> {
            IncomingConnection request = listener.next();
            request.accept(PATIENCE);
            return request;
        });
        return new Ends(manager.connect(listener.address(), PATIENCE), accepted.get());
    }

    static <T> FutureTask<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.startVirtualThread(task);
        return task;
    }

    static Completions next(Connection connection) throws InterruptedException {
        Completions done = connection.completions().newBuffer(1);
        connection.completions().await(done, PATIENCE);
        done.next();
        return done;
    }

    /** Sends to the server, and reads the same bytes back from it. */
    void exchangeBytes(int length, int seed) throws InterruptedException {
        byte[] data = new byte[length];
        new Random(seed).nextBytes(data);
        MemoryRegion here = client.domain().allocate(2L * length);
        MemoryRegion there = server.domain().allocate(length, Access.REMOTE_READ);
        here.segment().copyFrom(MemorySegment.ofArray(data));
        server.queuePair().receive(1, there, 0, length);
        client.queuePair().send(2, here, 0, length, SendFlags.NONE);
        client.queuePair().read(3, here, length, length, there.remoteView(), 0, SendFlags.SIGNALED);

        assertThat(next(server).length()).isEqualTo(length);
        next(client).requireSuccess();
        assertThat(there.segment().toArray(JAVA_BYTE)).isEqualTo(data);
        assertThat(here.segment().asSlice(length).toArray(JAVA_BYTE)).isEqualTo(data);
    }

    @Override
    public void close() {
        client.close();
        server.close();
    }
}
