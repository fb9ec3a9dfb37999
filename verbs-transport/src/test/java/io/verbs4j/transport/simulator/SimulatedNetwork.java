package io.verbs4j.transport.simulator;

import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.control.ControlNetwork;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** TCP between all hosts, with one listener. It keeps each connection's order, but may be far slower than the rails. */
final class SimulatedNetwork implements ControlNetwork {
    static final InetSocketAddress SERVER = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);

    final List<Channel> channels = new ArrayList<>();
    long stalledUntil;

    private final World world;
    private final long longestDelay;
    private Consumer<ControlChannel> listener;

    SimulatedNetwork(World world) {
        this.world = world;
        longestDelay = world.spread(10 * World.MICROSECOND, 20 * World.MILLISECOND);
    }

    @Override
    public Port listen(InetSocketAddress address, Consumer<ControlChannel> onClient) {
        listener = onClient;
        return new Port(SERVER, () -> listener = null);
    }

    @Override
    public ControlChannel connect(InetSocketAddress address, InetSocketAddress source) {
        Channel client = new Channel(address);
        Channel server = new Channel(new InetSocketAddress(InetAddress.getLoopbackAddress(), 2 + channels.size()));
        client.peer = server;
        server.peer = client;
        channels.addAll(List.of(client, server));
        client.transmit(() -> {
            if (listener == null) {
                server.close();
                client.fail(new ConnectException("Connection refused"));
            } else {
                listener.accept(server);
            }
        });
        return client;
    }

    @Override
    public void close() {}

    final class Channel implements ControlChannel {
        boolean closed;
        long lastArrival;

        private final InetSocketAddress peerAddress;
        private final ArrayDeque<List<byte[]>> received = new ArrayDeque<>();
        private Channel peer;
        private Runnable onNews = () -> {};
        private IOException failure;

        Channel(InetSocketAddress peerAddress) {
            this.peerAddress = peerAddress;
        }

        private void transmit(Runnable arrival) {
            long earliest = Math.max(world.now, stalledUntil) + world.spread(World.MICROSECOND, longestDelay);
            lastArrival = Math.max(lastArrival, earliest);
            world.after(lastArrival - world.now, arrival);
        }

        void fail(IOException cause) {
            failure = failure == null ? cause : failure;
            onNews.run();
        }

        @Override
        public void watch(Runnable action) {
            onNews = action;
            action.run();
        }

        @Override
        public List<byte[]> receive() throws IOException {
            if (received.isEmpty() && failure != null) {
                throw failure;
            }
            return received.poll();
        }

        @Override
        public void send(List<byte[]> frame) {
            if (!closed && failure == null) {
                transmit(() -> {
                    if (peer.failure == null && peer.received.add(frame)) {
                        peer.onNews.run();
                    }
                });
            }
        }

        @Override
        public InetSocketAddress localAddress() {
            return peer.peerAddress;
        }

        @Override
        public InetSocketAddress peerAddress() {
            return peerAddress;
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                transmit(() -> peer.fail(new EOFException("it closed the TCP connection")));
            }
        }
    }
}
