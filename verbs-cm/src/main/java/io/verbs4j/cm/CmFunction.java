package io.verbs4j.cm;

import io.verbs4j.Device;
import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.internal.ffi.ErrorConvention;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.Symbol;
import java.lang.foreign.MemorySegment;

/** The functions of librdmacm. */
@SuppressWarnings("ImmutableEnumChecker") // a symbol only caches its address
enum CmFunction {
    CREATE_EVENT_CHANNEL("rdma_create_event_channel", 0, ErrorConvention.POINTER),
    DESTROY_EVENT_CHANNEL("rdma_destroy_event_channel", 1, ErrorConvention.NOTHING),
    GET_EVENT("rdma_get_cm_event", 2, ErrorConvention.STATUS),
    ACK_EVENT("rdma_ack_cm_event", 1, ErrorConvention.STATUS),
    CREATE_ID("rdma_create_id", 4, ErrorConvention.STATUS),
    DESTROY_ID("rdma_destroy_id", 1, ErrorConvention.STATUS),
    SET_OPTION("rdma_set_option", 5, ErrorConvention.STATUS),
    BIND_ADDRESS("rdma_bind_addr", 2, ErrorConvention.STATUS),
    LISTEN("rdma_listen", 2, ErrorConvention.STATUS),
    RESOLVE_ADDRESS("rdma_resolve_addr", 4, ErrorConvention.STATUS),
    RESOLVE_ROUTE("rdma_resolve_route", 2, ErrorConvention.STATUS),
    INIT_QP_ATTRIBUTES("rdma_init_qp_attr", 3, ErrorConvention.STATUS),
    CONNECT("rdma_connect", 2, ErrorConvention.STATUS),
    ESTABLISH("rdma_establish", 1, ErrorConvention.STATUS),
    ACCEPT("rdma_accept", 2, ErrorConvention.STATUS),
    REJECT("rdma_reject", 3, ErrorConvention.STATUS),
    DISCONNECT("rdma_disconnect", 1, ErrorConvention.STATUS),
    SET_LOCAL_ECE("rdma_set_local_ece", 2, ErrorConvention.STATUS),
    GET_REMOTE_ECE("rdma_get_remote_ece", 2, ErrorConvention.STATUS),
    JOIN_MULTICAST("rdma_join_multicast", 3, ErrorConvention.STATUS),
    LEAVE_MULTICAST("rdma_leave_multicast", 2, ErrorConvention.STATUS);

    private static final class Library {
        static final NativeLibrary RDMACM = new NativeLibrary("librdmacm.so.1");
    }

    final Symbol symbol;

    CmFunction(String name, int arity, ErrorConvention convention) {
        symbol = new Symbol(Library.RDMACM, name, arity, convention);
    }

    /** Throws the API's exceptions for each thing that rdma_cm may lack, before any native class is initialised. */
    static void load() {
        try {
            MemorySegment _ = MemorySegment.NULL.reinterpret(0);
        } catch (IllegalCallerException denied) {
            throw new LibraryUnavailableException(
                    "The JVM denies verbs4j native access. Start it with --enable-native-access="
                            + (CmFunction.class.getModule().isNamed() ? "io.verbs4j,io.verbs4j.cm" : "ALL-UNNAMED")
                            + ".",
                    denied);
        }

        Core.BRIDGE.load(
                Library.RDMACM,
                "librdmacm.so.1 could not be loaded. Install librdmacm1 (Debian, Ubuntu) or librdmacm (Red Hat).");
        if (Device.names().isEmpty()) {
            Device.openFirst().close(); // says why there is none
        }
    }

    /** Returns the call's value, or throws with the given cure. */
    static long check(NativeResult result, String cure) {
        if (result.failed()) {
            throw Core.BRIDGE.failure(result, cure);
        }
        return result.value();
    }

    NativeResult call(long... arguments) {
        return symbol.call(arguments);
    }
}
