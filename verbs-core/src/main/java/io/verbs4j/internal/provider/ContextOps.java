package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.ControlCall;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.ErrorConvention;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_context;
import io.verbs4j.internal.ibverbs.ibv_context_ops;
import io.verbs4j.internal.ibverbs.ibv_sge;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.ibverbs.verbs_context;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** What the header's inline functions do: dispatch through the provider's tables in a device context. */
public final class ContextOps {
    private static final long ABI_IS_EXTENDED = -1;

    private ContextOps() {}

    public static MemorySegment postSend(long context) {
        return operation(context, ibv_context_ops.post_send$offset());
    }

    public static MemorySegment pollCq(long context) {
        return operation(context, ibv_context_ops.poll_cq$offset());
    }

    public static MemorySegment postReceive(long context) {
        return operation(context, ibv_context_ops.post_recv$offset());
    }

    public static MemorySegment postSharedReceive(long context) {
        return operation(context, ibv_context_ops.post_srq_recv$offset());
    }

    public static MemorySegment requestNotification(long context) {
        return operation(context, ibv_context_ops.req_notify_cq$offset());
    }

    /** Asks for an event at the queue's next completion, or at its next solicited or failed one. */
    public static NativeResult requestNotification(long context, long queue, boolean solicitedOnly) {
        return call(
                "ibv_req_notify_cq",
                context,
                ibv_context_ops.req_notify_cq$offset(),
                ErrorConvention.STATUS,
                queue,
                solicitedOnly ? 1 : 0);
    }

    public static NativeResult allocateWindow(long context, long domain) {
        long type = ibverbs_h.IBV_MW_TYPE_2();
        return call("ibv_alloc_mw", context, ibv_context_ops.alloc_mw$offset(), ErrorConvention.POINTER, domain, type);
    }

    public static NativeResult deallocateWindow(long context, long window) {
        return call("ibv_dealloc_mw", context, ibv_context_ops.dealloc_mw$offset(), ErrorConvention.STATUS, window);
    }

    public static NativeResult allocateNullRegion(long context, long domain) {
        return callExtended(
                "ibv_alloc_null_mr", context, verbs_context.alloc_null_mr$offset(), ErrorConvention.POINTER, domain);
    }

    /** Fills a zeroed {@code ibv_device_attr_ex}, or only its {@code ibv_device_attr} where the provider knows no more. */
    public static NativeResult queryDevice(long context, MemorySegment attributes) {
        long offset = verbs_context.query_device_ex$offset();
        NativeResult result = callExtended(
                "ibv_query_device_ex",
                context,
                offset,
                ErrorConvention.STATUS,
                context,
                0,
                attributes.address(),
                attributes.byteSize());
        return result.errno() == Errno.EOPNOTSUPP || result.errno() == Errno.ENOSYS
                ? NativeFunction.QUERY_DEVICE.call(
                        context, attributes.fill((byte) 0).address())
                : result;
    }

    /** Returns once the device has the pages of one range of an on-demand region. */
    public static NativeResult prefetch(
            long context, long domain, long address, int length, int key, boolean forWriting) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment range = ibv_sge.allocate(arena);
            ibv_sge.addr(range, address);
            ibv_sge.length(range, length);
            ibv_sge.lkey(range, key);
            int advice = forWriting
                    ? ibverbs_h.IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE()
                    : ibverbs_h.IBV_ADVISE_MR_ADVICE_PREFETCH();
            return callExtended(
                    "ibv_advise_mr",
                    context,
                    verbs_context.advise_mr$offset(),
                    ErrorConvention.STATUS,
                    domain,
                    advice,
                    ibverbs_h.IBV_ADVISE_MR_FLAG_FLUSH(),
                    range.address(),
                    1);
        }
    }

    /** Takes an {@code ibv_cq_init_attr_ex}. */
    static NativeResult createCompletionQueue(long context, MemorySegment request) {
        long offset = verbs_context.create_cq_ex$offset();
        return callExtended("ibv_create_cq_ex", context, offset, ErrorConvention.POINTER, context, request.address());
    }

    /** Takes an {@code ibv_qp_init_attr_ex}, and leaves in it what the device granted. */
    static NativeResult createQueuePair(long context, MemorySegment request) {
        long offset = verbs_context.create_qp_ex$offset();
        return callExtended("ibv_create_qp_ex", context, offset, ErrorConvention.POINTER, context, request.address());
    }

    static NativeResult allocateThreadDomain(long context, MemorySegment request) {
        long offset = verbs_context.alloc_td$offset();
        return callExtended("ibv_alloc_td", context, offset, ErrorConvention.POINTER, context, request.address());
    }

    static NativeResult deallocateThreadDomain(long context, long domain) {
        return callExtended(
                "ibv_dealloc_td", context, verbs_context.dealloc_td$offset(), ErrorConvention.STATUS, domain);
    }

    static NativeResult allocateParentDomain(long context, MemorySegment request) {
        long offset = verbs_context.alloc_parent_domain$offset();
        return callExtended(
                "ibv_alloc_parent_domain", context, offset, ErrorConvention.POINTER, context, request.address());
    }

    private static NativeResult callExtended(
            String name, long context, long offset, ErrorConvention convention, long... arguments) {
        return callIfPresent(name, MemorySegment.ofAddress(extendedOperation(context, offset)), convention, arguments);
    }

    private static NativeResult call(
            String name, long context, long offset, ErrorConvention convention, long... arguments) {
        return callIfPresent(name, operation(context, offset), convention, arguments);
    }

    private static NativeResult callIfPresent(
            String name, MemorySegment function, ErrorConvention convention, long... arguments) {
        return function.address() == 0
                ? new NativeResult(name, 0, Errno.EOPNOTSUPP)
                : ControlCall.call(name, function, convention, arguments);
    }

    /** Fills a zeroed {@code ibv_port_attr}. The exported function predates the struct's newer fields. */
    public static NativeResult queryPort(long context, int port, MemorySegment attributes) {
        long function = extendedOperation(context, verbs_context.query_port$offset());
        if (function == 0) {
            return NativeFunction.QUERY_PORT.call(context, port, attributes.address());
        }
        return ControlCall.call(
                "ibv_query_port",
                MemorySegment.ofAddress(function),
                ErrorConvention.STATUS,
                context,
                port,
                attributes.address(),
                attributes.byteSize());
    }

    private static MemorySegment operation(long context, long offset) {
        return MemorySegment.ofAddress(RawMemory.getLong(context + ibv_context.ops$offset() + offset));
    }

    /** Returns 0 if absent. The extended table ends in the context and grows downwards, so an older one starts later. */
    private static long extendedOperation(long context, long offset) {
        if (RawMemory.getLong(context + Layouts.HOST.abiCompat()) != ABI_IS_EXTENDED) {
            return 0;
        }
        long table = context - verbs_context.context$offset();
        long size = RawMemory.getLong(table + verbs_context.sz$offset());
        return size < Layouts.HOST.extendedContextBytes() - offset ? 0 : RawMemory.getLong(table + offset);
    }
}
