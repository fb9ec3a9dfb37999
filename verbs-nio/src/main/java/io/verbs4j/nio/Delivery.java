package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.ByteStream;
import java.util.concurrent.TimeUnit;

/** One thread's wait for the peer to take a stream's last bytes. Its time counts from when the peer last took some. */
final class Delivery {
    /** Linux gives up on a closed socket whose peer takes nothing after about five and a half minutes. */
    private static final int PATIENCE_MINUTES = 6;

    static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(PATIENCE_MINUTES);

    final Stream stream;
    private final ByteStream bytes;
    private long progress;
    private long progressAt = System.nanoTime();

    Delivery(Stream stream) {
        this.stream = stream;
        bytes = stream.bytes;
        progress = bytes.progress();
    }

    /** Returns whether the peer has all, or can get no more. */
    boolean isOver() {
        return bytes.hasStopped() || bytes.isDelivered();
    }

    /** Returns whether the peer has taken bytes since the last call. */
    boolean hasAdvanced() {
        long before = progress;
        progress = bytes.progress();
        progressAt = progress > before ? System.nanoTime() : progressAt;
        return progress > before;
    }

    /** Returns whether {@link #hasAdvanced} has found nothing for so long. */
    boolean hasStalledFor(long nanos) {
        return System.nanoTime() - progressAt >= nanos;
    }

    /** Resets the stream if it has stalled for too long, and returns whether it has done so. */
    boolean givesUp() {
        return givesUpAfter(System.nanoTime() - progressAt, bytes);
    }

    /** Is like {@link #givesUp}, for a stream that has stalled for so long. */
    static boolean givesUpAfter(long nanos, ByteStream bytes) {
        if (nanos < PATIENCE_NANOS) {
            return false;
        }
        String reason = "The peer at " + Connections.text(bytes.peerAddress()) + " took none of the last bytes for "
                + PATIENCE_MINUTES + " minutes.";
        if (Departure.isExiting()) {
            // Loggers close in shutdown hooks of their own.
            System.err.println("verbs4j: " + reason + " It gets a reset.");
        } else {
            Connections.LOG.log(System.Logger.Level.WARNING, reason + " It gets a reset.");
        }
        bytes.reset(reason, true);
        return true;
    }
}
