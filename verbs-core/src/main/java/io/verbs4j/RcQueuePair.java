package io.verbs4j;

import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_qp;
import io.verbs4j.internal.ibverbs.ibv_qp_cap;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One end of a reliable connection. Give the peer {@link #localAddress()}, {@link #connect} to the peer's, and post
 * through a {@link SendBatch}. Thread-safe; posts from several threads take turns.
 */
public final class RcQueuePair implements AutoCloseable {
    final ProtectionDomain domain;
    final long handle;
    final Gate gate = new Gate();
    final ReadLedger reads;
    final int maxMessageSize;

    private final CompletionQueue completions;
    private final int sendDepth;
    private final int maxInline;
    private final QpAddress localAddress;
    private final RcTransitions transitions;
    private final Lifetime lifetime;
    private volatile QpState state = QpState.RESET;
    private @Nullable QpAddress peer;

    RcQueuePair(ProtectionDomain domain, QpOptions options) {
        this.domain = domain;
        completions = completionsOf(options, domain.device);
        PortAttributes port = options.port.attributes();
        GidEntry source = sourceGid(options, port);
        maxMessageSize = (int) Math.min(port.maxMessageSize(), Integer.MAX_VALUE);

        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = ibv_qp_init_attr.allocate(arena);
            handle = create(request, options);
            sendDepth = ibv_qp_cap.max_send_wr(ibv_qp_init_attr.cap(request));
            maxInline = ibv_qp_cap.max_inline_data(ibv_qp_init_attr.cap(request));
        }
        localAddress = new QpAddress(
                port.lid(),
                source == null ? Optional.empty() : Optional.of(source.gid()),
                RawMemory.getInt(handle + ibv_qp.qp_num$offset()),
                ThreadLocalRandom.current().nextInt(QpAddress.MAX_24_BITS + 1),
                options.mtu == null ? port.activeMtu() : options.mtu.min(port.activeMtu()),
                Math.min(options.outstandingReads, domain.device.attributes().maxIncomingReads()));
        transitions = new RcTransitions(handle, options, localAddress, source);
        reads = new ReadLedger(localAddress.number());
        completions.attach(reads);
        lifetime = new Lifetime(Lifetime.Kind.QUEUE_PAIR, domain.lifetime, this::destroy);
    }

    private static CompletionQueue completionsOf(QpOptions options, Device device) {
        CompletionQueue queue = options.completions;
        if (queue == null) {
            throw new IllegalArgumentException("A queue pair needs a completion queue: call QpOptions.completions.");
        }
        if (queue.device != device || options.port.device() != device) {
            throw new IllegalArgumentException(
                    "A queue pair's port, completion queue and protection domain must come from the same Device object.");
        }
        queue.lifetime.requireOpen();
        return queue;
    }

    private static @Nullable GidEntry sourceGid(QpOptions options, PortAttributes port) {
        if (options.gidIndex != QpOptions.UNSET) {
            return options.port.gid(options.gidIndex);
        }
        if (!port.requiresGid()) {
            return null;
        }
        return options.port
                .preferredGid()
                .orElseThrow(() -> new VerbsException(
                        "ibv_query_gid_ex",
                        0,
                        options.port + " has no GID. Bring its network interface up and give it an IP address; in a"
                                + " pod, attach one with macvlan, host-device or SR-IOV."));
    }

    private long create(MemorySegment request, QpOptions options) {
        MemorySegment queue = MemorySegment.ofAddress(completions.handle);
        ibv_qp_init_attr.send_cq(request, queue);
        ibv_qp_init_attr.recv_cq(request, queue);
        ibv_qp_init_attr.qp_type(request, ibverbs_h.IBV_QPT_RC());
        MemorySegment capacity = ibv_qp_init_attr.cap(request);
        ibv_qp_cap.max_send_wr(capacity, options.sendDepth);
        ibv_qp_cap.max_send_sge(capacity, 1);
        ibv_qp_cap.max_recv_wr(capacity, 1);
        ibv_qp_cap.max_recv_sge(capacity, 1);
        ibv_qp_cap.max_inline_data(capacity, options.maxInline);
        String queueOf = "a queue of " + options.sendDepth + " requests with " + options.maxInline + " inline bytes";
        return Failures.checkPinning(
                NativeFunction.CREATE_QP.call(domain.handle, request.address()),
                queueOf,
                "The device refused " + queueOf + ": ask for less of either.");
    }

    /** {@return what the peer needs to connect to this queue pair} */
    public QpAddress localAddress() {
        return localAddress;
    }

    /** {@return the last state that this object moved the queue pair to; failures show in completions, not here} */
    public QpState state() {
        return state;
    }

    /** {@return how many requests the device lets be outstanding: at least what was asked for} */
    public int sendDepth() {
        return sendDepth;
    }

    /** {@return the largest inline message that the device allows: at least what was asked for} */
    public int maxInline() {
        return maxInline;
    }

    /**
     * Takes the queue pair to {@link QpState#READY_TO_SEND}, from {@code RESET} or {@code INIT}. Post only once the
     * peer has connected too.
     *
     * @param peer the peer's {@link #localAddress()}
     */
    public void connect(QpAddress peer) {
        lifetime.run(() -> {
            if (state == QpState.RESET) {
                moveToInit();
            }
            moveToReadyToReceive(peer);
            moveToReadyToSend();
        });
    }

    /** Takes the first step of {@link #connect}, which binds the queue pair to its port. */
    public void moveToInit() {
        step(QpState.RESET, QpState.INIT, transitions::toInit);
    }

    /**
     * Takes the second step of {@link #connect}, after which the peer can read and write.
     *
     * @param peer the peer's {@link #localAddress()}
     */
    public void moveToReadyToReceive(QpAddress peer) {
        step(QpState.INIT, QpState.READY_TO_RECEIVE, () -> {
            transitions.toReadyToReceive(peer);
            this.peer = peer;
        });
    }

    /** Takes the last step of {@link #connect}, after which requests can be posted. */
    public void moveToReadyToSend() {
        step(QpState.READY_TO_RECEIVE, QpState.READY_TO_SEND, () -> {
            transitions.toReadyToSend(Objects.requireNonNull(peer));
            gate.open();
        });
    }

    private void step(QpState from, QpState to, Runnable transition) {
        lifetime.run(() -> {
            if (state != from) {
                throw new IllegalStateException(
                        "A queue pair enters " + to + " from " + from + ", but this one is in " + state + ".");
            }
            transition.run();
            state = to;
        });
    }

    /**
     * Creates a reusable list of requests for this queue pair. It needs no closing.
     *
     * @param capacity how many requests it holds, from 1 to {@link #sendDepth()}
     * @return the empty batch
     */
    public SendBatch newSendBatch(int capacity) {
        Arguments.inRange("A batch's capacity", capacity, 1, sendDepth);
        return lifetime.get(() -> new SendBatch(this, capacity));
    }

    /** Destroys the queue pair. Outstanding requests are abandoned, and may never complete. */
    @Override
    public void close() {
        lifetime.close();
    }

    /** Says why the gate is shut. */
    IllegalStateException cannotPost() {
        return lifetime.get(() -> new IllegalStateException(
                "The queue pair is in " + state + ": call connect with the peer's address before posting."));
    }

    private void destroy() {
        gate.shut();
        Outcome outcome = NativeFunction.DESTROY_QP.call(handle);
        if (outcome.failed()) {
            if (state == QpState.READY_TO_SEND) {
                gate.open();
            }
            throw Failures.of(outcome, Failures.SEE_KERNEL_LOG);
        }
        // Detaching waits for a poll in progress, the last thing that could copy data for this queue pair.
        completions.detach(reads);
        reads.end();
        domain.forget(this);
    }
}
