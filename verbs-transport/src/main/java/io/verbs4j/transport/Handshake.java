package io.verbs4j.transport;

import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.ControlSocket;
import io.verbs4j.transport.internal.wire.Goodbye;
import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.PortPairing;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sets a connection up over its TCP socket, on a virtual thread that then stays to hear the peer leave. After the two
 * {@link Hello}s, the client leads through rounds, each of which tries some pairs of ports in four frames:
 *
 * <ol>
 *   <li>For each pair, the client sends the number of the server's port and its own link's address.
 *   <li>The server sends its links' addresses.
 *   <li>The client tests its links, and sends its ring's window on each.
 *   <li>The server does the same.
 * </ol>
 *
 * An empty item stands for a pair that has failed, and a round without pairs opens the connection. The watchdog bounds it all.
 */
final class Handshake {
    private static final int MAX_ROUNDS = Hello.MAX_PORTS;

    private final Connection connection;
    private final Transport transport;
    private final ControlSocket control;
    private final List<Nic> nics;
    private final Hello own;
    private boolean opened;

    Handshake(Connection connection) {
        this.connection = connection;
        transport = connection.transport;
        control = connection.control;
        nics = transport.provider.nics();
        own = new Hello(
                Hello.VERSION,
                ThreadLocalRandom.current().nextLong(),
                transport.options.peerTimeout().toMillis(),
                transport.options.maxMessageSize(),
                nics.stream()
                        .map(nic -> new Hello.PortOffer(
                                nic.name(), nic.network(), HexFormat.of().formatHex(nic.address())))
                        .toList());
    }

    private interface Steps {
        void run() throws IOException;
    }

    CompletableFuture<Endpoint> startAsClient(InetSocketAddress source, Duration timeout) {
        CompletableFuture<Endpoint> future = new CompletableFuture<>();
        CompletableFuture<?> _ = connection.closed.thenAccept(future::completeExceptionally);
        CompletableFuture<?> _ = future.exceptionally(cancelledOrFailed -> {
            connection.abort();
            return connection.endpoint;
        });
        long lastRoundBefore = TimeUnit.NANOSECONDS.convert(timeout) / 3;
        start(() -> {
            lead(source, lastRoundBefore);
            // The future's dependants must not keep this thread from hearing the peer leave.
            Thread.startVirtualThread(() -> future.complete(connection.endpoint));
        });
        return future;
    }

    void startAsServer() {
        start(this::follow);
    }

    /** Tells a client why it is not served. Its frame is read first, or closing would reset the connection and lose ours. */
    static void refuse(Socket socket, String reason) {
        Thread.startVirtualThread(() -> {
            try (ControlSocket control = new ControlSocket(socket)) {
                CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(control::close);
                control.receive();
                control.send(Hello.refusal(reason));
            } catch (IOException clientHasLeft) {
                // There is nobody to tell.
            }
        });
    }

    private void start(Steps steps) {
        Thread.ofVirtual().name("verbs4j-control").start(() -> {
            try {
                steps.run();
                awaitGoodbye();
            } catch (ProtocolException failure) {
                end(
                        TransportException.Reason.PROTOCOL_ERROR,
                        "The peer at " + connection.peer() + " broke the protocol: " + failure.getMessage() + ".",
                        failure);
            } catch (IOException failure) {
                String detail = failure instanceof EOFException
                        ? "it closed the TCP connection"
                        : failure instanceof UnknownHostException ? "its name is unknown" : failure.getMessage();
                if (opened) {
                    end(
                            TransportException.Reason.CONNECTION_LOST,
                            "The peer at " + connection.peer() + " was killed, or its network failed: " + detail + ".",
                            failure);
                } else {
                    end(
                            TransportException.Reason.UNREACHABLE,
                            "Cannot connect to " + connection.peer() + ": " + detail + ".",
                            failure);
                }
            } catch (RuntimeException | OutOfMemoryError failure) {
                end(TransportException.Reason.OUT_OF_RESOURCES, String.valueOf(failure.getMessage()), failure);
            }
        });
    }

    private void end(TransportException.Reason reason, String message, @Nullable Throwable origin) {
        synchronized (connection) {
            connection.end(reason, message, origin);
        }
    }

    private void awaitGoodbye() throws IOException {
        Goodbye goodbye = Goodbye.of(control.receive());
        if (goodbye.lastPosition() >= 0) {
            connection.onPeerDone(goodbye);
        } else {
            end(
                    TransportException.Reason.CONNECTION_LOST,
                    "The peer at " + connection.peer() + " gave up, and said: " + goodbye.cause(),
                    null);
        }
    }

