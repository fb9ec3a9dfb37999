package io.verbs4j.tools.net;

import io.verbs4j.tools.support.ToolException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A server's TCP port. One virtual thread waits for the next connection, and one for each connection that has not yet
 * sent its version, so an idle connection delays no client. They report to the thread in {@link #meet}, which makes
 * every decision. While no thread is in {@code meet}, at most one more connection is accepted, and the rest wait in the
 * kernel's backlog.
 */
final class TcpListener implements Rendezvous {
    /** With more pending connections than this, the oldest is dropped. */
    private static final int MAX_PENDING = 64;
    /** Every rank of a fabric may connect to rank 0 at once. */
    private static final int BACKLOG = 4096;

    private sealed interface Event {}

    private record Accepted(ControlChannel channel) implements Event {}

    private record AcceptFailed(IOException cause) implements Event {}

    /** The connection has sent enough bytes for a version, has closed, or has run out of time. */
    private record WaitEnded(ControlChannel channel) implements Event {}

    private final ConnectionPlan connectionPlan;
    private final ServerSocketChannel socket;
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    /** The connections that have been accepted but neither returned nor dropped, oldest first. */
    private final Queue<ControlChannel> pending = new ConcurrentLinkedQueue<>();
    /** The thread of a dropped connection keeps its buffers until it has run, so accepting must not get far ahead of those threads. */
    private final Semaphore waiters = new Semaphore(MAX_PENDING + 8);
    /** The latest accept. It completes when its thread no longer uses the socket. */
    private volatile CompletableFuture<Void> acceptTask = CompletableFuture.completedFuture(null);
    /** Whether an accept has been started whose event has not been taken yet. */
    private boolean accepting;

    /** Starts to listen. It starts no thread, so that the port opens as early as possible. */
    TcpListener(ConnectionPlan connectionPlan) {
        this.connectionPlan = connectionPlan;
        InetSocketAddress address = new InetSocketAddress(Addresses.source(connectionPlan), connectionPlan.port());
        try {
            socket = ServerSocketChannel.open();
        } catch (IOException failure) {
            throw cannotAccept(failure);
        }
        try {
            socket.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address, BACKLOG);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            close();
            throw new ToolException(
                    "Cannot listen on TCP port " + connectionPlan.port() + ": " + failure.getMessage()
                            + ". Stop the program that has it, or pass another -p to both sides"
                            + (connectionPlan.source() == null
                                    ? "."
                                    : "; and check that " + connectionPlan.source() + " is an address of this host."),
                    failure);
        }
    }

    @Override
    public ControlChannel meet(Consumer<String> onDropped) {
        try {
            return nextClient(onDropped);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted while waiting for a client.", interrupted);
        }
    }

    private ControlChannel nextClient(Consumer<String> onDropped) throws InterruptedException {
        while (true) {
            switch (nextEvent()) {
                case AcceptFailed(IOException cause) -> throw cannotAccept(cause);
                case Accepted(ControlChannel channel) -> {
                    if (isClient(channel)) {
                        pending.remove(channel);
                        return channel;
                    }
                    awaitVersion(channel, onDropped);
                }
                case WaitEnded(ControlChannel channel) -> {
                    if (pending.contains(channel) && isClient(channel)) {
                        pending.remove(channel);
                        return channel;
                    }
                    drop(channel, onDropped);
                }
            }
        }
    }

    private Event nextEvent() throws InterruptedException {
        if (!accepting) {
            accepting = true;
            acceptTask = CompletableFuture.runAsync(
                    this::acceptOne, Thread.ofVirtual().name("verbs4j-accept")::start);
        }
        Event event = events.take();
        if (event instanceof Accepted || event instanceof AcceptFailed) {
            accepting = false;
        }
        return event;
    }

    private void acceptOne() {
        try {
            ControlChannel channel =
                    new ControlChannel(new TcpTransport(socket.accept()), false, connectionPlan.stepTimeout());
            pending.add(channel);
            events.add(new Accepted(channel));
        } catch (IOException failure) {
            events.add(new AcceptFailed(failure));
        }
    }

    /** Returns whether the connection has sent a version and is still open. It does not wait. */
    private static boolean isClient(ControlChannel channel) {
        return channel.available() >= VersionField.BYTES
                && !channel.peerHasLeft()
                && VersionField.isWellFormed(channel.peek(VersionField.BYTES, Duration.ZERO));
    }

    /** Starts a thread that waits for the version of a new connection, unless that has closed already. */
    private void awaitVersion(ControlChannel channel, Consumer<String> onDropped) throws InterruptedException {
        if (channel.peerHasLeft() || !waiters.tryAcquire(GREETING_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
            drop(channel, onDropped);
            return;
        }
        Thread.ofVirtual().name("verbs4j-await-version").start(() -> {
            try {
                channel.awaitBytes(VersionField.BYTES, GREETING_TIMEOUT);
            } finally {
                events.add(new WaitEnded(channel));
                waiters.release();
            }
        });
        if (pending.size() > MAX_PENDING) {
            drop(pending.element(), onDropped);
        }
    }

    /** Does nothing if the connection has been dropped already. */
    private void drop(ControlChannel channel, Consumer<String> onDropped) {
        if (pending.remove(channel)) {
            channel.close();
            onDropped.accept(Rendezvous.droppedWarning(channel.peer()));
        }
    }

    private static ToolException cannotAccept(IOException failure) {
        return new ToolException(
                "Cannot accept a client: " + failure.getMessage() + ". Check the limit on open files.", failure);
    }

    @Override
    public void stopListening() {
        close();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException ignored) {
            // The kernel releases the descriptor even when close(2) fails.
        }
        // The port is free only once the accepting thread has woken, and that thread may add one last connection.
        acceptTask.join();
        for (ControlChannel channel = pending.poll(); channel != null; channel = pending.poll()) {
            channel.close();
        }
    }
}
