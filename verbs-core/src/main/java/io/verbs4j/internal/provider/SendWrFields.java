package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_mw_bind_info;
import io.verbs4j.internal.ibverbs.ibv_send_wr;

/** Fills the parts of an {@code ibv_send_wr} that only some opcodes have, after {@link WorkRequests#set}. */
public final class SendWrFields {
    static final long TAG = ibv_send_wr.imm_data$offset();
    private static final long ATOMIC = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic$offset();
    static final long ATOMIC_ADDRESS = ATOMIC + ibv_send_wr.wr.atomic.remote_addr$offset();
    static final long COMPARE_OR_ADD = ATOMIC + ibv_send_wr.wr.atomic.compare_add$offset();
    static final long SWAP = ATOMIC + ibv_send_wr.wr.atomic.swap$offset();
    static final long ATOMIC_KEY = ATOMIC + ibv_send_wr.wr.atomic.rkey$offset();
    private static final long DATAGRAM = ibv_send_wr.wr$offset() + ibv_send_wr.wr.ud$offset();
    private static final long ADDRESS_HANDLE = DATAGRAM + ibv_send_wr.wr.ud.ah$offset();
    private static final long REMOTE_NUMBER = DATAGRAM + ibv_send_wr.wr.ud.remote_qpn$offset();
    private static final long QUEUE_KEY = DATAGRAM + ibv_send_wr.wr.ud.remote_qkey$offset();
    private static final long WINDOW = ibv_send_wr.bind_mw$offset() + ibv_send_wr.bind_mw.mw$offset();
    private static final long WINDOW_KEY = ibv_send_wr.bind_mw$offset() + ibv_send_wr.bind_mw.rkey$offset();
    private static final long BINDING = ibv_send_wr.bind_mw$offset() + ibv_send_wr.bind_mw.bind_info$offset();

    // A read or a write on SRD has a destination too. Only EfaSendQueue reads these, which lie where a window's fields
    // would.
    static final long SRD_HANDLE = WINDOW;
    static final long SRD_NUMBER = WINDOW_KEY;
    static final long SRD_QUEUE_KEY = BINDING;

    private SendWrFields() {}

    /** Immediate data in wire order, or a key to invalidate. */
    public static void tag(long request, int value) {
        RawMemory.setInt(request + TAG, value);
    }

    /** Copies the tag, and the remote address with its key and an atomic's operands. */
    public static void copyRemote(long from, long to) {
        tag(to, RawMemory.getInt(from + TAG));
        atomic(
                to,
                RawMemory.getLong(from + ATOMIC_ADDRESS),
                RawMemory.getInt(from + ATOMIC_KEY),
                RawMemory.getLong(from + COMPARE_OR_ADD), // a write's or a read's key lies in these bytes
                RawMemory.getLong(from + SWAP));
    }

    public static void atomic(long request, long address, int key, long compareOrAdd, long swap) {
        RawMemory.setLong(request + ATOMIC_ADDRESS, address);
        RawMemory.setLong(request + COMPARE_OR_ADD, compareOrAdd);
        RawMemory.setLong(request + SWAP, swap);
        RawMemory.setInt(request + ATOMIC_KEY, key);
    }

    public static void datagram(long request, long addressHandle, int number, int queueKey) {
        RawMemory.setLong(request + ADDRESS_HANDLE, addressHandle);
        RawMemory.setInt(request + REMOTE_NUMBER, number);
        RawMemory.setInt(request + QUEUE_KEY, queueKey);
    }

    public static void reliableDatagram(long request, long addressHandle, int number, int queueKey) {
        RawMemory.setLong(request + SRD_HANDLE, addressHandle);
        RawMemory.setInt(request + SRD_NUMBER, number);
        RawMemory.setInt(request + SRD_QUEUE_KEY, queueKey);
    }

    public static void bind(long request, long window, int key, long region, long address, long length, int access) {
        tag(request, 0); // Soft-RoCE refuses a binding with an earlier request's tag
        RawMemory.setLong(request + WINDOW, window);
        RawMemory.setInt(request + WINDOW_KEY, key);
        RawMemory.setLong(request + BINDING + ibv_mw_bind_info.mr$offset(), region);
        RawMemory.setLong(request + BINDING + ibv_mw_bind_info.addr$offset(), address);
        RawMemory.setLong(request + BINDING + ibv_mw_bind_info.length$offset(), length);
        RawMemory.setInt(request + BINDING + ibv_mw_bind_info.mw_access_flags$offset(), access);
    }
}