    /** Once there is a rail, no further round starts after this time, so that the search for more cannot use the timeout up. */
    private void lead(InetSocketAddress source, long lastRoundBefore) throws IOException {
        long start = System.nanoTime();
        control.socket().bind(source);
        control.socket().connect(connection.peerAddress);
        control.socket().setTcpNoDelay(true);
        control.send(own.toFrame());
        Hello peer = Hello.of(control.receive());
        connection.greet(own.id(), peer);
        InetAddress host = connection.peerAddress.getAddress();
        PortPairing pairing = new PortPairing(own.ports(), peer.ports(), transport.unreachablePorts.of(host, peer));
        Map<PortPairing.Pair, String> failures = new LinkedHashMap<>();
        for (int round = 0;
                round < MAX_ROUNDS && (connection.railCount() == 0 || System.nanoTime() - start < lastRoundBefore);
                round++) {
            List<PortPairing.Pair> pairs = pairing.nextRound();
            if (pairs.isEmpty()) {
                break;
            }
            leadRound(pairs, pairing, failures);
        }
        if (connection.railCount() == 0) {
            throw new ConnectException(whyNoRail(peer, failures.values()));
        }
        transport.unreachablePorts.remember(host, peer, failures.keySet());
        control.send(List.of());
        open();
    }

    private void leadRound(List<PortPairing.Pair> pairs, PortPairing pairing, Map<PortPairing.Pair, String> failures)
            throws IOException {
        List<Candidate> candidates = new ArrayList<>();
        List<byte[]> offer = new ArrayList<>();
        for (PortPairing.Pair pair : pairs) {
            candidates.add(new Candidate(connection, nics.get(pair.client())));
            offer.addAll(List.of(
                    ControlSocket.bytesOf(pair.server()), candidates.getLast().address()));
        }
        control.send(offer);
        List<byte[]> addresses = receive(pairs.size());
        for (int index = 0; index < pairs.size(); index++) {
            candidates.get(index).connect(addresses.get(index));
            candidates.get(index).startTest();
        }
        control.send(candidates.stream().map(Candidate::awaitRing).toList());
        List<byte[]> rings = receive(pairs.size());
        for (int index = 0; index < pairs.size(); index++) {
            if (candidates.get(index).confirm(rings.get(index))) {
                pairing.confirm(pairs.get(index));
            } else {
                failures.put(pairs.get(index), candidates.get(index).failure());
            }
        }
    }

    private String whyNoRail(Hello peer, Collection<String> failures) {
        return failures.isEmpty()
                ? "this side has " + networksOf(own) + " and the peer has " + networksOf(peer)
                : "no RDMA port reaches it. " + failures.iterator().next()
                        + " 'verbs4j verify' tests each pair of ports";
    }

    private static List<String> networksOf(Hello hello) {
        return hello.ports().stream().map(Hello.PortOffer::network).distinct().toList();
    }

    private void follow() throws IOException {
        control.socket().setTcpNoDelay(true);
        Hello peer = Hello.of(control.receive());
        connection.greet(peer.id(), peer);
        control.send(own.toFrame());
        Set<Long> portsInUse = new HashSet<>();
        for (int round = 0; ; round++) {
            List<byte[]> offer = control.receive();
            if (offer.isEmpty()) {
                break;
            }
            ControlSocket.require(round < MAX_ROUNDS && offer.size() % 2 == 0);
            followRound(offer, portsInUse);
        }
        ControlSocket.require(connection.railCount() > 0);
        open();
    }

    private void followRound(List<byte[]> offer, Set<Long> portsInUse) throws IOException {
        Map<Long, Candidate> candidates = new LinkedHashMap<>();
        for (int at = 0; at < offer.size(); at += 2) {
            long port = ControlSocket.numberOf(offer.get(at), 0, nics.size() - 1L);
            ControlSocket.require(portsInUse.add(port));
            Candidate candidate = new Candidate(connection, nics.get((int) port));
            candidate.connect(offer.get(at + 1));
            candidates.put(port, candidate);
        }
        control.send(candidates.values().stream().map(Candidate::address).toList());
        List<byte[]> peerRings = receive(candidates.size());
        Iterator<byte[]> next = peerRings.iterator();
        for (Candidate candidate : candidates.values()) {
            if (next.next().length == 0) {
                candidate.drop("The peer's packets did not get through.");
            }
            candidate.startTest();
        }
        List<byte[]> ownRings =
                candidates.values().stream().map(Candidate::awaitRing).toList();
        next = peerRings.iterator();
        for (Map.Entry<Long, Candidate> each : candidates.entrySet()) {
            if (!each.getValue().confirm(next.next())) {
                portsInUse.remove(each.getKey());
            }
        }
        control.send(ownRings);
    }

    private List<byte[]> receive(int items) throws IOException {
        List<byte[]> frame = control.receive();
        ControlSocket.require(frame.size() == items);
        return frame;
    }

    private void open() {
        connection.open();
        opened = true;
    }
}
