package io.verbs4j.internal;

import static io.verbs4j.internal.ControlCall.Returns.MAPPING;
import static io.verbs4j.internal.ControlCall.Returns.NOTHING;
import static io.verbs4j.internal.ControlCall.Returns.POINTER;
import static io.verbs4j.internal.ControlCall.Returns.STATUS;
import static io.verbs4j.internal.NativeLibrary.C;
import static io.verbs4j.internal.NativeLibrary.VERBS;

import io.verbs4j.internal.ControlCall.Returns;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The exported functions of the control path. Each is looked up on first use; an absent one fails with ENOSYS. */
@SuppressWarnings("ImmutableEnumChecker") // the address is a cache
public enum NativeFunction {
    GET_DEVICE_LIST(VERBS, "ibv_get_device_list", 1, POINTER),
    FREE_DEVICE_LIST(VERBS, "ibv_free_device_list", 1, NOTHING),
    GET_DEVICE_NAME(VERBS, "ibv_get_device_name", 1, POINTER),
    OPEN_DEVICE(VERBS, "ibv_open_device", 1, POINTER),
    CLOSE_DEVICE(VERBS, "ibv_close_device", 1, STATUS),
    QUERY_DEVICE(VERBS, "ibv_query_device", 2, STATUS),
    QUERY_PORT(VERBS, "ibv_query_port", 3, STATUS),
    QUERY_GID(VERBS, "_ibv_query_gid_ex", 6, STATUS),
    ALLOC_PD(VERBS, "ibv_alloc_pd", 1, POINTER),
    DEALLOC_PD(VERBS, "ibv_dealloc_pd", 1, STATUS),
    REG_MR(VERBS, "ibv_reg_mr", 4, POINTER),
    REG_MR_IOVA2(VERBS, "ibv_reg_mr_iova2", 5, POINTER),
    DEREG_MR(VERBS, "ibv_dereg_mr", 1, STATUS),
    CREATE_CQ(VERBS, "ibv_create_cq", 5, POINTER),
    DESTROY_CQ(VERBS, "ibv_destroy_cq", 1, STATUS),
    CREATE_QP(VERBS, "ibv_create_qp", 2, POINTER),
    MODIFY_QP(VERBS, "ibv_modify_qp", 3, STATUS),
    DESTROY_QP(VERBS, "ibv_destroy_qp", 1, STATUS),

    MMAP(C, "mmap", 6, MAPPING),
    MUNMAP(C, "munmap", 2, STATUS),
    MADVISE(C, "madvise", 3, STATUS),
    STRERROR(C, "strerror", 1, POINTER),
    IF_INDEX_TO_NAME(C, "if_indextoname", 2, POINTER);

    final NativeLibrary library;
    final String symbol;
    final int arity;
    final Returns returns;
    private volatile @Nullable MemorySegment address;

    NativeFunction(NativeLibrary library, String symbol, int arity, Returns returns) {
        this.library = library;
        this.symbol = symbol;
        this.arity = arity;
        this.returns = returns;
    }

    public Outcome call(long... arguments) {
        if (arguments.length != arity) {
            throw new AssertionError(symbol + " takes " + arity + " arguments");
        }
        MemorySegment function = address;
        if (function == null) {
            function = library.find(symbol).orElse(null);
            if (function == null) {
                return new Outcome(symbol, 0, Errno.ENOSYS);
            }
            address = function;
        }
        return ControlCall.call(symbol, function, returns, arguments);
    }
}
