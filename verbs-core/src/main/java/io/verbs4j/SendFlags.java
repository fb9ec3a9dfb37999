package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * How a single request is posted. Immutable; combining flags allocates nothing. In C this is {@code ibv_send_flags}.
 */
public final class SendFlags {
    private static final SendFlags[] EVERY = every();

    /** No completion on success, and the device fetches the data. */
    public static final SendFlags NONE = EVERY[0];

    /** As {@link SendRequest#signaled()}. In C this is {@code IBV_SEND_SIGNALED}. */
    public static final SendFlags SIGNALED = EVERY[WorkRequestBits.SIGNALED];

    /** As {@link SendRequest#inline()}. In C this is {@code IBV_SEND_INLINE}. */
    public static final SendFlags INLINE = EVERY[WorkRequestBits.INLINE];

    /** As {@link SendRequest#fenced()}. In C this is {@code IBV_SEND_FENCE}. */
    public static final SendFlags FENCED = EVERY[WorkRequestBits.FENCED];

    /** As {@link SendRequest#solicited()}. In C this is {@code IBV_SEND_SOLICITED}. */
    public static final SendFlags SOLICITED = EVERY[WorkRequestBits.SOLICITED];

    final int bits;

    private SendFlags(int bits) {
        this.bits = bits;
    }

    private static SendFlags[] every() {
        SendFlags[] every = new SendFlags
                [(WorkRequestBits.SIGNALED
                                | WorkRequestBits.INLINE
                                | WorkRequestBits.FENCED
                                | WorkRequestBits.SOLICITED)
                        + 1];
        for (int bits = 0; bits < every.length; bits++) {
            every[bits] = new SendFlags(bits);
        }
        return every;
    }

    /**
     * Combines flags.
     *
     * @param other the flags to add
     * @return the flags of both
     */
    public SendFlags and(SendFlags other) {
        return EVERY[bits | other.bits];
    }

    @Override
    public String toString() {
        StringJoiner names = new StringJoiner("|").setEmptyValue("NONE");
        for (Map.Entry<String, SendFlags> flag : List.of(
                Map.entry("SIGNALED", SIGNALED),
                Map.entry("INLINE", INLINE),
                Map.entry("FENCED", FENCED),
                Map.entry("SOLICITED", SOLICITED))) {
            if ((bits & flag.getValue().bits) != 0) {
                names.add(flag.getKey());
            }
        }
        return names.toString();
    }
}
