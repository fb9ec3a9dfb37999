package io.verbs4j.transport;

import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.ControlSocket;
import io.verbs4j.transport.internal.wire.FlowControl;
import io.verbs4j.transport.internal.wire.Goodbye;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The state of one endpoint, from the first frame to the handler's last call. Its monitor is the lock of all its parts, and is
 * never held while a user's code runs. Messages take the first rail that works, and transfers take all of them.
 */
final class Connection {
    private static final int MAX_PENDING_REQUESTS = 1024;
    private static final int HEARTBEATS_PER_TIMEOUT = 5;

    final Transport transport;
    final ControlSocket control;
    final InetSocketAddress peerAddress;
    final Endpoint endpoint = new Endpoint(this);
    final Callbacks callbacks;
    final Statistics counts = new Statistics();
    final Bindings bindings = new Bindings();
    final Transfers transfers = new Transfers();

    /** It completes once no rail touches any memory, with the cause of the end. */
    final CompletableFuture<TransportException> closed = new CompletableFuture<>();

    private final Handler handler;
    private final FlowControl flow = new FlowControl();
    private final MessageSender sender = new MessageSender(this, flow);

    private final Rails rails = new Rails();
    private final Deadlines deadlines;

    private @Nullable MessageReceiver receiver;
    private @Nullable InetSocketAddress localAddress;
    private long id;
    private int peerMaxMessageSize;
    private long heartbeatNanos;

    private int pendingRequests;

    /** How many bytes the peer had written when it said that it is done; -1 before that. */
    private long peersLastPosition = -1;

    /** How many of our bytes it had consumed by then. */
    private long peerConsumed;

    private boolean open;
    private boolean shuttingDown;
    private boolean flushed;
    private boolean railsClosed;
    private @Nullable TransportException cause;

    Connection(
            Transport transport,
            Socket socket,
            InetSocketAddress peerAddress,
            Handler handler,
            Duration connectTimeout) {
        this.transport = transport;
        this.peerAddress = peerAddress;
        this.handler = handler;

        control = new ControlSocket(socket);
        callbacks = new Callbacks(transport.workers);
        deadlines = new Deadlines(this, connectTimeout);
    }

    String peer() {
        return peerAddress.getHostString() + " port " + peerAddress.getPort();
    }

    long id() {
        return id;
    }

    int railCount() {
        return rails.confirmed.size();
    }

    int peerMaxMessageSize() {
        return peerMaxMessageSize;
    }

    InetSocketAddress localAddress() {
        return Objects.requireNonNull(localAddress);
    }

    MessageReceiver receiver() {
        return Objects.requireNonNull(receiver);
    }

    synchronized List<String> railNames() {
        return rails.workingNames();
    }

    synchronized Statistics statistics() {
        return new Statistics().add(counts);
    }

    boolean hasEnded() {
        return cause != null;
    }

    @Nullable
    TransportException causeOnceClosed() {
        return railsClosed ? cause : null;
    }

    /** Takes what the peer's first frame says, and the memory for its messages. */
    void greet(long connectionId, Hello peer) {
        MessageReceiver created = new MessageReceiver(this, flow, handler);
        synchronized (this) {
            if (cause != null) {
                transport.slots.giveBack(created.ring.slot);
                throw cause;
            }
            receiver = created;
            id = connectionId;
            peerMaxMessageSize = peer.maxMessageSize();
            heartbeatNanos = TimeUnit.MILLISECONDS.toNanos(Math.min(
                            peer.timeoutMillis(),
                            transport.options.peerTimeout().toMillis()))
                    / HEARTBEATS_PER_TIMEOUT;
            localAddress = (InetSocketAddress) control.socket().getLocalSocketAddress();
        }
    }

    /** Creates a link that may become a rail. */
    Rail newCandidate(Nic nic) {
        Rail candidate = new Rail(this, nic);
        synchronized (this) {
            if (cause == null) {
                rails.candidates.add(candidate);
                return candidate;
            }
        }
        candidate.link.close();
        throw cause;
    }

    synchronized void confirm(Rail candidate, RemoteRegion peerRing) {
        rails.confirm(candidate, peerRing);
    }

    synchronized void open() {
        if (cause != null) {
            throw cause;
        }
        open = true;
        deadlines.onHeard();
        receiver().schedule();
        chooseMessageRail();
        pump();
    }

    void requireSendable(long length) {
        if (length > peerMaxMessageSize) {
            throw new IllegalArgumentException("The peer takes messages of up to " + peerMaxMessageSize + " bytes, not "
                    + length + ". Use a read or a write, or raise maxMessageSize in its options.");
        }
    }

