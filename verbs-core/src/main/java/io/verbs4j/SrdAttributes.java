package io.verbs4j;

import io.verbs4j.internal.efadv.efadv_device_attr;
import io.verbs4j.internal.efadv.efadv_h;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeLibrary;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The limits of an Elastic Fabric Adapter's {@linkplain SrdQueuePair queue pairs}. Immutable. In C this is {@code efadv_device_attr}. */
public final class SrdAttributes {
    static final String MISSING_LIBRARY =
            "EFA needs libefa.so.1, which is not installed. Install ibverbs-providers on Debian and Ubuntu,"
                    + " or libibverbs on Amazon Linux and Red Hat.";

    private final int capabilities;
    private final int maxInline;
    private final int maxTransferBytes;

    SrdAttributes(long context) {
        Failures.load(NativeLibrary.EFA, MISSING_LIBRARY);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = efadv_device_attr.allocate(arena);
            Failures.check(
                    NativeFunction.EFA_QUERY_DEVICE.call(context, answer.address(), answer.byteSize()),
                    Failures.SEE_KERNEL_LOG);
            capabilities = efadv_device_attr.device_caps(answer);
            maxInline = Short.toUnsignedInt(efadv_device_attr.inline_buf_size(answer));
            maxTransferBytes =
                    (int) Math.min(Integer.toUnsignedLong(efadv_device_attr.max_rdma_size(answer)), Integer.MAX_VALUE);
        }
    }

    boolean reads() {
        return (capabilities & efadv_h.EFADV_DEVICE_ATTR_CAPS_RDMA_READ()) != 0;
    }

    boolean writes() {
        return (capabilities & efadv_h.EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE()) != 0;
    }

    /** {@return whether {@link QpOptions#receiverRetryCount(int)} can be lowered} In C this is {@code EFADV_DEVICE_ATTR_CAPS_RNR_RETRY}. */
    public boolean supportsReceiverRetryCount() {
        return (capabilities & efadv_h.EFADV_DEVICE_ATTR_CAPS_RNR_RETRY()) != 0;
    }

    /**
     * {@return whether the device has {@link QpOptions#unsolicitedWrites(boolean)}} In C this is
     * {@code EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV}.
     */
    public boolean supportsUnsolicitedWrites() {
        return (capabilities & efadv_h.EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV()) != 0;
    }

    /** {@return the most that {@link QpOptions#maxInline(int)} may ask for} In C this is {@code efadv_device_attr.inline_buf_size}. */
    public int maxInline() {
        return maxInline;
    }

    /**
     * {@return the most bytes in one read or write} A send has at most {@link PortAttributes#maxMessageSize()}. In C this is
     * {@code efadv_device_attr.max_rdma_size}.
     */
    public int maxTransferBytes() {
        return maxTransferBytes;
    }

    @Override
    public String toString() {
        return "SrdAttributes[reads=" + reads() + ", writes=" + writes() + ", maxInline=" + maxInline + "]";
    }
}
