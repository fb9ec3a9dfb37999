package io.verbs4j.nio;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * How a client finds a server's RDMA port, and what the two say first on their stream. The client sends the port that it is bound
 * to, or 0, in two bytes. The server answers with one byte once its program can accept the connection, or else resets it.
 */
final class Handshake {
    /** Linux gives out no port from here on by itself, so these are nearly always free. */
    private static final int FIRST_PORT = 61_000;

    private static final int PORTS = 65_536 - FIRST_PORT;

    /** A program may trust a client on a lower port, so the server believes no such claim. */
    private static final int FIRST_UNPRIVILEGED = 1024;

    private Handshake() {}

    static InetSocketAddress rdmaPortOf(InetSocketAddress server) {
        return new InetSocketAddress(server.getAddress(), FIRST_PORT + server.getPort() % PORTS);
    }

    /** Several ports have the same RDMA port, so the greeting says which of them it serves. */
    static String greetingOf(InetSocketAddress server) {
        return "verbs-nio " + server.getPort();
    }

    static void ask(Stream stream, int boundPort, Duration timeout) throws IOException {
        stream.writeFully(ByteBuffer.allocate(Character.BYTES).putChar(0, (char) boundPort), timeout);
        try {
            stream.readFully(ByteBuffer.allocate(1), timeout);
        } catch (IOException refused) {
            throw new IOException(
                    "The server did not take the connection over RDMA. Its backlog may be full.", refused);
        }
    }

    /** Returns the client's address. */
    static InetSocketAddress hear(Stream stream, Duration timeout) throws IOException {
        ByteBuffer port = ByteBuffer.allocate(Character.BYTES);
        stream.readFully(port, timeout);
        InetSocketAddress peer = stream.bytes.peerAddress();
        return port.getChar(0) < FIRST_UNPRIVILEGED ? peer : new InetSocketAddress(peer.getAddress(), port.getChar(0));
    }

    static void answer(Stream stream, Duration timeout) throws IOException {
        stream.writeFully(ByteBuffer.allocate(1), timeout);
    }
}
