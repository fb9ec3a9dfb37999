package io.verbs4j.cm;

import io.verbs4j.internal.CmBridge;
import io.verbs4j.internal.NativeLibrary;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.Returns;
import io.verbs4j.internal.Symbol;

/** The functions of librdmacm. */
@SuppressWarnings("ImmutableEnumChecker") // a symbol only caches its address
enum CmFunction {
    CREATE_EVENT_CHANNEL("rdma_create_event_channel", 0, Returns.POINTER),
    DESTROY_EVENT_CHANNEL("rdma_destroy_event_channel", 1, Returns.NOTHING),
    GET_EVENT("rdma_get_cm_event", 2, Returns.STATUS),
    ACK_EVENT("rdma_ack_cm_event", 1, Returns.STATUS),
    CREATE_ID("rdma_create_id", 4, Returns.STATUS),
    DESTROY_ID("rdma_destroy_id", 1, Returns.STATUS),
    SET_OPTION("rdma_set_option", 5, Returns.STATUS),
    BIND_ADDRESS("rdma_bind_addr", 2, Returns.STATUS),
    LISTEN("rdma_listen", 2, Returns.STATUS),
    RESOLVE_ADDRESS("rdma_resolve_addr", 4, Returns.STATUS),
    RESOLVE_ROUTE("rdma_resolve_route", 2, Returns.STATUS),
    INIT_QP_ATTRIBUTES("rdma_init_qp_attr", 3, Returns.STATUS),
    CONNECT("rdma_connect", 2, Returns.STATUS),
    ESTABLISH("rdma_establish", 1, Returns.STATUS),
    ACCEPT("rdma_accept", 2, Returns.STATUS),
    REJECT("rdma_reject", 3, Returns.STATUS),
    DISCONNECT("rdma_disconnect", 1, Returns.STATUS);

    private static final class Library {
        static final NativeLibrary RDMACM = new NativeLibrary("librdmacm.so.1");
    }

    final Symbol symbol;

    CmFunction(String name, int arity, Returns returns) {
        symbol = new Symbol(Library.RDMACM, name, arity, returns);
    }

    static void load() {
        CmBridge.get()
                .load(
                        Library.RDMACM,
                        "librdmacm.so.1 could not be loaded. Install librdmacm1 (Debian, Ubuntu) or librdmacm (Red Hat).");
    }

    /** Returns the call's value, or throws with the given cure. */
    static long check(Outcome outcome, String cure) {
        if (outcome.failed()) {
            throw CmBridge.get().failure(outcome, cure);
        }
        return outcome.value();
    }

    Outcome call(long... arguments) {
        return symbol.call(arguments);
    }
}