    synchronized void send(OutgoingMessage message) {
        TransportException refusal = begin(message.request);
        if (refusal == null) {
            sender.add(message);
            pump();
        } else {
            sender.finish(message, refusal);
        }
    }

    synchronized void transfer(Transfer transfer) {
        for (int index = 0; index < rails.confirmed.size(); index++) {
            if (transfer.lacks(rails.confirmed.get(index))) {
                lose(rails.confirmed.get(index), "The peer has lost it.");
            }
        }
        TransportException refusal = transfer.request == null ? cause : begin(transfer.request);
        if (refusal == null) {
            transfers.add(transfer);
            pump();
        } else {
            transfer.finish(refusal);
        }
    }

    /** Counts a request as pending, and returns why it has to fail at once, if it does. */
    private @Nullable TransportException begin(Request request) {
        request.begin();
        if (++pendingRequests > MAX_PENDING_REQUESTS && cause == null) {
            return new TransportException(
                    TransportException.Reason.QUEUE_FULL,
                    MAX_PENDING_REQUESTS + " requests to " + peer() + " are pending. Wait for some of them first.");
        }
        return refusal();
    }

    private @Nullable TransportException refusal() {
        return cause == null && shuttingDown
                ? new TransportException(TransportException.Reason.CLOSED, "The endpoint is shutting down.")
                : cause;
    }

    void finish(Request request, @Nullable TransportException failure, long sent, long received) {
        pendingRequests--;
        if (failure == null) {
            counts.requests++;
            counts.bytesSent += sent;
            counts.bytesReceived += received;
        } else {
            counts.failures++;
        }
        request.end(failure);
    }

    synchronized CompletableFuture<Grant> grant(Binding binding) {
        TransportException refusal = refusal();
        if (refusal != null) {
            binding.finish();
            return CompletableFuture.failedFuture(refusal);
        }
        CompletableFuture<Grant> future = new CompletableFuture<>();
        binding.onBound = () -> {
            TransportException failure = cause;
            Grant grant = new Grant(this, binding);
            callbacks.execute(() -> {
                if (failure != null) {
                    future.completeExceptionally(failure);
                } else if (!future.complete(grant)) {
                    revoke(binding, new Request(this)); // The future was cancelled, so nobody else could.
                }
            });
        };
        bindings.bind(binding);
        pump();
        return future;
    }

    synchronized void revoke(Binding binding, Request request) {
        request.begin();
        bindings.revoke(binding, () -> request.end(null));
        pump();
    }

    synchronized void setPaused(boolean paused) {
        receiver().setPaused(paused);
        if (!paused) {
            receiver().schedule();
        }
    }

    /** Posts whatever can go now. The caller holds the lock, and calls this after any change. */
    void pump() {
        if (!open || cause != null) {
            return;
        }
        sender.advance();
        if (cause != null) {
            return;
        }
        if (!bindings.holdsRails(rails.confirmed)) {
            sender.post(rails.forMessages());
        }
        bindings.post(rails.confirmed);
        if (!bindings.holdsRails(rails.confirmed)) {
            transfers.post(rails.confirmed);
        }
        if (peersLastPosition >= 0 && flow.received() >= peersLastPosition) {
            end(TransportException.Reason.PEER_CLOSED, "The peer at " + peer() + " closed the connection.", null);
        } else if (shuttingDown && pendingRequests == 0 && sender.isFlushed()) {
            flushed = true;
            end(TransportException.Reason.CLOSED, "The endpoint is closed.", null);
        }
    }

    void onNotified(Rail rail, int immediate) {
        // The peer leaves rails in their order, so those before this one have failed there.
        for (int index = 0; index < rail.index; index++) {
            lose(rails.confirmed.get(index), "The peer has left it.");
        }
        long before = flow.received();
        if (rail.index < 0 || !flow.receive(immediate)) {
            end(
                    TransportException.Reason.PROTOCOL_ERROR,
                    "The peer at " + peer() + " broke the rules of flow control.",
                    null);
            return;
        }
        rail.link.receive(receiver().ring.slot.memory());
        deadlines.onHeard();
        if (open && flow.received() > before) {
            receiver().schedule();
        }
        pump();
    }

    /** Gives a rail up, and moves its work to the others once it has closed. The caller holds the lock. */
    void lose(Rail rail, String why) {
        if (!rail.works()) {
            return;
        }
        rail.failure = why;
        Thread.startVirtualThread(() -> {
            rail.close();
            synchronized (this) {
                rails.candidates.remove(rail);
            }
        });
        if (rail.index >= 0) {
            counts.railsLost++;
            chooseMessageRail();
            pump();
        }
    }

