package io.verbs4j;

import io.verbs4j.internal.WorkRequests;

/** How a single request is posted. Immutable; combining flags allocates nothing. */
public final class SendFlags {
    /** No completion on success, and the device fetches the data. */
    public static final SendFlags NONE = new SendFlags(0);

    /** As {@link SendRequest#signaled()}. */
    public static final SendFlags SIGNALED = new SendFlags(WorkRequests.SIGNALED);

    /** As {@link SendRequest#inline()}. */
    public static final SendFlags INLINE = new SendFlags(WorkRequests.INLINE);

    private static final SendFlags BOTH = new SendFlags(WorkRequests.SIGNALED | WorkRequests.INLINE);

    final int bits;

    private SendFlags(int bits) {
        this.bits = bits;
    }

    /**
     * Combines flags.
     *
     * @param other the flags to add
     * @return the flags of both
     */
    public SendFlags and(SendFlags other) {
        int union = bits | other.bits;
        return union == bits ? this : union == other.bits ? other : BOTH;
    }
}
