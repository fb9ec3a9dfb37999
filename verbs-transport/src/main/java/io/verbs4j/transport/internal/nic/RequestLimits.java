package io.verbs4j.transport.internal.nic;

import io.verbs4j.Mtu;

/**
 * Which requests a port carries out reliably, also when packets are lost.
 *
 * @param writeBytes the most bytes for one write
 * @param readBytes the most bytes for one read
 * @param bindsAlone whether a window may be bound only while no earlier request is outstanding
 */
public record RequestLimits(int writeBytes, int readBytes, boolean bindsAlone) {
    /** A transfer is cut at this size only so that the rails can share it. */
    static final RequestLimits HARDWARE = new RequestLimits(256 << 10, 256 << 10, false);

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
        return new RequestLimits(8 * mtu.bytes(), mtu.bytes(), true);
    }
}
