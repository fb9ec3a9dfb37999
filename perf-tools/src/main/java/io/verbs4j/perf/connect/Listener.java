package io.verbs4j.perf.connect;

import io.verbs4j.perf.plan.ToolException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.function.Consumer;

/** A server's TCP port. */
public final class Listener implements AutoCloseable {
    /** C clients sleep for a second before they speak. */
    private static final Duration GREETING_TIMEOUT = Duration.ofSeconds(10);

    private final ServerSocketChannel socket;

    private Listener(ServerSocketChannel socket) {
        this.socket = socket;
    }

    public static Listener bind(int port) {
        try {
            Listener listener = new Listener(ServerSocketChannel.open());
            try {
                listener.socket
                        .setOption(StandardSocketOptions.SO_REUSEADDR, true)
                        .bind(new InetSocketAddress(port));
            } catch (IOException failure) {
                listener.close();
                throw failure;
            }
            return listener;
        } catch (IOException failure) {
            throw new ToolException(
                    "Cannot listen on TCP port " + port + ": " + failure.getMessage()
                            + ". Stop the other server, or pass another -p to both sides.",
                    failure);
        }
    }

    /** Waits for a client that opens with a version, drops anything else, such as a health probe, then stops listening. */
    public ControlChannel accept(Consumer<String> onDropped) {
        while (true) {
            ControlChannel channel = acceptAny();
            try {
                Version.parse(channel.peek(Version.BYTES, GREETING_TIMEOUT));
                close();
                return channel;
            } catch (PeerException stranger) {
                channel.close();
                onDropped.accept("Dropped a connection from " + channel.peer() + " that did not open with a version of"
                        + " perftest's protocol; still listening.");
            }
        }
    }

    private ControlChannel acceptAny() {
        try {
            SocketChannel accepted = socket.accept();
            try {
                return new ControlChannel(accepted, false);
            } catch (IOException failure) {
                accepted.close();
                throw failure;
            }
        } catch (IOException failure) {
            throw new ToolException("Cannot accept a client: " + failure + ". Check the limit on open files.", failure);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException harmless) {
            // The descriptor is released all the same.
        }
    }
}
