package io.verbs4j.perf.net;

import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A server's TCP port. Connections that have not spoken yet wait side by side, so an idle one delays nobody. */
final class TcpListener implements Rendezvous {
    private static final int MAX_STRANGERS = 64;
    /** Every rank of a fabric may call rank 0 at once. */
    private static final int BACKLOG = 4096;

    private record Stranger(ControlChannel channel, long since) {}

    private final ConnectionPlan connectionPlan;
    private final ServerSocketChannel socket;
    private final Selector selector;
    private final List<Stranger> strangers = new ArrayList<>();

    TcpListener(ConnectionPlan connectionPlan) {
        this.connectionPlan = connectionPlan;
        InetSocketAddress address = new InetSocketAddress(Addresses.source(connectionPlan), connectionPlan.port());
        try {
            socket = ServerSocketChannel.open();
            selector = Selector.open();
        } catch (IOException failure) {
            throw outOfFiles(failure);
        }
        try {
            socket.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(address, BACKLOG)
                    .configureBlocking(false);
            socket.register(selector, SelectionKey.OP_ACCEPT);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            close();
            throw new ToolException(
                    "Cannot listen on TCP port " + connectionPlan.port() + ": " + failure.getMessage()
                            + ". Stop the other server, or pass another -p to both sides"
                            + (connectionPlan.source() == null
                                    ? "."
                                    : "; and check that " + connectionPlan.source() + " is an address of this host."),
                    failure);
        }
    }

    @Override
    public ControlChannel meet(Consumer<String> onDropped) {
        while (!Thread.currentThread().isInterrupted()) {
            for (Stranger stranger : List.copyOf(strangers)) {
                ControlChannel channel = stranger.channel();
                boolean spoke = channel.available() >= Version.BYTES;
                if (spoke && !channel.peerHasLeft() && Version.opens(channel.peek(Version.BYTES, Duration.ZERO))) {
                    strangers.remove(stranger);
                    return channel;
                }
                boolean overdue = System.nanoTime() - stranger.since() > GREETING_TIMEOUT.toNanos();
                if (spoke || overdue || channel.peerHasLeft() || strangers.size() > MAX_STRANGERS) {
                    strangers.remove(stranger);
                    channel.close();
                    onDropped.accept(Rendezvous.dropped(channel.peer()));
                }
            }
            awaitActivity();
        }
        throw new ToolException("Interrupted while waiting for a client.");
    }

    private void awaitActivity() {
        try {
            selector.select(strangers.isEmpty() ? 0 : PAUSE.toMillis());
            selector.selectedKeys().clear();
            SocketChannel accepted = socket.accept();
            if (accepted != null) {
                ControlChannel channel =
                        new ControlChannel(new TcpTransport(accepted), false, connectionPlan.stepTimeout());
                strangers.add(new Stranger(channel, System.nanoTime()));
                accepted.register(selector, SelectionKey.OP_READ);
            }
        } catch (IOException failure) {
            throw outOfFiles(failure);
        }
    }

    private static ToolException outOfFiles(IOException failure) {
        return new ToolException(
                "Cannot accept a client: " + failure.getMessage() + ". Check the limit on open files.", failure);
    }

    @Override
    public void stopListening() {
        close();
    }

    @Override
    public void close() {
        strangers.forEach(stranger -> stranger.channel().close());
        strangers.clear();
        try (socket) {
            selector.close();
        } catch (IOException harmless) {
            // The descriptors are released all the same.
        }
    }
}
