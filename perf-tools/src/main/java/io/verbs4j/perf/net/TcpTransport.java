package io.verbs4j.perf.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import jdk.net.ExtendedSocketOptions;

/** A control connection over TCP. Keepalive notices a dead host within 30 s. */
final class TcpTransport implements ControlTransport {
    private static final long FULL_BUFFER_PAUSE_NANOS = 1_000_000;

    private final SocketChannel socket;
    private final Selector selector;
    private final InetAddress local;
    private final InetAddress peer;

    /** Closes the socket if it fails. */
    TcpTransport(SocketChannel socket) throws IOException {
        this.socket = socket;
        local = socket.socket().getLocalAddress();
        peer = socket.socket().getInetAddress();
        try {
            socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 10);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 5);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 4);
            socket.configureBlocking(false);
            selector = Selector.open();
            socket.register(selector, SelectionKey.OP_READ);
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    @Override
    public InetAddress localAddress() {
        return local;
    }

    @Override
    public InetAddress peerAddress() {
        return peer;
    }

    @Override
    public void send(byte[] message, Duration timeout) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(message);
        long start = System.nanoTime();
        socket.write(bytes);
        while (bytes.hasRemaining()) {
            if (System.nanoTime() - start > timeout.toNanos()) {
                throw new IOException("it takes no more bytes");
            }
            LockSupport.parkNanos(FULL_BUFFER_PAUSE_NANOS);
            socket.write(bytes);
        }
    }

    @Override
    public boolean read(ByteBuffer into, long waitNanos) throws IOException {
        int count = socket.read(into);
        if (count == 0 && waitNanos > 0) {
            selector.select(Math.ceilDiv(waitNanos, 1_000_000));
            selector.selectedKeys().clear();
            count = socket.read(into);
        }
        return count >= 0;
    }

    @Override
    public void finishSending() throws IOException {
        socket.shutdownOutput();
    }

    @Override
    public void close() {
        try (socket) {
            selector.close();
        } catch (IOException harmless) {
            // The descriptors are released all the same.
        }
    }
}
