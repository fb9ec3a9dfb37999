package io.verbs4j;

import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_qp_cap;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr_ex;
import io.verbs4j.internal.provider.QpFactory;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Creates the native queue pair of an {@link SrdQueuePair}. */
final class SrdCreation {
    private static final String VERB = "efadv_create_qp_ex";

    private SrdCreation() {}

    static QpCreation create(
            ProtectionDomain domain, QpOptions options, CompletionQueue sends, CompletionQueue receives) {
        Device device = domain.device;
        int operations = check(device, options);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request =
                    QpCreation.describe(arena, domain.handle, Transport.SRD, options, sends.handle, receives);
            NativeResult result;
            synchronized (device.srdNumbers) {
                if (sends.mayHoldStrays() || receives.mayHoldStrays()) {
                    throw new IllegalStateException(
                            "The device did not flush a closed queue pair of this completion queue, and the provider"
                                    + " would take its completions for a new one's. Create another completion queue.");
                }
                result = QpFactory.forSrd(
                        device.context, request, operations, options.unsolicitedWrites, options.serviceLevel);
            }
            String queue =
                    "an SRD queue pair of " + options.sendDepth + " requests and " + options.receiveDepth + " receives";
            if (result.failed()) {
                throw Failures.of(
                        result,
                        "The device refused " + queue + " at service level " + options.serviceLevel + ". It has "
                                + device.attributes().maxQueuePairs()
                                + " queue pairs for all processes together: close some, or ask for less.");
            }
            // The provider grants at least 32 requests. Those would not fit the completion queue, which cannot grow.
            return new QpCreation(
                    result.value(),
                    null,
                    operations,
                    options.sendDepth,
                    ibv_qp_cap.max_recv_wr(ibv_qp_init_attr_ex.cap(request)),
                    options.maxInline,
                    false,
                    null,
                    options.whyNotDirect);
        }
    }

    /** Returns the bits of the operations that the queue pair will have. */
    private static int check(Device device, QpOptions options) {
        SrdAttributes limits = device.attributes().srd().orElseThrow();
        Arguments.inRange("The inline size on " + device, options.maxInline, 0, limits.maxInline());
        if (options.unsolicitedWrites && !limits.supportsUnsolicitedWrites()) {
            throw Failures.lacking(
                    device, VERB, "unsolicited writes, which need a newer instance type and rdma-core 52");
        }
        if (options.receiverRetryCount != QpOptions.FOR_EVER && !limits.supportsReceiverRetryCount()) {
            throw Failures.lacking(device, VERB, "a limit on the retries of a send that finds no receive");
        }
        int possible = WorkRequestBits.IS_SEND
                | (limits.reads() ? WorkRequestBits.IS_READ : 0)
                | (limits.writes() ? WorkRequestBits.IS_WRITE : 0);
        int lacking = options.operations & Transport.SRD.operations & ~possible;
        if (options.operations != QpOptions.UNSET && lacking != 0) {
            throw Failures.lackingOnInstance(device, VERB, Operation.ofRequest(lacking));
        }
        return options.operations & possible;
    }
}
