package io.verbs4j.nio;

import io.verbs4j.testing.Rdma;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportException;
import io.verbs4j.transport.TransportOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedDeque;

/** A server's and a client's provider, and all that a test has opened with them. */
final class Hosts implements AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final SelectorProvider JDK = SelectorProvider.provider();

    record Pair(SocketChannel client, SocketChannel server) {}

    final SelectorProvider server;
    final SelectorProvider client;
    private final List<Transport> transports;
    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

    private Hosts(SelectorProvider server, SelectorProvider client, Transport... transports) {
        this.server = server;
        this.client = client;
        this.transports = List.of(transports);
    }

    static Hosts ofJdk() {
        return new Hosts(JDK, JDK);
    }

    static Hosts inProcess(int engines) {
        TransportOptions options = TransportOptions.defaults().engines(engines);
        return on(Transport.inProcess(options), Transport.inProcess(options));
    }

    static Hosts onDevices() {
        TransportOptions options = TransportOptions.defaults().engines(0);
        return on(
                Transport.rdma(options.devices(List.of(Rdma.device()))),
                Transport.rdma(options.devices(List.of(Rdma.peerDevice()))));
    }

    static Hosts on(Transport server, Transport client) {
        return new Hosts(new RdmaSelectorProvider(server), new RdmaSelectorProvider(client), server, client);
    }

    static Hosts withPlainServer() {
        Transport transport = Transport.inProcess(TransportOptions.defaults().engines(0));
        return new Hosts(JDK, new RdmaSelectorProvider(transport), transport);
    }

    static Hosts withPlainClient() {
        Transport transport = Transport.inProcess(TransportOptions.defaults().engines(0));
        return new Hosts(new RdmaSelectorProvider(transport), JDK, transport);
    }

    boolean usesRdma() {
        return transports.size() == 2;
    }

    long bytesOverRdma() {
        return transports.stream()
                .mapToLong(each -> each.statistics().bytesReceived())
                .sum();
    }

    <T extends AutoCloseable> T keep(T resource) {
        opened.push(resource);
        return resource;
    }

    ServerSocketChannel listen() throws IOException {
        return keep(server.openServerSocketChannel()).bind(ANY_PORT);
    }

    Pair connect() throws IOException {
        try (ServerSocketChannel listener = listen()) {
            SocketChannel channel = keep(client.openSocketChannel());
            channel.connect(listener.getLocalAddress());
            return new Pair(channel, keep(listener.accept()));
        }
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    static byte[] readToEnd(SocketChannel channel) throws IOException {
        return Channels.newInputStream(channel).readAllBytes();
    }

    void closeOpened() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @Override
    public void close() {
        for (Transport transport : transports) {
            try {
                transport.shutdown(Duration.ofSeconds(5));
            } catch (TransportException leftUnread) {
                // Some tests leave bytes that nobody reads.
            }
        }
    }
}
