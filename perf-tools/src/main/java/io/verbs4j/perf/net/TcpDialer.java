package io.verbs4j.perf.net;

import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Connects a client to its server. */
public record TcpDialer(ConnectionPlan connectionPlan, Duration patience, boolean awaitsName) implements Rendezvous {
    private static final int ATTEMPT_MILLIS = 3000;

    @Override
    public ControlChannel meet(Consumer<String> onDropped) {
        InetAddress source = Addresses.source(connectionPlan);
        long start = System.nanoTime();
        for (int attempt = 0; ; attempt++) {
            try {
                List<InetSocketAddress> addresses = resolve();
                return new ControlChannel(
                        connect(source, addresses.get(attempt % addresses.size())), true, connectionPlan.stepTimeout());
            } catch (IOException failure) {
                if (System.nanoTime() - start >= patience.toNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw Addresses.unreachable(connectionPlan, "TCP", patience, failure);
                }
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }

    private List<InetSocketAddress> resolve() throws IOException {
        try {
            return Addresses.ofHost(connectionPlan);
        } catch (ToolException unknown) {
            if (awaitsName) {
                throw new IOException("the name does not resolve", unknown);
            }
            throw unknown;
        }
    }

    private static ControlTransport connect(@Nullable InetAddress source, InetSocketAddress address)
            throws IOException {
        SocketChannel socket = SocketChannel.open();
        try {
            if (source != null) {
                socket.bind(new InetSocketAddress(source, 0));
            }
            socket.socket().connect(address, ATTEMPT_MILLIS);
            // Dialling an unused port of this host can connect the socket to itself.
            if (socket.getLocalAddress().equals(socket.getRemoteAddress())) {
                throw new IOException("Connection refused");
            }
            return new TcpTransport(socket);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            socket.close();
            throw failure instanceof IOException plain ? plain : new IOException("this host has no IPv6", failure);
        }
    }

    @Override
    public void close() {}
}
