package io.verbs4j.transport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Accepts connections at one address. */
public final class Listener implements AutoCloseable {
    private static final int BACKLOG = 1024;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

    private final Transport transport;
    private final ServerSocketChannel socket;
    private final InetSocketAddress address;
    private final Thread acceptor;

    Listener(Transport transport, InetSocketAddress wanted, Handler handler) throws IOException {
        this.transport = transport;
        socket = ServerSocketChannel.open();
        try {
            address = (InetSocketAddress) socket.bind(wanted, BACKLOG).getLocalAddress();
        } catch (IOException | RuntimeException failure) {
            socket.close();
            throw failure;
        }
        acceptor = Thread.ofVirtual().name("verbs4j-listener").start(() -> accept(handler));
    }

    private void accept(Handler handler) {
        while (socket.isOpen()) {
            try {
                transport.accept(socket.accept().socket(), handler);
            } catch (IOException closedOrOutOfDescriptors) {
                LockSupport.parkNanos(socket.isOpen() ? PAUSE_AFTER_FAILURE.toNanos() : 0);
            }
        }
    }

    /** {@return where it listens, with the port that was picked} */
    public InetSocketAddress address() {
        return address;
    }

    /** Accepts no more clients, and frees the port. The endpoints that it has accepted live on. */
    @Override
    public void close() {
        transport.forget(this);
        try {
            socket.close();
            // The kernel frees the port only when the thread has left its call.
            acceptor.join(Duration.ofSeconds(1));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public String toString() {
        return "listener at " + address;
    }
}
