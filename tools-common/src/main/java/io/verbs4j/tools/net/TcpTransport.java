package io.verbs4j.tools.net;

import io.verbs4j.tools.support.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * A control connection over a blocking TCP socket. TCP keepalive notices a dead host within 30 s.
 *
 * <p>The socket is a {@link SocketChannel}, because a platform thread that is blocked on a {@link java.net.Socket}
 * ignores interrupts. An interrupt closes the channel.
 */
final class TcpTransport implements ControlTransport {
    private static final Duration SEND_DEADLINE_CHECK_INTERVAL = Duration.ofSeconds(1);

    private final SocketChannel socket;
    private final InputStream input;
    private final InetAddress local;
    private final InetAddress peer;
    /** Keeps a poll, which leaves blocking mode for a moment, apart from a send. */
    private final ReentrantLock blockingMode = new ReentrantLock();
    /** The deadline of the send that is in progress, if there is one. */
    private volatile @Nullable Deadline sendDeadline;
    /** A server drops most strangers without a word, so the thread that watches deadlines starts with the first send. */
    private boolean hasSent;

    /** Takes over a connected socket, and closes it if it cannot be set up. */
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
            input = socket.socket().getInputStream();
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
        Deadline deadline = Deadline.after(timeout);
        ByteBuffer bytes = ByteBuffer.wrap(message);
        blockingMode.lock();
        try {
            if (!hasSent) {
                hasSent = true;
                Thread.ofVirtual().name("verbs4j-send-timeout").start(this::enforceSendDeadlines);
            }
            sendDeadline = deadline;
            while (bytes.hasRemaining()) {
                socket.write(bytes);
            }
        } catch (IOException failure) {
            throw deadline.hasPassed() ? new IOException(SEND_TIMED_OUT, failure) : failure;
        } finally {
            sendDeadline = null;
            blockingMode.unlock();
        }
    }

    /** Java has no timeout for a blocking write, so this ends an overdue one by shutting down the socket's output. */
    private void enforceSendDeadlines() {
        try {
            while (socket.isOpen()) {
                LockSupport.parkNanos(SEND_DEADLINE_CHECK_INTERVAL.toNanos());
                Deadline deadline = sendDeadline;
                if (deadline != null && deadline.hasPassed()) {
                    socket.shutdownOutput();
                }
            }
        } catch (IOException closed) {
            // Closing the socket has ended the write too.
        }
    }

    @Override
    public boolean read(ByteBuffer into, Duration timeout) throws IOException {
        try {
            return timeout.isZero() ? poll(into) : readBlocking(into, timeout);
        } catch (ClosedChannelException closed) {
            if (Thread.currentThread().isInterrupted()) {
                // The interrupt closed the socket, which must not be reported as the peer's doing.
                return true;
            }
            throw closed;
        }
    }

    /**
     * Reads without waiting or allocating, as the watchdog does during a timed run. This needs non-blocking mode, since
     * {@link InputStream#available} does not show the end of the stream and SO_TIMEOUT cannot be under a millisecond.
     */
    private boolean poll(ByteBuffer into) throws IOException {
        if (!blockingMode.tryLock()) {
            // Changing the mode would wait for the send, which may be blocked.
            return readBlocking(into, Duration.ofMillis(1));
        }
        try {
            socket.configureBlocking(false);
            try {
                return socket.read(into) >= 0;
            } finally {
                socket.configureBlocking(true);
            }
        } finally {
            blockingMode.unlock();
        }
    }

    private boolean readBlocking(ByteBuffer into, Duration timeout) throws IOException {
        // An SO_TIMEOUT of zero would mean no timeout at all.
        socket.socket().setSoTimeout(Math.clamp(timeout.toMillis(), 1, Integer.MAX_VALUE));
        try {
            int count = input.read(into.array(), into.arrayOffset() + into.position(), into.remaining());
            into.position(into.position() + Math.max(count, 0));
            return count >= 0;
        } catch (SocketTimeoutException nothingYet) {
            return true;
        }
    }

    @Override
    public void finishSending() throws IOException {
        socket.shutdownOutput();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException ignored) {
            // The kernel releases the descriptor even when close(2) fails.
        }
    }
}
