package io.verbs4j.nio;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Does what the kernel does for TCP: it delivers the bytes of a channel that has been closed, and of a process that exits. Other
 * shutdown hooks may go on writing after ours has ended, so from the start of the exit each write waits for its own delivery.
 */
final class Departure {
    /** Linux gives a closed socket whose peer does not read about as long. */
    private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(2);

    /** TCP's reset follows the bytes that were on the wire, so ours waits a moment for them. */
    private static final long BEFORE_A_RESET_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long EXITS_PAUSE_NANOS = 50_000;
    private static final int BYTES_DROPPED_AT_ONCE = 8 << 10;

    /** By their own and their peers' addresses. */
    private static final Map<List<InetSocketAddress>, Stream> OPEN = new ConcurrentHashMap<>();

    private static volatile boolean exiting;

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(Departure::onExit, "verbs4j-exit"));
        } catch (IllegalStateException exitHasBegun) {
            exiting = true;
        }
    }

    private Departure() {}

    static void follow(Stream stream) {
        OPEN.put(addressesOf(stream), stream);
        if (exiting) {
            stream.bytes.announceExit();
        }
    }

    static void forget(Stream stream) {
        OPEN.remove(addressesOf(stream), stream);
    }

    private static List<InetSocketAddress> addressesOf(Stream stream) {
        return List.of(stream.bytes.localAddress(), stream.bytes.peerAddress());
    }

    private static void onExit() {
        exiting = true;
        List<Stream> open = List.copyOf(OPEN.values());
        open.forEach(stream -> stream.bytes.announceExit());
        long start = System.nanoTime();
        open.forEach(stream -> awaitDelivery(stream, start));
    }

    static void afterWrite(Stream stream) throws IOException {
        if (exiting && !awaitDelivery(stream, System.nanoTime())) {
            throw new SocketException("Broken pipe");
        }
    }

    /** The stream's waiters may be in use, so it looks again and again. */
    private static boolean awaitDelivery(Stream stream, long start) {
        if (OPEN.containsKey(addressesOf(stream).reversed())) {
            return true; // Its reader is in this JVM, and cannot outlive the exit.
        }
        boolean interrupted = Thread.interrupted();
        for (long pause = EXITS_PAUSE_NANOS; !isSettled(stream); pause = Math.min(2 * pause, 100 * EXITS_PAUSE_NANOS)) {
            if (System.nanoTime() - start > PATIENCE_NANOS) {
                giveUp(stream);
                break;
            }
            LockSupport.parkNanos(pause);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return stream.bytes.isDelivered();
    }

    private static boolean isSettled(Stream stream) {
        stream.poll();
        return stream.bytes.hasStopped() || stream.bytes.isDelivered();
    }

    private static void giveUp(Stream stream) {
        String reason =
                "The peer at " + stream.bytes.peerAddress() + " did not read the last bytes within two minutes.";
        Connections.LOG.log(System.Logger.Level.WARNING, reason + " It gets a reset.");
        stream.bytes.reset(reason, true);
    }

    /** Ends the stream in the background, and returns the thread that does so. */
    static Thread close(Stream stream, boolean resets) {
        if (!resets) {
            stream.bytes.shutdownOutput();
        }
        Thread closer = Thread.startVirtualThread(() -> {
            try {
                boolean settled = linger(stream, resets ? BEFORE_A_RESET_NANOS : PATIENCE_NANOS);
                if (resets) {
                    stream.reset("Its program closed the channel with SO_LINGER at 0.");
                } else if (settled) {
                    stream.bytes.close();
                } else {
                    giveUp(stream);
                }
            } finally {
                forget(stream);
            }
        });
        if (exiting) {
            awaitDelivery(stream, System.nanoTime());
        }
        return closer;
    }

    /** It drops what arrives, since the peer may not read before its own writes have ended. */
    private static boolean linger(Stream stream, long nanos) {
        ByteBuffer dropped = ByteBuffer.allocate(BYTES_DROPPED_AT_ONCE);
        BooleanSupplier isSettled = () -> stream.bytes.hasStopped() || stream.bytes.isDelivered();
        long start = System.nanoTime();
        for (long left = nanos; left > 0 && !isSettled.getAsBoolean(); left = nanos - (System.nanoTime() - start)) {
            try {
                if (stream.read(dropped.clear()) <= 0) {
                    stream.closer.await(() -> isSettled.getAsBoolean() || stream.bytes.available() > 0, left);
                }
            } catch (IOException peerIsGone) {
                return true;
            }
        }
        return isSettled.getAsBoolean();
    }
}
