package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbs4j.CompletionQueue;
import io.verbs4j.Ece;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.QpState;
import io.verbs4j.RcQueuePair;
import io.verbs4j.cm.rdmacm.ibv_ece;
import io.verbs4j.cm.rdmacm.rdma_conn_param;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.runtime.CmBridge;
import io.verbs4j.internal.runtime.Deadline;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * One end of a reliable connection, and the owner of its queue pair. It ends when either side disconnects, either queue
 * pair fails, or the peer's process ends. The queue pair then {@linkplain RcQueuePair#moveToError() stops}, so outstanding
 * receives are flushed and threads that wait for them wake. A peer whose host or link dies sends no notice: then only a
 * request that fails, or a timeout, tells. Thread-safe. In C this is {@code rdma_cm_id}.
 */
public abstract sealed class Connection implements AutoCloseable permits OutgoingConnection, IncomingConnection {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(1);

    final CmId id;

    private final ConnectionManager manager;
    private final CmId.Binding binding;
    private final Resources resources;
    private final ConnectionEnd end;
    private final AtomicBoolean answered = new AtomicBoolean();
    private volatile boolean established;
    private volatile byte[] peerData = {};

    Connection(ConnectionManager manager, CmId id) {
        this.manager = manager;
        this.id = id;
        binding = id.binding().orElseThrow();
        resources = new Resources(manager.port(binding), this::advanceToInit);
        end = new ConnectionEnd(id, resources);
    }

    /** {@return the port that leads to the peer} Its device belongs to the manager, and is shared by its connections. */
    public Port port() {
        return resources.port;
    }

    /** {@return this end's address} In C this is {@code rdma_get_local_addr}. */
    public InetSocketAddress localAddress() {
        return binding.local();
    }

    /** {@return the peer's address} In C this is {@code rdma_get_peer_addr}. */
    public InetSocketAddress peerAddress() {
        return binding.peer();
    }

    /**
     * {@return what the peer sent with its request or its acceptance} It is padded with zeros, so a format of varying
     * length must carry its own. In C this is {@code rdma_conn_param.private_data}.
     */
    public byte[] privateData() {
        return peerData.clone();
    }

    /**
     * Creates the queue pair, with a protection domain that only this connection uses and that closes with it. Unless the
     * options name a completion queue, it also gets one of its own, which sleeps. Receives can be posted at once. In C this
     * is {@code rdma_create_qp}.
     *
     * <p>rdma_cm chooses the MTU, the GID and the partition for both ends. Options that ask for others are refused with
     * {@link IllegalArgumentException}, the first two when the connection is made.
     *
     * @param changes changes the default options
     * @return the queue pair
     * @throws IllegalStateException if the connection has one
     */
    public RcQueuePair createQueuePair(UnaryOperator<QpOptions> changes) {
        return resources.createOwn(changes.apply(QpOptions.on(port())));
    }

    /**
     * Creates the queue pair from the caller's resources, so that connections can share memory and queues. Only the
     * queue pair closes with the connection. In C this is {@code rdma_create_qp}.
     *
     * @param domain a domain of {@link #port()}'s device, or of another {@code Device} object of the same name
     * @param options on that device and that port's number, with a completion queue
     * @return the queue pair
     * @throws IllegalStateException if the connection has one
     */
    public RcQueuePair createQueuePair(ProtectionDomain domain, QpOptions options) {
        return resources.createFrom(domain, options);
    }

    /** {@return the queue pair; the default one is created if there is none yet} */
    public RcQueuePair queuePair() {
        return resources.queuePair();
    }

    /** {@return the domain of {@link #queuePair()}, which the connection's memory must come from} */
    public ProtectionDomain domain() {
        return queuePair().domain();
    }

    /** {@return where the requests of {@link #queuePair()} complete; by default its receives too} */
    public CompletionQueue completions() {
        return queuePair().completions();
    }

    /** {@return whether the connection was made, and has not been seen to end} */
    public boolean isConnected() {
        return established && !end.hasBegun();
    }

    /** {@return how the connection has ended; empty before {@link #awaitDisconnect} would return true, or if it never began} */
    public Optional<Disconnection> disconnection() {
        return end.now();
    }

    /**
     * Runs an action once, on a virtual thread of its own, when the connection has ended and its queue pair has stopped. It
     * runs at once if that has happened, and never if the connection is never made. A request's failure is noticed when its
     * completion is polled.
     *
     * @param action what to do; it may close the connection
     */
    public void onDisconnect(Consumer<Disconnection> action) {
        end.then(Objects.requireNonNull(action, "action"));
    }

