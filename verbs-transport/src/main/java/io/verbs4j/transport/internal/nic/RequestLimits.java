package io.verbs4j.transport.internal.nic;

import io.verbs4j.DeviceAttributes;
import io.verbs4j.Mtu;
import java.util.concurrent.TimeUnit;

/**
 * Which requests a port carries out reliably, also when packets are lost.
 *
 * @param writeBytes the most bytes for one write
 * @param readBytes the most bytes for one read
 * @param pieceBytes memory is cut at the multiples of this, and a window or an alias lies within one piece
 * @param hasWindows whether it can bind windows
 * @param bindsAlone whether a window may be bound only while no earlier request is outstanding
 * @param patienceNanos how long a path that works may take to answer
 */
public record RequestLimits(
        int writeBytes, int readBytes, long pieceBytes, boolean hasWindows, boolean bindsAlone, long patienceNanos) {
    /** No request is longer. A transfer is cut at this size only so that the rails can share it. */
    static final int LONGEST_REQUEST = 256 << 10;

    /** A region holds at least one piece and one request. */
    static final int SMALLEST_REGION = 2 * LONGEST_REQUEST;

    /** The mlx5 provider binds no larger window. */
    private static final long LARGEST_PIECE = 1L << 31;

    /** ConnectX sends a lost packet again after 0.54 s at the earliest, and that should not cost a rail. */
    static final RequestLimits HARDWARE = new RequestLimits(
            LONGEST_REQUEST, LONGEST_REQUEST, LARGEST_PIECE, true, false, TimeUnit.MILLISECONDS.toNanos(700));

    /**
     * Returns the limits of a software device. They avoid three faults that Soft-RoCE has in Linux 6.12 when packets are lost.
     *
     * <ul>
     *   <li>Each NAK uses up a retry, and only a finished request restores the count. So a long write can run out of retries.
     *   <li>A read of several packets can be reported as a success while the queue pair fails.
     *   <li>Retransmitting runs a queued window bind again, and that second bind fails.
     * </ul>
     */
    static RequestLimits ofSoftware(Mtu mtu) {
        // A software device answers only when its CPU gets round to it.
        return new RequestLimits(8 * mtu.bytes(), mtu.bytes(), LARGEST_PIECE, true, true, TimeUnit.SECONDS.toNanos(8));
    }

    /** A driver that reports nothing is taken to have no limit. */
    static long largestRegionOf(DeviceAttributes card) {
        return card.maxRegionLength() == 0 ? Long.MAX_VALUE : card.maxRegionLength();
    }

    /** A region holds a piece, and a request that starts at its end. */
    static long pieceWithin(long largestRegion) {
        return Math.clamp(Long.highestOneBit(largestRegion - LONGEST_REQUEST), LONGEST_REQUEST, LARGEST_PIECE);
    }

    /** Returns these limits on a device with this largest region. */
    RequestLimits within(long largestRegion, boolean windows) {
        return new RequestLimits(
                writeBytes, readBytes, pieceWithin(largestRegion), windows, bindsAlone && windows, patienceNanos);
    }
}
