package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibv_async_event;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened to a device, a port or a queue, and that no request's completion reports. Immutable. In C
 * this is {@code ibv_async_event}.
 */
public final class DeviceEvent {
    /**
     * What happened. Later releases may name events that are {@link #OTHER} today. In C this is {@code ibv_event_type}.
     */
    public enum Type {
        /** The device has failed, or was removed: close it. In C this is {@code IBV_EVENT_DEVICE_FATAL}. */
        DEVICE_FAILED(ibverbs_h.IBV_EVENT_DEVICE_FATAL(), Source.DEVICE),
        /** The port can carry traffic. In C this is {@code IBV_EVENT_PORT_ACTIVE}. */
        PORT_ACTIVE(ibverbs_h.IBV_EVENT_PORT_ACTIVE(), Source.PORT),
        /** The port no longer can. In C this is {@code IBV_EVENT_PORT_ERR}. */
        PORT_DOWN(ibverbs_h.IBV_EVENT_PORT_ERR(), Source.PORT),
        /** The port has a new LID. In C this is {@code IBV_EVENT_LID_CHANGE}. */
        LID_CHANGED(ibverbs_h.IBV_EVENT_LID_CHANGE(), Source.PORT),
        /**
         * The port's GID table has changed, so an index may now mean another address. In C this is
         * {@code IBV_EVENT_GID_CHANGE}.
         */
        GID_TABLE_CHANGED(ibverbs_h.IBV_EVENT_GID_CHANGE(), Source.PORT),
        /** The port's partition keys have changed. In C this is {@code IBV_EVENT_PKEY_CHANGE}. */
        PARTITION_KEYS_CHANGED(ibverbs_h.IBV_EVENT_PKEY_CHANGE(), Source.PORT),
        /** The port has a new subnet manager. In C this is {@code IBV_EVENT_SM_CHANGE}. */
        SUBNET_MANAGER_CHANGED(ibverbs_h.IBV_EVENT_SM_CHANGE(), Source.PORT),
        /**
         * The subnet manager has lost what the port's clients registered with it. In C this is
         * {@code IBV_EVENT_CLIENT_REREGISTER}.
         */
        REREGISTRATION_REQUESTED(ibverbs_h.IBV_EVENT_CLIENT_REREGISTER(), Source.PORT),
        /** The completion queue has overflowed, and is unusable. In C this is {@code IBV_EVENT_CQ_ERR}. */
        COMPLETION_QUEUE_FAILED(ibverbs_h.IBV_EVENT_CQ_ERR(), Source.RESOURCE),
        /** The queue pair has failed without a request to blame. In C this is {@code IBV_EVENT_QP_FATAL}. */
        QUEUE_PAIR_FAILED(ibverbs_h.IBV_EVENT_QP_FATAL(), Source.RESOURCE),
        /** The queue pair has failed on an invalid request of its peer. In C this is {@code IBV_EVENT_QP_REQ_ERR}. */
        PEER_REQUEST_INVALID(ibverbs_h.IBV_EVENT_QP_REQ_ERR(), Source.RESOURCE),
        /**
         * The queue pair has failed on a request for which its peer lacked access. In C this is
         * {@code IBV_EVENT_QP_ACCESS_ERR}.
         */
        PEER_ACCESS_DENIED(ibverbs_h.IBV_EVENT_QP_ACCESS_ERR(), Source.RESOURCE),
        /** The queue pair got its first packet while only ready to receive. In C this is {@code IBV_EVENT_COMM_EST}. */
        FIRST_PACKET(ibverbs_h.IBV_EVENT_COMM_EST(), Source.RESOURCE),
        /**
         * The failed queue pair will take no more receives from its shared queue. In C this is
         * {@code IBV_EVENT_QP_LAST_WQE_REACHED}.
         */
        LAST_SHARED_RECEIVE(ibverbs_h.IBV_EVENT_QP_LAST_WQE_REACHED(), Source.RESOURCE),
        /**
         * The shared receive queue has fallen below {@linkplain SharedReceiveQueue#notifyBelow its limit}. In C this is
         * {@code IBV_EVENT_SRQ_LIMIT_REACHED}.
         */
        SHARED_QUEUE_LOW(ibverbs_h.IBV_EVENT_SRQ_LIMIT_REACHED(), Source.RESOURCE),
        /** The shared receive queue has failed. In C this is {@code IBV_EVENT_SRQ_ERR}. */
        SHARED_QUEUE_FAILED(ibverbs_h.IBV_EVENT_SRQ_ERR(), Source.RESOURCE),
        /** Anything else; {@link DeviceEvent#toString()} gives its number. */
        OTHER(-1, Source.DEVICE);

        private final int code;
        private final Source source;

        Type(int code, Source source) {
            this.code = code;
            this.source = source;
        }
    }

    /** What an event's element is. */
    private enum Source {
        DEVICE,
        PORT,
        RESOURCE
    }

    private final int code;
    private final Type type;
    private final int port;
    private final Optional<Object> resource;

    DeviceEvent(MemorySegment event, @Nullable Object source) {
        code = ibv_async_event.event_type(event);
        type = Arrays.stream(Type.values())
                .filter(each -> each.code == code)
                .findFirst()
                .orElse(Type.OTHER);
        MemorySegment element = ibv_async_event.element(event);
        port = type.source == Source.PORT ? ibv_async_event.element.port_num(element) : 0;
        resource = Optional.ofNullable(concernsResource() ? source : null);
    }

    /** Returns the handle of the resource that an {@code ibv_async_event} names, if it names one. */
    static long handleIn(MemorySegment event) {
        return ibv_async_event.element.qp(ibv_async_event.element(event)).address();
    }

    boolean concernsResource() {
        return type.source == Source.RESOURCE;
    }

    /** {@return what happened} In C this is {@code ibv_async_event.event_type}. */
    public Type type() {
        return type;
    }

    /**
     * {@return the number of the port that it happened to, if any} In C this is
     * {@code ibv_async_event.element.port_num}.
     */
    public OptionalInt portNumber() {
        return port == 0 ? OptionalInt.empty() : OptionalInt.of(port);
    }

    /** {@return the queue pair that it happened to, if any} In C this is {@code ibv_async_event.element.qp}. */
    public Optional<QueuePair> queuePair() {
        return resource(QueuePair.class);
    }

    /** {@return the completion queue that it happened to, if any} In C this is {@code ibv_async_event.element.cq}. */
    public Optional<CompletionQueue> completionQueue() {
        return resource(CompletionQueue.class);
    }

    /**
     * {@return the shared receive queue that it happened to, if any} In C this is {@code ibv_async_event.element.srq}.
     */
    public Optional<SharedReceiveQueue> sharedReceiveQueue() {
        return resource(SharedReceiveQueue.class);
    }

    private <T> Optional<T> resource(Class<T> kind) {
        return resource.filter(kind::isInstance).map(kind::cast);
    }

    @Override
    public String toString() {
        return type + " (event " + code + (port == 0 ? ")" : ", port " + port + ")");
    }
}
