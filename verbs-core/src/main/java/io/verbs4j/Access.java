package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;

/** What may be done to a memory region beyond local reads and writes, which are always allowed. */
public enum Access {
    /** A connected peer that knows the key may write. */
    REMOTE_WRITE(ibverbs_h.IBV_ACCESS_REMOTE_WRITE()),
    /** A connected peer that knows the key may read. */
    REMOTE_READ(ibverbs_h.IBV_ACCESS_REMOTE_READ()),
    /**
     * The device may reorder its PCIe writes, which some hosts need for full bandwidth. A message's last byte may then
     * land before its first, so do not poll the memory. Devices without the feature ignore it.
     */
    RELAXED_ORDERING(ibverbs_h.IBV_ACCESS_RELAXED_ORDERING());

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
