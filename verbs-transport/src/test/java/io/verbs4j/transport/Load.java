package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static io.verbs4j.transport.Peer.assertSame;
import static io.verbs4j.transport.Peer.await;
import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.contents;
import static io.verbs4j.transport.Peer.filled;
import static io.verbs4j.transport.Peer.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.Access;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps a pair busy with messages of each kind, and with writes and reads of one grant, and checks every byte. */
final class Load implements AutoCloseable {
    private final Pair pair;
    private final int size;
    private final Buffer source;
    private final Buffer copy;
    private final Buffer remote;
    private final Grant grant;
    private final AtomicInteger rounds = new AtomicInteger();
    private final FutureTask<Void> task = new FutureTask<>(this::run);
    private volatile boolean stopping;

    Load(Pair pair, int size) throws InterruptedException {
        this.pair = pair;
        this.size = size;
        source = filled(pair.clientSide, new byte[size]);
        copy = filled(pair.clientSide, new byte[size]);
        remote = filled(pair.serverSide, new byte[size]);
        grant = pair.grant(remote, Access.REMOTE_READ, Access.REMOTE_WRITE);
        Thread.ofPlatform().daemon().start(task);
    }

    private Void run() throws InterruptedException {
        while (!stopping) {
            byte[] expected = bytes(size, rounds.get());
            source.copyFrom(0, MemorySegment.ofArray(expected));
            List.of(
                            pair.client.send(Arrays.copyOf(expected, 100)),
                            pair.client.send(source, 0, size),
                            pair.client.write(source, grant.remote()),
                            pair.server.send(Arrays.copyOf(expected, size / 2)))
                    .forEach(CompletableFuture::join);
            assertSame(contents(remote), expected);
            pair.client.read(copy, grant.remote()).join();
            assertSame(contents(copy), expected);
            assertSame(next(pair.atServer.messages), Arrays.copyOf(expected, 100));
            assertSame(next(pair.atServer.messages), expected);
            assertSame(next(pair.atClient.messages), Arrays.copyOf(expected, size / 2));
            rounds.incrementAndGet();
        }
        return null;
    }

    /** Waits until a round that starts after this call has ended. */
    Load awaitRound() throws Exception {
        int goal = rounds.get() + 2;
        await(() -> rounds.get() >= goal || task.isDone());
        if (task.isDone()) {
            task.get();
        }
        return this;
    }

    @Override
    public void close() throws ExecutionException, InterruptedException, TimeoutException {
        stopping = true;
        task.get(WAIT.toSeconds(), TimeUnit.SECONDS);
        grant.close();
        List.of(source, copy, remote).forEach(Buffer::close);
        assertThat(List.of(pair.atClient.ends, pair.atServer.ends)).allMatch(BlockingQueue::isEmpty);
    }
}
