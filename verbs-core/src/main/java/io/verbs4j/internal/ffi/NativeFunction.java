package io.verbs4j.internal.ffi;

import static io.verbs4j.internal.ffi.ErrorConvention.MAPPING;
import static io.verbs4j.internal.ffi.ErrorConvention.NOTHING;
import static io.verbs4j.internal.ffi.ErrorConvention.NUMBER;
import static io.verbs4j.internal.ffi.ErrorConvention.POINTER;
import static io.verbs4j.internal.ffi.ErrorConvention.STATUS;
import static io.verbs4j.internal.ffi.NativeLibrary.C;
import static io.verbs4j.internal.ffi.NativeLibrary.VERBS;

/** The functions of libibverbs, the mlx5 and efa providers and the C library on the control path. */
@SuppressWarnings("ImmutableEnumChecker") // a symbol only caches its address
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
    RESIZE_CQ(VERBS, "ibv_resize_cq", 2, STATUS),
    DESTROY_CQ(VERBS, "ibv_destroy_cq", 1, STATUS),
    CREATE_QP(VERBS, "ibv_create_qp", 2, POINTER),
    MODIFY_QP(VERBS, "ibv_modify_qp", 3, STATUS),
    DESTROY_QP(VERBS, "ibv_destroy_qp", 1, STATUS),
    QUERY_QP(VERBS, "ibv_query_qp", 4, STATUS),
    REG_DMABUF_MR(VERBS, "ibv_reg_dmabuf_mr", 6, POINTER),
    CREATE_SRQ(VERBS, "ibv_create_srq", 2, POINTER),
    MODIFY_SRQ(VERBS, "ibv_modify_srq", 3, STATUS),
    DESTROY_SRQ(VERBS, "ibv_destroy_srq", 1, STATUS),
    CREATE_AH(VERBS, "ibv_create_ah", 2, POINTER),
    CREATE_AH_FROM_WC(VERBS, "ibv_create_ah_from_wc", 4, POINTER),
    DESTROY_AH(VERBS, "ibv_destroy_ah", 1, STATUS),
    CREATE_COMP_CHANNEL(VERBS, "ibv_create_comp_channel", 1, POINTER),
    DESTROY_COMP_CHANNEL(VERBS, "ibv_destroy_comp_channel", 1, STATUS),
    GET_CQ_EVENT(VERBS, "ibv_get_cq_event", 3, STATUS),
    ACK_CQ_EVENTS(VERBS, "ibv_ack_cq_events", 2, NOTHING),
    GET_ASYNC_EVENT(VERBS, "ibv_get_async_event", 2, STATUS),
    ACK_ASYNC_EVENT(VERBS, "ibv_ack_async_event", 1, NOTHING),

    QUERY_PKEY(VERBS, "ibv_query_pkey", 4, STATUS),
    QUERY_PORT_SPEED(VERBS, "ibv_query_port_speed", 3, STATUS),
    QUERY_ECE(VERBS, "ibv_query_ece", 2, STATUS),
    SET_ECE(VERBS, "ibv_set_ece", 2, STATUS),
    ATTACH_MCAST(VERBS, "ibv_attach_mcast", 3, STATUS),
    DETACH_MCAST(VERBS, "ibv_detach_mcast", 3, STATUS),
    QP_TO_QP_EX(VERBS, "ibv_qp_to_qp_ex", 1, POINTER),
    EFA_QUERY_DEVICE(NativeLibrary.EFA, "efadv_query_device", 3, STATUS),
    EFA_CREATE_QP(NativeLibrary.EFA, "efadv_create_qp_ex", 4, POINTER),
    MLX5_CREATE_QP(NativeLibrary.MLX5, "mlx5dv_create_qp", 3, POINTER),
    MLX5_IS_SUPPORTED(NativeLibrary.MLX5, "mlx5dv_is_supported", 1, NOTHING),
    MLX5_INIT_OBJ(NativeLibrary.MLX5, "mlx5dv_init_obj", 2, STATUS),
    MLX5_REG_DMABUF_MR(NativeLibrary.MLX5, "mlx5dv_reg_dmabuf_mr", 7, POINTER),
    MLX5_DATA_DIRECT_PATH(NativeLibrary.MLX5, "mlx5dv_get_data_direct_sysfs_path", 3, STATUS),
    ALIGNED_ALLOC(C, "aligned_alloc", 2, POINTER),
    FREE(C, "free", 1, NOTHING),
    EVENTFD(C, "eventfd", 2, NUMBER),
    EVENTFD_READ(C, "eventfd_read", 2, STATUS),
    EVENTFD_WRITE(C, "eventfd_write", 2, STATUS),
    SETENV(C, "setenv", 3, STATUS),
    MMAP(C, "mmap", 6, MAPPING),
    MUNMAP(C, "munmap", 2, STATUS),
    CLOSE(C, "close", 1, STATUS),
    FCNTL(C, "fcntl", 3, NUMBER),
    EPOLL_CREATE(C, "epoll_create1", 1, NUMBER),
    EPOLL_CTL(C, "epoll_ctl", 4, STATUS),
    EPOLL_WAIT(C, "epoll_wait", 4, NUMBER),
    POLL(C, "poll", 3, NUMBER),
    GETENV(C, "getenv", 1, POINTER),
    GET_PAGE_SIZE(C, "getpagesize", 0, NUMBER),
    SYSCALL(C, "syscall", 4, NUMBER),
    STRERROR(C, "strerror", 1, POINTER),
    IF_INDEX_TO_NAME(C, "if_indextoname", 2, POINTER);

    final Symbol symbol;

    NativeFunction(NativeLibrary library, String name, int arity, ErrorConvention convention) {
        symbol = new Symbol(library, name, arity, convention);
    }

    public NativeResult call(long... arguments) {
        return symbol.call(arguments);
    }

    /** Allocates nothing, and returns the function's own int. Pass 0 for the arguments that it does not take. */
    public int callWithoutErrno(long first, long second, long third, long fourth) {
        return symbol.callWithoutErrno(first, second, third, fourth);
    }
}
