package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr_ex;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.MemorySegment;

/**
 * The two calls that create a queue pair. mlx5 sizes each slot of the send ring for the largest request that may be
 * posted. {@code ibv_create_qp} must assume the binding of a memory window, which makes a slot 256 bytes where a write
 * needs 64; {@code ibv_create_qp_ex} is told the operations.
 */
public final class QpFactory {
    private QpFactory() {}

    /**
     * Creates a queue pair for some operations, or for all where the provider cannot be told.
     *
     * @param request an {@code ibv_qp_init_attr_ex} with its domain set, which gets the capacities granted
     * @param operations bits of {@link WorkRequestBits#OPERATIONS}
     */
    public static NativeResult forOperations(long context, MemorySegment request, int operations) {
        ibv_qp_init_attr_ex.comp_mask(
                request, ibverbs_h.IBV_QP_INIT_ATTR_PD() | ibverbs_h.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS());
        boolean datagrams = ibv_qp_init_attr_ex.qp_type(request) == ibverbs_h.IBV_QPT_UD();
        ibv_qp_init_attr_ex.send_ops_flags(request, sendOpsFlags(operations, datagrams));
        NativeResult result = ContextOps.createQueuePair(context, request);
        // Providers that do not know the flags answer with either error.
        boolean mayLackFlags = result.errno() == Errno.EOPNOTSUPP || result.errno() == Errno.EINVAL;
        return mayLackFlags ? forEveryOperation(request) : result;
    }

    /** Takes the same request, whose first fields are an {@code ibv_qp_init_attr}. */
    public static NativeResult forEveryOperation(MemorySegment request) {
        return NativeFunction.CREATE_QP.call(ibv_qp_init_attr_ex.pd(request).address(), request.address());
    }

    private static long sendOpsFlags(int operations, boolean datagrams) {
        long flags = 0;
        if ((operations & WorkRequestBits.IS_SEND) != 0) {
            flags |= ibverbs_h.IBV_QP_EX_WITH_SEND() | ibverbs_h.IBV_QP_EX_WITH_SEND_WITH_IMM();
            flags |= datagrams ? 0 : ibverbs_h.IBV_QP_EX_WITH_SEND_WITH_INV();
        }
        if ((operations & WorkRequestBits.IS_WRITE) != 0) {
            flags |= ibverbs_h.IBV_QP_EX_WITH_RDMA_WRITE() | ibverbs_h.IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM();
        }
        flags |= (operations & WorkRequestBits.IS_READ) == 0 ? 0 : ibverbs_h.IBV_QP_EX_WITH_RDMA_READ();
        flags |= (operations & WorkRequestBits.IS_COMPARE_AND_SWAP) == 0
                ? 0
                : ibverbs_h.IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP();
        flags |= (operations & WorkRequestBits.IS_FETCH_AND_ADD) == 0
                ? 0
                : ibverbs_h.IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD();
        flags |= (operations & WorkRequestBits.IS_BIND) == 0 ? 0 : ibverbs_h.IBV_QP_EX_WITH_BIND_MW();
        flags |= (operations & WorkRequestBits.IS_INVALIDATE) == 0 ? 0 : ibverbs_h.IBV_QP_EX_WITH_LOCAL_INV();
        return flags;
    }
}