    /**
     * Waits for the connection to end, from either side. In C this is {@code RDMA_CM_EVENT_DISCONNECTED}.
     *
     * @param timeout how long to wait
     * @return whether it has ended
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public boolean awaitDisconnect(Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        if (!id.await(deadline, () -> end.hasBegun() || id.hasEnded())) {
            return false;
        }
        resources.stop();
        if (established) {
            end.await(Deadline.after(TIME_TO_STOP));
        }
        return true;
    }

    /**
     * Ends the connection, but keeps its memory and its flushed completions readable. Does nothing if it never began.
     * In C this is {@code rdma_disconnect}.
     *
     * @param timeout how long to wait for the peer to confirm
     * @return whether the peer did, or had left already
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public boolean disconnect(Duration timeout) throws InterruptedException {
        if (!established) {
            return true;
        }
        resources.stop();
        id.disconnect();
        return id.await(Deadline.after(timeout), id::hasEnded) && awaitDisconnect(Duration.ZERO);
    }

    /**
     * Closes the connection without losing a completion, as {@link RcQueuePair#flushAndClose} does. Use it on a completion
     * queue that outlives the connection.
     *
     * @param timeout how long to wait for the device; the connection is closed either way
     * @return false if completions may be missing
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public boolean flushAndClose(Duration timeout) throws InterruptedException {
        try {
            RcQueuePair queuePair = resources.existingQueuePair();
            return queuePair == null || queuePair.flushAndClose(timeout);
        } finally {
            close();
        }
    }

    /**
     * Disconnects, or rejects a request that was not answered, without waiting; then closes what it created. In C this
     * is {@code rdma_destroy_id}.
     */
    @Override
    public void close() {
        if (answered.compareAndSet(false, true) && this instanceof IncomingConnection) {
            id.refuse();
        }
        id.close();
        resources.close();
        manager.forget(this);
    }

    /** Admits one connect, accept or reject. */
    final void beginHandshake(byte[] privateData, int most) {
        if (privateData.length > most) {
            throw new IllegalArgumentException("This step carries at most " + most + " bytes of private data, not "
                    + privateData.length + ": send the rest over the connection.");
        }
        if (!answered.compareAndSet(false, true)) {
            throw new IllegalStateException(
                    "This connection was connected, accepted, rejected or closed before. Make a new one.");
        }
    }

    final void notePeerData(CmEvent event) {
        peerData = event.privateData;
    }

    private void advanceToInit(RcQueuePair queuePair) {
        advance(queuePair, QpState.INIT);
    }

    /** The server calls this with the client's offer, and the client with what the server has made of it. */
    final void advanceToReady(RcQueuePair queuePair) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ece = ibv_ece.allocate(arena);
            if (!id.call(CmFunction.GET_REMOTE_ECE, ece.address()).failed() && ibv_ece.vendor_id(ece) != 0) {
                queuePair.acceptEce(new Ece(ibv_ece.vendor_id(ece), ibv_ece.options(ece)));
            }
        }
        advance(queuePair, QpState.READY_TO_RECEIVE);
        advance(queuePair, QpState.READY_TO_SEND);
    }

    private void advance(RcQueuePair queuePair, QpState to) {
        Core.BRIDGE.advance(queuePair, to, attributes -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment mask = arena.allocate(JAVA_INT);
                step(CmFunction.INIT_QP_ATTRIBUTES, attributes, mask.address());
                return mask.get(JAVA_INT, 0);
            }
        });
    }

    /** Sends a request or an acceptance, offering no more reads than the limits given. */
    final void offer(CmFunction function, RcQueuePair queuePair, byte[] privateData, int incoming, int outgoing) {
        CmBridge.Terms terms = Core.BRIDGE.terms(queuePair);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment offer = rdma_conn_param.allocate(arena);
            rdma_conn_param.private_data(offer, arena.allocateFrom(JAVA_BYTE, privateData));
            rdma_conn_param.private_data_len(offer, (byte) privateData.length);
            rdma_conn_param.responder_resources(offer, (byte) Math.min(incoming, terms.incomingReads()));
            rdma_conn_param.initiator_depth(offer, (byte) Math.min(outgoing, terms.outgoingReads()));
            rdma_conn_param.flow_control(offer, (byte) 1);
            rdma_conn_param.retry_count(offer, (byte) terms.retryCount());
            rdma_conn_param.rnr_retry_count(offer, (byte) terms.receiverRetryCount());
            rdma_conn_param.srq(offer, (byte) (terms.shared() ? 1 : 0));
            rdma_conn_param.qp_num(offer, queuePair.number());
            queuePair.ece().ifPresent(own -> {
                MemorySegment ece = ibv_ece.allocate(arena);
                ibv_ece.vendor_id(ece, own.vendorId());
                ibv_ece.options(ece, own.options());
                id.call(CmFunction.SET_LOCAL_ECE, ece.address()); // an old librdmacm connects without
            });
            step(function, offer.address());
        }
    }

    /** A step fails at once if the peer has withdrawn. That event is still on its way to a client; a server gets none. */
    final void step(CmFunction function, long... arguments) {
        NativeResult result = id.call(function, arguments);
        if (result.failed()) {
            String peer = SocketAddresses.text(peerAddress());
            throw this instanceof IncomingConnection && result.errno() == Errno.EINVAL
                    ? new ConnectionException.Aborted(result.function(), peer)
                    : new ConnectionException.Aborted(result.function(), result.errno(), peer);
        }
    }

    final void finishHandshake() {
        established = true;
        end.watch(queuePair());
    }

    /**
     * {@return the address of its {@code rdma_cm_id}, for a function that this library lacks} <b>Using it after the close, or
     * to destroy the identifier, crashes the JVM.</b> The identifier has no queue pair, and a device context of its own.
     */
    public long unsafeHandle() {
        return id.whileOpen(() -> id.handle);
    }

    @Override
    public String toString() {
        return "connection from " + SocketAddresses.text(localAddress()) + " to " + SocketAddresses.text(peerAddress())
                + (isConnected() ? "" : " (not connected)");
    }
}
