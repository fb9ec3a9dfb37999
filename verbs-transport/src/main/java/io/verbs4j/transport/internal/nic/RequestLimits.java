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
     * Returns the limits of a device that the kernel runs. Under loss, Soft-RoCE of Linux 6.12 has three faults. It spends a
     * retry on each lost packet, and gets its retries back only when a request ends, so a long write uses them up. It can
     * end a read of several packets as a success, and fail the queue pair, when a response comes that it did not expect. And
     * it binds a window a second time, which fails, when it repeats the requests before that binding.
     */
    static RequestLimits ofSoftware(Mtu mtu) {
        return new RequestLimits(8 * mtu.bytes(), mtu.bytes(), true);
    }
}
