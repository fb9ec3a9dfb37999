package io.verbs4j.internal.provider;

import io.verbs4j.internal.efadv.efadv_h;
import io.verbs4j.internal.efadv.efadv_qp_init_attr;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr_ex;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.mlx5dv.mlx5dv_h;
import io.verbs4j.internal.mlx5dv.mlx5dv_qp_init_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The calls that create a queue pair. mlx5 sizes each slot of the send ring for the largest request that may be posted.
 * {@code ibv_create_qp} must assume the binding of a memory window, which makes a slot 256 bytes where a write needs 64;
 * {@code ibv_create_qp_ex} is told the operations. Only {@code mlx5dv_create_qp} can turn scatter to CQE off.
 */
public final class QpFactory {
    private final long context;
    private final MemorySegment request;
    private boolean withoutScatter;

    /** The request is an {@code ibv_qp_init_attr_ex} with its domain set, and gets the capacities granted. */
    public QpFactory(long context, MemorySegment request, boolean withoutScatter) {
        this.context = context;
        this.request = request;
        this.withoutScatter = withoutScatter && hasMlx5Library();
    }

    private static boolean hasMlx5Library() {
        try {
            NativeLibrary.MLX5.load();
            return true;
        } catch (IllegalArgumentException missing) {
            return false;
        }
    }

    /** Returns whether the queue pair that was created has scatter to CQE turned off. */
    public boolean turnedScatterOff() {
        return withoutScatter;
    }

    /** Creates a queue pair for some bits of {@link WorkRequestBits#OPERATIONS}, or for all where the provider cannot be told. */
    public NativeResult forOperations(int operations) {
        ibv_qp_init_attr_ex.comp_mask(
                request, ibverbs_h.IBV_QP_INIT_ATTR_PD() | ibverbs_h.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS());
        boolean datagrams = ibv_qp_init_attr_ex.qp_type(request) == ibverbs_h.IBV_QPT_UD();
        ibv_qp_init_attr_ex.send_ops_flags(request, sendOpsFlags(operations, datagrams));
        NativeResult result = withoutScatter ? throughMlx5() : ContextOps.createQueuePair(context, request);
        // Providers that do not know the flags answer with either error.
        boolean mayLackFlags = result.errno() == Errno.EOPNOTSUPP || result.errno() == Errno.EINVAL;
        return mayLackFlags ? forEveryOperation() : result;
    }

    public NativeResult forEveryOperation() {
        if (withoutScatter) {
            ibv_qp_init_attr_ex.comp_mask(request, ibverbs_h.IBV_QP_INIT_ATTR_PD());
            NativeResult result = throughMlx5();
            if (result.errno() != Errno.EOPNOTSUPP) {
                return result;
            }
            withoutScatter = false; // another of the vendor's providers
        }
        // The request's first fields are an ibv_qp_init_attr.
        return NativeFunction.CREATE_QP.call(ibv_qp_init_attr_ex.pd(request).address(), request.address());
    }

    /** Creates an EFA's queue pair, from a request as the constructor takes it. */
    public static NativeResult forSrd(
            long context, MemorySegment request, int operations, boolean unsolicitedWrites, int serviceLevel) {
        ibv_qp_init_attr_ex.comp_mask(
                request, ibverbs_h.IBV_QP_INIT_ATTR_PD() | ibverbs_h.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS());
        ibv_qp_init_attr_ex.send_ops_flags(request, sendOpsFlags(operations, true));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment extra = efadv_qp_init_attr.allocate(arena);
            efadv_qp_init_attr.driver_qp_type(extra, efadv_h.EFADV_QP_DRIVER_TYPE_SRD());
            efadv_qp_init_attr.flags(
                    extra, (short) (unsolicitedWrites ? efadv_h.EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV() : 0));
            efadv_qp_init_attr.sl(extra, (byte) serviceLevel);
            return NativeFunction.EFA_CREATE_QP.call(context, request.address(), extra.address(), extra.byteSize());
        }
    }

    private NativeResult throughMlx5() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment extra = mlx5dv_qp_init_attr.allocate(arena);
            mlx5dv_qp_init_attr.comp_mask(extra, mlx5dv_h.MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS());
            mlx5dv_qp_init_attr.create_flags(extra, mlx5dv_h.MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE());
            return NativeFunction.MLX5_CREATE_QP.call(context, request.address(), extra.address());
        }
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
