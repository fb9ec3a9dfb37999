package io.verbs4j;

import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.RawMemory;
import io.verbs4j.internal.WorkRequests;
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
 * One end of a reliable connection. Give the peer {@link #localAddress()}, {@link #connect} to the peer's, and post,
 * singly or through a {@link SendBatch}. Thread-safe; posts from several threads take turns.
 */
public final class RcQueuePair implements AutoCloseable {
    final SendQueue sends;

    private final ProtectionDomain domain;
    private final long handle;
    private final CompletionQueue completions;
    private final int sendDepth;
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
        int maxInline;
        int maxMessageSize = (int) Math.min(port.maxMessageSize(), Integer.MAX_VALUE);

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
        sends = new SendQueue(
                domain, handle, new ReadLedger(localAddress.number()), maxInline, maxMessageSize, this::cannotPost);
        completions.attach(sends.reads);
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
        return sends.maxInline;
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
            sends.open();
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
     * Posts one RDMA write, without allocating. Unless it is inline, leave the local bytes alone until it completes.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of this queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the destination
     * @param remoteOffset where the bytes go in it
     * @param flags whether it is signaled or inline
     * @return false, with nothing posted, if the queue is full: poll for completions and try again
     * @throws IndexOutOfBoundsException if either range is outside its region
     * @throws IllegalStateException if this queue pair is not connected, or it or the region is closed
     */
    public boolean write(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            SendFlags flags) {
        return sends.postOne(WorkRequests.WRITE, id, local, localOffset, length, remote, remoteOffset, flags.bits);
    }

    /**
     * Posts one RDMA read, without allocating. The local bytes are valid once it, or a later request, completes.
     *
     * @param id any number; the completion returns it
     * @param local the destination, a region of this queue pair's protection domain
     * @param localOffset where the bytes go in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the source
     * @param remoteOffset where the bytes start in it
     * @param flags whether it is signaled
     * @return false, with nothing posted, if the queue is full: poll for completions and try again
     * @throws IndexOutOfBoundsException if either range is outside its region
     * @throws IllegalStateException if this queue pair is not connected, or it or the region is closed
     */
    public boolean read(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            SendFlags flags) {
        return sends.postOne(WorkRequests.READ, id, local, localOffset, length, remote, remoteOffset, flags.bits);
    }

    /**
     * Creates a reusable list of requests for this queue pair. It needs no closing.
     *
     * @param capacity how many requests it holds, from 1 to {@link #sendDepth()}
     * @return the empty batch
     */
    public SendBatch newSendBatch(int capacity) {
        Arguments.inRange("A batch's capacity", capacity, 1, sendDepth);
        return lifetime.get(() -> new SendBatch(sends, capacity));
    }

    /** Destroys the queue pair. Outstanding requests are abandoned, and may never complete. */
    @Override
    public void close() {
        lifetime.close();
    }

    /** Says why the gate is shut. */
    private IllegalStateException cannotPost() {
        return lifetime.get(() -> new IllegalStateException(
                "The queue pair is in " + state + ": call connect with the peer's address before posting."));
    }

    private void destroy() {
        sends.shut();
        Outcome outcome = NativeFunction.DESTROY_QP.call(handle);
        if (outcome.failed()) {
            if (state == QpState.READY_TO_SEND) {
                sends.open();
            }
            throw Failures.of(outcome, Failures.SEE_KERNEL_LOG);
        }
        // Detaching waits for a poll in progress, the last thing that could copy data for this queue pair.
        completions.detach(sends.reads);
        sends.reads.end();
        domain.forget(this);
    }
}
