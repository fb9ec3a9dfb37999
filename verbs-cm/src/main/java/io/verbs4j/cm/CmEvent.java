package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.cm.rdmacm.rdma_cm_event;
import io.verbs4j.cm.rdmacm.rdma_conn_param;
import io.verbs4j.cm.rdmacm.rdma_ud_param;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.ffi.RawMemory;
import java.lang.foreign.MemorySegment;

/** A copy of an {@code rdma_cm_event}, which outlives its acknowledgement. */
final class CmEvent {
    final long id;
    final long listener;
    final int type;
    final int status;
    final byte[] privateData;
    /** How many of the peer's reads it asks us to serve at once. */
    final int incomingReads;

    final int outgoingReads;

    /** Where datagrams go, if this answers a join or a datagram peer's look-up. */
    final Destination destination;

    /** The path has the bytes of an {@code ibv_ah_attr}. */
    record Destination(MemorySegment path, int number, int queueKey) {}

    CmEvent(long pointer) {
        MemorySegment event = RawMemory.slice(pointer, rdma_cm_event.sizeof());
        MemorySegment terms = rdma_cm_event.param.conn(rdma_cm_event.param(event));
        id = rdma_cm_event.id(event).address();
        listener = rdma_cm_event.listen_id(event).address();
        type = rdma_cm_event.event(event);
        status = rdma_cm_event.status(event);
        long data = rdma_conn_param.private_data(terms).address();
        // A multicast event has the caller's context in that place.
        boolean multicast =
                type == rdmacm_h.RDMA_CM_EVENT_MULTICAST_JOIN() || type == rdmacm_h.RDMA_CM_EVENT_MULTICAST_ERROR();
        int length = data == 0 || multicast ? 0 : Byte.toUnsignedInt(rdma_conn_param.private_data_len(terms));
        privateData = RawMemory.slice(data, length).toArray(JAVA_BYTE);
        incomingReads = Byte.toUnsignedInt(rdma_conn_param.responder_resources(terms));
        outgoingReads = Byte.toUnsignedInt(rdma_conn_param.initiator_depth(terms));
        MemorySegment datagrams = rdma_cm_event.param.ud(rdma_cm_event.param(event));
        destination = new Destination(
                MemorySegment.ofArray(rdma_ud_param.ah_attr(datagrams).toArray(JAVA_LONG)),
                rdma_ud_param.qp_num(datagrams),
                rdma_ud_param.qkey(datagrams));
    }

    /** Whether nothing more can be done with its identifier. */
    boolean ends() {
        return type == rdmacm_h.RDMA_CM_EVENT_ADDR_ERROR()
                || type == rdmacm_h.RDMA_CM_EVENT_ROUTE_ERROR()
                || type == rdmacm_h.RDMA_CM_EVENT_CONNECT_ERROR()
                || type == rdmacm_h.RDMA_CM_EVENT_UNREACHABLE()
                || type == rdmacm_h.RDMA_CM_EVENT_REJECTED()
                || type == rdmacm_h.RDMA_CM_EVENT_DISCONNECTED()
                || type == rdmacm_h.RDMA_CM_EVENT_MULTICAST_ERROR()
                || type == rdmacm_h.RDMA_CM_EVENT_DEVICE_REMOVAL();
    }

    /** For an event that {@link #ends()}. */
    ConnectionException toFailure(String verb, String peer) {
        int errno = Math.max(0, -status);
        if (type == rdmacm_h.RDMA_CM_EVENT_ADDR_ERROR()) {
            return new ConnectionException.NoAddress(verb, errno, peer);
        } else if (type == rdmacm_h.RDMA_CM_EVENT_ROUTE_ERROR() || type == rdmacm_h.RDMA_CM_EVENT_MULTICAST_ERROR()) {
            return new ConnectionException.NoRoute(verb, errno, peer);
        } else if (type == rdmacm_h.RDMA_CM_EVENT_UNREACHABLE()) {
            // A datagram peer's host answers with a positive status if nothing listens.
            return status > 0
                    ? new ConnectionException.Rejected(
                            verb, ConnectionException.Rejected.INVALID_SERVICE, privateData, peer)
                    : new ConnectionException.Unreachable(verb, errno, peer);
        } else if (type == rdmacm_h.RDMA_CM_EVENT_REJECTED()) {
            return new ConnectionException.Rejected(verb, status, privateData, peer);
        } else if (type == rdmacm_h.RDMA_CM_EVENT_DEVICE_REMOVAL()) {
            return new ConnectionException.DeviceRemoved(verb);
        }
        return new ConnectionException.Aborted(verb, errno, peer);
    }
}
