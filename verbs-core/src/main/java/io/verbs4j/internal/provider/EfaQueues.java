package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ibverbs.ibverbs_h;

/**
 * The two data paths of an SRD queue pair.
 *
 * @param unsolicitedWrites whether a peer's write with immediate data takes no receive
 */
public record EfaQueues(EfaSendQueue sends, EfaReceiveQueue receives, boolean unsolicitedWrites) {
    /** The handle is an {@code ibv_qp}. */
    public static EfaQueues of(long context, long handle, int sendDepth, boolean unsolicitedWrites, boolean critical) {
        return new EfaQueues(
                new EfaSendQueue(NativeFunction.QP_TO_QP_EX.call(handle).value(), sendDepth, critical),
                new EfaReceiveQueue(ProviderPath.forReceives(handle, ContextOps.postReceive(context), critical)),
                unsolicitedWrites);
    }

    /** Accounts for one of its completions. This provider gives a failed one its opcode too. */
    public void finish(WorkCompletions polled, int index) {
        int opcode = polled.opcode(index);
        if ((opcode & WorkCompletions.RECEIVED) == 0) {
            sends.finish(polled, index);
        } else if (!unsolicitedWrites || opcode != ibverbs_h.IBV_WC_RECV_RDMA_WITH_IMM()) {
            receives.finish();
        }
    }

    /** Returns how many requests and receives have not been polled. Call it only while nothing is being posted. */
    public long outstanding() {
        return sends.outstanding() + receives.outstanding();
    }
}
