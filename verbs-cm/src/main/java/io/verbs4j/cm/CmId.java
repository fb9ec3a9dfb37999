package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbs4j.cm.rdmacm.rdma_addr;
import io.verbs4j.cm.rdmacm.rdma_cm_id;
import io.verbs4j.cm.rdmacm.rdma_ib_addr;
import io.verbs4j.cm.rdmacm.rdma_route;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.Notifier;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id} and the events that it has had. Its state is guarded by its channel's lock. */
final class CmId {
    private static final long ADDRESSES = rdma_cm_id.route$offset() + rdma_route.addr$offset();
    /** More ints than an {@code ibv_qp_attr} is long. Its first is the state. */
    private static final int QP_ATTRIBUTE_INTS = 64;

    private static final int IBV_QPS_INIT = 1;

    /** Where an identifier is bound. */
    record Binding(String device, int port, int partitionKey, InetSocketAddress local, InetSocketAddress peer) {}

    private final EventChannel channel;
    final long handle;
    final String peer;
    private final Notifier notifier = new Notifier();
    private final Map<Integer, CmEvent> seen = new HashMap<>();
    private final Queue<CmId> requests = new ArrayDeque<>();
    private int backlog;
    private @Nullable CmEvent end;
    private @Nullable Runnable onEnd;
    private @Nullable Consumer<CmId> answer;
    private boolean closed;

    CmId(EventChannel channel, long handle, String peer) {
        this.channel = channel;
        this.handle = handle;
        this.peer = peer;
    }

    static InetSocketAddress peerAddressOf(long id) {
        return SocketAddresses.fromNative(id + ADDRESSES + rdma_addr.dst_addr$offset());
    }

    InetSocketAddress localAddress() {
        return whileOpen(() -> SocketAddresses.fromNative(handle + ADDRESSES + rdma_addr.src_addr$offset()));
    }

    /** For an identifier that is bound, has resolved its address, or is a request. Empty for a wildcard address. */
    Optional<Binding> binding() {
        return whileOpen(() -> {
            // The context is librdmacm's: we take only its name, and open the device ourselves.
            MemorySegment id = RawMemory.slice(handle, rdma_cm_id.sizeof());
            long context = rdma_cm_id.verbs(id).address();
            short key = rdma_ib_addr.pkey(rdma_addr.addr.ibaddr(rdma_addr.addr(rdma_route.addr(rdma_cm_id.route(id)))));
            return context == 0
                    ? Optional.empty()
                    : Optional.of(new Binding(
                            Core.BRIDGE.deviceName(context),
                            Byte.toUnsignedInt(rdma_cm_id.port_num(id)),
                            Short.toUnsignedInt(Short.reverseBytes(key)),
                            localAddress(),
                            peerAddressOf(handle)));
        });
    }

    NativeResult bind(InetSocketAddress address) {
        try (Arena arena = Arena.ofConfined()) {
            return call(
                    CmFunction.BIND_ADDRESS,
                    SocketAddresses.toNative(arena, address).address());
        }
    }

    /** Calls a function whose first argument is the identifier. A failure event, if there was one, is thrown. */
    NativeResult call(CmFunction function, long... rest) {
        long[] arguments = new long[rest.length + 1];
        arguments[0] = handle;
        System.arraycopy(rest, 0, arguments, 1, rest.length);
        return whileOpen(() -> {
            requireNotEnded(function.symbol.name);
            return function.call(arguments);
        });
    }

    void setTypeOfService(OptionalInt typeOfService) {
        if (typeOfService.isPresent()) {
            try (Arena arena = Arena.ofConfined()) {
                long value = arena.allocateFrom(JAVA_BYTE, (byte) typeOfService.getAsInt())
                        .address();
                CmFunction.check(
                        call(CmFunction.SET_OPTION, rdmacm_h.RDMA_OPTION_ID(), rdmacm_h.RDMA_OPTION_ID_TOS(), value, 1),
                        "The type of service could not be set: see the kernel log.");
            }
        }
    }

    /** Waits for the event that a call leads to. */
    CmEvent expect(int type, CmFunction step, Deadline deadline) throws InterruptedException {
        return notifier.await(
                        deadline,
                        () -> whileOpen(() -> {
                            CmEvent event = seen.get(type);
                            if (event == null) {
                                requireNotEnded(step.symbol.name);
                            }
                            return Optional.ofNullable(event);
                        }))
                .orElseThrow(() -> new ConnectionException.TimedOut(step.symbol.name, deadline.timeout(), peer));
    }

