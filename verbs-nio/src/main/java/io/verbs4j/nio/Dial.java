package io.verbs4j.nio;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One client's attempt to connect over RDMA, on a thread of its own. Thread-safe. */
final class Dial {
    static final String TOO_SLOW = "RDMA took longer to set up than the program waits for a connection.";

    private static final long SLOW_NANOS = 50_000_000;

    /** Hears how the attempt has ended, even if it was abandoned. */
    interface Caller {
        /** It throws if it no longer wants the stream. */
        void onConnected(Stream stream, InetSocketAddress ownAddress) throws IOException;

        void onFailed(Dial dial, String reason);
    }

    final Network network;
    final InetSocketAddress server;
    private final @Nullable InetSocketAddress bound;
    private final long startedAt = System.nanoTime();
    private final CountDownLatch ended = new CountDownLatch(1);

    /** It is cleared before the server's program can hear of the client. */
    private final AtomicBoolean mayBeAbandoned = new AtomicBoolean(true);

    Dial(Network network, InetSocketAddress server, @Nullable InetSocketAddress bound) {
        this.network = network;
        this.server = server;
        this.bound = bound;
    }

    void start(Caller caller) {
        SetUp.CLIENTS.execute(() -> run(caller));
    }

    private void run(Caller caller) {
        Stream stream = null;
        try {
            requireWanted(mayBeAbandoned.get());
            stream = network.dial(server, new InetSocketAddress(bound == null ? null : bound.getAddress(), 0));
            requireWanted(mayBeAbandoned.getAndSet(false));
            Handshake.ask(stream, bound == null ? 0 : bound.getPort(), network.settings.timeout());
            InetSocketAddress dialled = stream.bytes.localAddress();
            caller.onConnected(
                    stream, bound == null ? dialled : new InetSocketAddress(dialled.getAddress(), bound.getPort()));
        } catch (IOException | InterruptedException | RuntimeException | OutOfMemoryError noRdma) {
            mayBeAbandoned.set(false);
            if (stream != null) {
                stream.reset("The client has given up.");
            }
            caller.onFailed(this, Objects.requireNonNullElse(noRdma.getMessage(), noRdma.toString()));
        } finally {
            release();
        }
    }

    private static void requireWanted(boolean isWanted) throws IOException {
        if (!isWanted) {
            throw new IOException(TOO_SLOW);
        }
    }

    /** Returns whether the server's program will never hear of the client. */
    boolean abandon() {
        boolean abandons = mayBeAbandoned.getAndSet(false);
        // A program with a short timeout would otherwise fail again and again, until the first attempt has ended.
        if (abandons && System.nanoTime() - startedAt > SLOW_NANOS) {
            network.avoid(server, TOO_SLOW);
        }
        return abandons;
    }

    /** Ends each wait in {@link #await}. */
    void release() {
        ended.countDown();
    }

    /** An interrupt ends the wait too, and stays set. */
    void await() {
        try {
            ended.await();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