    private void chooseMessageRail() {
        while (!rails.forMessages().works()) {
            if (!rails.moveMessages()) {
                Rail last = rails.forMessages();
                end(
                        TransportException.Reason.CONNECTION_LOST,
                        "No rail leads to " + peer() + " any more. On " + last.name + ": " + last.failure,
                        null);
                return;
            }
            flow.changeRail();
        }
    }

    /** The watchdog calls this ten times a second. */
    synchronized void tick() {
        if (cause != null) {
            return;
        }

        if (!open) {
            deadlines.checkConnecting();
            return;
        }
        deadlines.checkOpen(sender.oldest(), transfers.oldest());
        if (cause == null) {
            sender.tick(heartbeatNanos);
            pump();
        }
    }

    synchronized void setRequestTimeout(long nanos) {
        deadlines.setRequestTimeout(nanos);
    }

    /** The peer has shut down in order. Its last notification may still be in our completion queue. */
    synchronized void onPeerDone(Goodbye goodbye) {
        peersLastPosition = goodbye.lastPosition();
        peerConsumed = goodbye.consumed();
        pump();
    }

    synchronized void cut() {
        control.close();
        end(
                TransportException.Reason.CONNECTION_LOST,
                "The connection to " + peer() + " was cut by injectDisconnect.",
                null);
    }

    synchronized CompletableFuture<Void> shutdown() {
        shuttingDown = true;
        if (!open) {
            abort();
        } else if (cause != null) {
            receiver().discard();
            receiver().schedule();
        }
        pump();
        return closed.thenAccept(ending -> {
            if (!flushed) {
                throw ending;
            }
        });
    }

    synchronized void abort() {
        end(TransportException.Reason.CLOSED, "The endpoint was closed before all its requests had ended.", null);
    }

    /** Shuts the connections down, aborts those that take longer than the timeout, and waits until their rails are closed. */
    static void closeAll(List<Connection> connections, Duration timeout) {
        Poller.leaveIfCurrent();
        CompletableFuture<?>[] shutdowns =
                connections.stream().map(Connection::shutdown).toArray(CompletableFuture<?>[]::new);
        CompletableFuture.allOf(shutdowns)
                .orTimeout(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS)
                .exceptionally(timedOutOrLost -> null)
                .join();
        connections.forEach(Connection::abort);
        connections.forEach(connection -> connection.closed.join());
    }

    /** Ends the connection, unless it has ended. The caller holds the lock. */
    void end(TransportException.Reason reason, String message, @Nullable Throwable origin) {
        if (cause != null) {
            return;
        }
        TransportException ending = new TransportException(reason, message, origin);
        cause = ending;
        // The messages that came before a peer left are still delivered.
        boolean peerLeft =
                reason == TransportException.Reason.PEER_CLOSED || reason == TransportException.Reason.CONNECTION_LOST;
        if (receiver != null && (shuttingDown || !peerLeft)) {
            receiver.discard();
        }
        flushed |= reason == TransportException.Reason.PEER_CLOSED
                && pendingRequests == 0
                && peerConsumed == flow.written();
        List<Rail> all = rails.failAll(message);
        Goodbye goodbye = open ? new Goodbye(flushed ? flow.written() : -1, flow.consumed(), publicText(ending)) : null;
        Thread.startVirtualThread(() -> tearDown(all, goodbye, ending));
    }

    /** A handler's exception may say what the peer must not know. */
    private static String publicText(TransportException ending) {
        return ending.reason() == TransportException.Reason.HANDLER_FAILED
                ? "Its handler threw an exception."
                : String.valueOf(ending.getMessage());
    }

    private void tearDown(List<Rail> all, @Nullable Goodbye goodbye, TransportException ending) {
        try (control) {
            if (goodbye != null) {
                control.send(goodbye.toFrame());
            }
        } catch (IOException peerHasLeft) {
            // There is nobody to tell.
        }
        all.forEach(Rail::close);
        boolean wasOpen;
        synchronized (this) {
            bindings.finishAll();
            transfers.failAll(ending);
            sender.failAll(ending, peerConsumed);
            railsClosed = true;
            wasOpen = open;
            if (wasOpen) {
                receiver().schedule();
            } else if (receiver != null) {
                transport.slots.giveBack(receiver.ring.slot);
            }
        }
        if (!wasOpen) {
            transport.forget(this);
        }
        closed.complete(ending);
    }
}
