package io.verbs4j.perf.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.VerbsException;
import io.verbs4j.cm.CmOptions;
import io.verbs4j.cm.Connection;
import io.verbs4j.cm.ConnectionException;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.cm.IncomingConnection;
import io.verbs4j.cm.Listener;
import io.verbs4j.cm.OutgoingConnection;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.support.ToolException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Meets the peer through rdma_cm, and under -R connects the test's queue pairs the same way, on the same port. */
public final class RdmaCmRendezvous implements Rendezvous {
    /** Lets a busy server tell our next client from the present one's queue pairs. C tools ignore private data. */
    private static final byte[] NEW_CLIENT = "verbs4j".getBytes(US_ASCII);

    /** A wait that is never interrupted in a tool, though it may be in a test. */
    private interface Step<T> {
        T run() throws InterruptedException;
    }

    private final ConnectionPlan connectionPlan;
    private final CmOptions control;
    private final CmOptions data;
    private final ConnectionManager manager;
    private final @Nullable Listener listener;

    RdmaCmRendezvous(ConnectionPlan connectionPlan, @Nullable Integer typeOfService) {
        this.connectionPlan = connectionPlan;
        InetAddress source = Addresses.source(connectionPlan);
        control = source == null ? CmOptions.defaults() : CmOptions.defaults().source(source);
        data = typeOfService == null ? control : control.typeOfService(typeOfService);
        manager = ConnectionManager.open();
        try {
            listener = connectionPlan.host() == null ? listen(source) : null;
        } catch (RuntimeException failure) {
            manager.close();
            throw failure;
        }
    }

    private Listener listen(@Nullable InetAddress source) {
        CmOptions options = data.backlog(1 << 15);
        if (source != null) {
            return manager.listen(new InetSocketAddress(source, connectionPlan.port()), options);
        }
        try {
            return manager.listen(new InetSocketAddress("::", connectionPlan.port()), options); // takes IPv4 too
        } catch (VerbsException noIpv6) {
            return manager.listen(new InetSocketAddress("0.0.0.0", connectionPlan.port()), options);
        }
    }

    @Override
    public ControlChannel meet(Consumer<String> onDropped) {
        return uninterrupted(() -> listener == null ? dial() : accept(listener, onDropped));
    }

    private ControlChannel dial() throws InterruptedException {
        List<InetSocketAddress> addresses = Addresses.ofHost(connectionPlan);
        long start = System.nanoTime();
        for (int attempt = 0; ; attempt++) {
            try {
                OutgoingConnection connection =
                        manager.resolve(addresses.get(attempt % addresses.size()), control, PATIENCE);
                ControlTransport transport = wireOn(connection);
                try {
                    connection.connect(NEW_CLIENT, PATIENCE);
                    return new ControlChannel(transport, true, connectionPlan.stepTimeout());
                } catch (RuntimeException failure) {
                    transport.close();
                    throw failure;
                }
            } catch (ConnectionException failure) {
                if (System.nanoTime() - start >= PATIENCE.toNanos()) {
                    throw Addresses.unreachable(connectionPlan, "rdma_cm", PATIENCE, failure);
                }
                Thread.sleep(PAUSE);
            }
        }
    }

    private ControlChannel accept(Listener from, Consumer<String> onDropped) throws InterruptedException {
        while (true) {
            IncomingConnection request = from.next();
            String peer = request.peerAddress().getHostString();
            ControlChannel channel = null;
            try {
                channel = new ControlChannel(wireOn(request), false, connectionPlan.stepTimeout());
                request.accept(GREETING_TIMEOUT);
                if (Version.opens(channel.peek(Version.BYTES, GREETING_TIMEOUT))) {
                    return channel;
                }
            } catch (ConnectionException | PeerException stranger) {
                // It is dropped like one that said something else.
            }
            if (channel != null) {
                channel.close();
            }
            onDropped.accept(Rendezvous.dropped(peer));
        }
    }

    private static ControlTransport wireOn(Connection connection) {
        try {
            return new RdmaCmTransport(connection);
        } catch (RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    /** Creates one of the test's queue pairs and connects it to the peer's next. The caller closes the connection. */
    public Connection join(ControlChannel channel, ProtectionDomain domain, QpOptions options) {
        long start = System.nanoTime();
        String cause = "it asked for none";
        while (System.nanoTime() - start < connectionPlan.stepTimeout().toNanos()) {
            if (channel.peerHasLeft()) {
                throw channel.departure();
            }
            try {
                Optional<Connection> joined = uninterrupted(() -> tryToJoin(channel, domain, options));
                if (joined.isPresent()) {
                    return joined.get();
                }
            } catch (ConnectionException.Rejected notListeningYet) {
                cause = String.valueOf(notListeningYet.getMessage());
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
        throw new PeerException("No queue pair of the peer at " + channel.peer() + " connected through rdma_cm: "
                + cause + ". Pass -R and the same -q to both sides.");
    }

    private Optional<Connection> tryToJoin(ControlChannel channel, ProtectionDomain domain, QpOptions options)
            throws InterruptedException {
        Connection connection = listener == null
                ? manager.resolve(
                        new InetSocketAddress(channel.peerAddress(), connectionPlan.port()),
                        data.source(channel.localAddress()),
                        PATIENCE)
                : listener.next(PAUSE).orElse(null);
        if (connection == null) {
            return Optional.empty();
        }
        boolean joined = false;
        try {
            byte[] mark = Arrays.copyOf(connection.privateData(), NEW_CLIENT.length);
            if (connection.peerAddress().getAddress().equals(channel.peerAddress())
                    && !Arrays.equals(mark, NEW_CLIENT)) {
                connection.createQueuePair(domain, options);
                switch (connection) {
                    case OutgoingConnection outgoing -> outgoing.connect(new byte[0], connectionPlan.stepTimeout());
                    case IncomingConnection incoming -> incoming.accept(connectionPlan.stepTimeout());
                }
                joined = true;
            }
            return joined ? Optional.of(connection) : Optional.empty();
        } finally {
            if (!joined) {
                connection.close();
            }
        }
    }

    private static <T> T uninterrupted(Step<T> step) {
        try {
            return step.run();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted while waiting for the peer.", interrupted);
        }
    }

    @Override
    public void close() {
        manager.close();
    }
}
