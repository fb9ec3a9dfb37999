package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.cm.rdmacm.rdma_event_channel;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.runtime.EpollRegistration;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * An {@code rdma_event_channel}. Events are copied and acknowledged as they come, under the lock that every call on the
 * channel's identifiers takes, so that destroying one never waits. No holder of that lock takes a verbs resource's.
 */
final class EventChannel {
    private final long handle;
    private final EpollRegistration registration;
    private final ReentrantLock lock = new ReentrantLock();
    private final Map<Long, CmId> ids = new HashMap<>();
    private boolean closed;

    EventChannel() {

        handle = CmFunction.check(
                CmFunction.CREATE_EVENT_CHANNEL.call(),
                "rdma_cm needs an RDMA device and /dev/infiniband/rdma_cm: run 'modprobe rdma_ucm' on the host, and"
                        + " give a container that node.");
        try {
            registration = new EpollRegistration(
                    RawMemory.getInt(handle + rdma_event_channel.fd$offset()),
                    () -> run(this::takeEvents),
                    result -> Core.BRIDGE.failure(result, "Check the limit on open files with 'ulimit -n'."));
        } catch (RuntimeException failure) {
            CmFunction.DESTROY_EVENT_CHANNEL.call(handle);
            throw failure;
        }
    }

    static IllegalStateException closedError() {
        return new IllegalStateException("The connection manager is closed.");
    }

    CmId createId(String peer, int portSpace) {
        return get(() -> {
            if (closed) {
                throw closedError();
            }
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment answer = arena.allocate(JAVA_LONG);
                CmFunction.check(
                        CmFunction.CREATE_ID.call(handle, answer.address(), 0, portSpace),
                        "Close some connections, or see the kernel log.");
                return adopt(answer.get(JAVA_LONG, 0), peer);
            }
        });
    }

    private CmId adopt(long id, String peer) {
        CmId adopted = new CmId(this, id, peer);
        ids.put(id, adopted);
        return adopted;
    }

    /** The caller holds the lock. */
    void forget(long id) {
        ids.remove(id);
    }

    private void takeEvents() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_LONG);
            while (!closed
                    && !CmFunction.GET_EVENT.call(handle, answer.address()).failed()) {
                long pointer = answer.get(JAVA_LONG, 0);
                CmEvent event;
                try {
                    event = new CmEvent(pointer);
                } finally {
                    CmFunction.ACK_EVENT.call(pointer);
                }
                dispatch(event);
            }
        }
    }

    private void dispatch(CmEvent event) {
        if (event.type == rdmacm_h.RDMA_CM_EVENT_CONNECT_REQUEST()) {
            CmId request = adopt(event.id, SocketAddresses.text(CmId.peerAddressOf(event.id)));
            request.deliver(event);
            CmId listener = ids.get(event.listener);
            if (listener == null || !listener.offer(request)) {
                request.refuse();
            }
            return;
        }
        CmId id = ids.get(event.id);
        if (id != null) {
            id.deliver(event);
        }
    }

    void close() {
        boolean first = get(() -> {
            boolean wasOpen = !closed;
            closed = true;
            List.copyOf(ids.values()).forEach(CmId::close);
            return wasOpen;
        });
        if (first) {
            registration.close();
            CmFunction.DESTROY_EVENT_CHANNEL.call(handle);
        }
    }

    <T> T get(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void run(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