    CmEvent request() {
        return whileOpen(() -> Objects.requireNonNull(seen.get(rdmacm_h.RDMA_CM_EVENT_CONNECT_REQUEST())));
    }

    /** Runs on the events thread. */
    void deliver(CmEvent event) {
        if (end != null) {
            return;
        }
        seen.put(event.type, event);
        if (event.ends()) {
            end = event;
            if (event.type == rdmacm_h.RDMA_CM_EVENT_DISCONNECTED()) {
                CmFunction.DISCONNECT.call(handle); // answers the peer, which waits for that
            }
            announceEnd();
        }
        notifier.raise();
    }

    /** Runs the action, which must not block, when the identifier ends or is closed. It may run more than once. */
    void onEnd(Runnable action) {
        channel.run(() -> {
            onEnd = action;
            announceEnd();
        });
    }

    private void announceEnd() {
        if (hasEnded() && onEnd != null) {
            onEnd.run();
        }
    }

    /** Returns the event that ended it, or null. */
    @Nullable
    CmEvent end() {
        return channel.get(() -> Optional.ofNullable(end)).orElse(null);
    }

    boolean hasEnded() {
        return channel.get(() -> closed || end != null);
    }

    /** Looks at the condition after each event, and after {@link #disconnect}. */
    boolean await(Deadline deadline, BooleanSupplier condition) throws InterruptedException {
        return notifier.await(deadline, () -> condition.getAsBoolean() ? Optional.of(this) : Optional.empty())
                .isPresent();
    }

    void disconnect() {
        channel.run(() -> {
            if (!hasEnded()) {
                CmFunction.DISCONNECT.call(handle); // fails only if the connection is already on its way down
            }
        });
        notifier.raise();
    }

    NativeResult listen(int backlog) {
        return whileOpen(() -> {
            this.backlog = backlog;
            return call(CmFunction.LISTEN, backlog);
        });
    }

    /** Has the events thread give each request to the action, and then close it. */
    void answerRequestsWith(Consumer<CmId> action) {
        channel.run(() -> answer = action);
    }

    /** Queues a request at a listener, unless its backlog is full. Runs on the events thread. */
    boolean offer(CmId request) {
        if (answer != null) {
            answer.accept(request);
            request.close();
            return true;
        }
        if (requests.size() >= backlog) {
            requests.removeIf(CmId::closeIfAbandoned);
        }
        if (requests.size() >= backlog) {
            return false;
        }
        requests.add(request);
        notifier.raise();
        return true;
    }

    Optional<CmId> awaitRequest(Deadline deadline) throws InterruptedException {
        return notifier.await(
                deadline,
                () -> whileOpen(() -> {
                    requireNotEnded(CmFunction.LISTEN.symbol.name);
                    CmId request = requests.poll();
                    while (request != null && request.closeIfAbandoned()) {
                        request = requests.poll();
                    }
                    return Optional.ofNullable(request);
                }));
    }

    private boolean closeIfAbandoned() {
        boolean abandoned = hasEnded() || isWithdrawn();
        if (abandoned) {
            close();
        }
        return abandoned;
    }

    /**
     * The kernel reports no event on a request that is not yet accepted. But once its client has left, it refuses to
     * describe a queue pair for it.
     */
    private boolean isWithdrawn() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = arena.allocate(JAVA_INT, QP_ATTRIBUTE_INTS);
            attributes.set(JAVA_INT, 0, IBV_QPS_INIT);
            long mask = arena.allocate(JAVA_INT).address();
            NativeResult result = CmFunction.INIT_QP_ATTRIBUTES.call(handle, attributes.address(), mask);
            return result.failed() && result.errno() == Errno.EINVAL;
        }
    }

    /** Rejects a request that was not answered, and closes it. */
    void refuse() {
        channel.run(() -> {
            if (!hasEnded()) {
                CmFunction.REJECT.call(handle, 0, 0);
            }
            close();
        });
    }

    /** The kernel tells the peer, whatever state the connection is in. */
    void close() {
        channel.run(() -> {
            if (!closed) {
                closed = true;
                requests.forEach(CmId::refuse);
                requests.clear();
                channel.forget(handle);
                CmFunction.DESTROY_ID.call(handle);
                announceEnd();
                notifier.raise();
            }
        });
    }

    private void requireNotEnded(String verb) {
        if (end != null) {
            throw end.toFailure(verb, peer);
        }
    }

    <T> T whileOpen(Supplier<T> action) {
        return channel.get(() -> {
            if (closed) {
                throw new IllegalStateException(
                        "The connection or listener is closed, directly or by closing its manager.");
            }
            return action.get();
        });
    }
}
