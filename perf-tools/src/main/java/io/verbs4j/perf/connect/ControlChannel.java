package io.verbs4j.perf.connect;

import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;

/** The TCP connection that carries keys and results. Messages have no framing: both sides follow one schedule. */
public final class ControlChannel implements AutoCloseable {
    /** Long enough for a peer to pin many gigabytes. */
    public static final Duration STEP_TIMEOUT = Duration.ofMinutes(2);

    /** For waiting out the peer's run, whose length we cannot know. Keepalive still notices a dead host. */
    public static final Duration WHILE_PEER_LIVES = Duration.ofDays(36500);

    private static final int INBOX_BYTES = 1024;

    private final SocketChannel socket;
    private final Selector selector;
    private final SelectionKey key;
    private final boolean client;
    private final String peer;
    private final ByteBuffer inbox = ByteBuffer.allocate(INBOX_BYTES);
    private String ending = "";

    ControlChannel(SocketChannel socket, boolean client) throws IOException {
        this.socket = socket;
        this.client = client;
        peer = socket.socket().getInetAddress().getHostAddress();
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 10);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 5);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 4);
        socket.configureBlocking(false);
        selector = Selector.open();
        key = socket.register(selector, 0);
    }

    public boolean isClient() {
        return client;
    }

    public InetAddress localAddress() {
        return socket.socket().getLocalAddress();
    }

    public String peer() {
        return peer;
    }

    /** Trades messages of equal length. The client writes first. */
    public byte[] exchange(byte[] ours) {
        if (client) {
            send(ours);
        }
        byte[] theirs = receive(ours.length, STEP_TIMEOUT);
        if (!client) {
            send(ours);
        }
        return theirs;
    }

    /** Sends in one write, since the C tools take a short read as fatal. */
    public void send(byte[] message) {
        ByteBuffer bytes = ByteBuffer.wrap(message);
        long start = System.nanoTime();
        try {
            socket.write(bytes);
            while (bytes.hasRemaining()) {
                await(SelectionKey.OP_WRITE, start, STEP_TIMEOUT);
                socket.write(bytes);
            }
        } catch (IOException failure) {
            ending = lost(failure);
            throw departure();
        }
    }

    public byte[] receive(int length, Duration timeout) {
        byte[] message = peek(length, timeout);
        inbox.flip().position(length).compact();
        return message;
    }

    /** Waits for the next bytes, and leaves them to be received. */
    public byte[] peek(int length, Duration timeout) {
        long start = System.nanoTime();
        while (available() < length) {
            if (!ending.isEmpty()) {
                throw departure();
            }
            await(SelectionKey.OP_READ, start, timeout);
        }
        byte[] message = new byte[length];
        inbox.get(0, message);
        return message;
    }

    /** Returns how many bytes have arrived, without waiting. */
    public int available() {
        try {
            int count = ending.isEmpty() ? 1 : 0;
            while (count > 0) {
                count = socket.read(inbox);
            }
            if (count < 0) {
                ending = "closed the connection";
            }
        } catch (IOException failure) {
            ending = lost(failure);
        }
        return inbox.position();
    }

    public boolean peerHasLeft() {
        available();
        return !ending.isEmpty();
    }

    public PeerException departure() {
        return new PeerException("The peer at " + peer + " " + ending + " before the test ended. Its own output says"
                + " why, unless it was killed. " + PeerException.SAME_OPTIONS);
    }

    /** Says that we are done, and gives the peer a moment to say so too while our queue pairs still answer. */
    public void linger(Duration limit) {
        try {
            socket.shutdownOutput();
            peek(INBOX_BYTES, limit);
        } catch (IOException | PeerException expected) {
            // Leaving, by any route, or staying too long are all the same to us now.
        }
    }

    private void await(int readiness, long start, Duration timeout) {
        long remaining = timeout.toNanos() - (System.nanoTime() - start);
        if (remaining <= 0) {
            throw new PeerException("The peer at " + peer + " sent nothing for " + timeout.toSeconds()
                    + " s. Check that it is a perftest or verbs4j tool, and not frozen. " + PeerException.SAME_OPTIONS);
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new PeerException("Interrupted while waiting for the peer at " + peer + ".");
        }
        try {
            key.interestOps(readiness);
            selector.select(Math.ceilDiv(remaining, 1_000_000));
            selector.selectedKeys().clear();
        } catch (IOException failure) {
            ending = lost(failure);
        }
    }

    private static String lost(IOException failure) {
        return "was lost (" + failure.getMessage() + ")";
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
