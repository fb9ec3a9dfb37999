package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;

/**
 * What may be done to a memory region beyond local reads and writes, and how the device reaches it. In C this is
 * {@code ibv_access_flags}.
 */
public enum Access {
    /** A connected peer that knows the key may write. In C this is {@code IBV_ACCESS_REMOTE_WRITE}. */
    REMOTE_WRITE(ibverbs_h.IBV_ACCESS_REMOTE_WRITE()),
    /** A connected peer that knows the key may read. In C this is {@code IBV_ACCESS_REMOTE_READ}. */
    REMOTE_READ(ibverbs_h.IBV_ACCESS_REMOTE_READ()),
    /**
     * A connected peer that knows the key may compare-and-swap and fetch-and-add. In C this is
     * {@code IBV_ACCESS_REMOTE_ATOMIC}.
     */
    REMOTE_ATOMIC(ibverbs_h.IBV_ACCESS_REMOTE_ATOMIC()),
    /** {@linkplain MemoryWindow Windows} may be bound to the region. In C this is {@code IBV_ACCESS_MW_BIND}. */
    WINDOW_BIND(ibverbs_h.IBV_ACCESS_MW_BIND()),
    /**
     * The memory is not pinned: the device faults pages in as it touches them. Few devices support it. In C this is
     * {@code IBV_ACCESS_ON_DEMAND}.
     */
    ON_DEMAND(ibverbs_h.IBV_ACCESS_ON_DEMAND()),
    /**
     * The device may reorder its PCIe writes, which some hosts need for full bandwidth. A message's last byte may then
     * land before its first, so do not poll the memory. Devices without the feature ignore it, and a
     * device that requires it gets it unasked. In C this is {@code IBV_ACCESS_RELAXED_ORDERING}.
     */
    RELAXED_ORDERING(ibverbs_h.IBV_ACCESS_RELAXED_ORDERING());

    static final int REMOTE = flags(REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC);
    static final int REMOTE_CHANGE = flags(REMOTE_WRITE, REMOTE_ATOMIC);

    final int flag;

    Access(int flag) {
        this.flag = flag;
    }

    static int flags(Access... access) {
        int flags = 0;
        for (Access each : access) {
            flags |= each.flag;
        }
        return flags;
    }
}
