package io.verbs4j.perf.fabric;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.support.Deadline;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.Verdict;
import io.verbs4j.perf.verify.Verifier;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * One rank's TCP port, and its side of each pair's test. The port accepts the rank's partners and, on rank 0, the ranks
 * that join the run.
 */
public final class Node implements AutoCloseable {
    static final String JOIN = "fabric 1 join";
    private static final String PAIR = "fabric 1 pair";
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration ACCEPT_TIMEOUT = CONNECT_TIMEOUT.plus(Rendezvous.GREETING_TIMEOUT);

    /** An accepted connection. The detail is a joining rank's {@link #fingerprint}, or a partner's round. */
    record Incoming(ControlChannel channel, int rank, String detail) {}

    final List<Peer> peers;
    final int rank;
    final BlockingQueue<Incoming> joiners;

    private final BlockingQueue<Incoming> partners = new LinkedBlockingQueue<>(16);
    private final Verifier verifier;
    private final Rendezvous rendezvous;
    private final Thread acceptor;

    public Node(List<Peer> peers, int rank, Verifier verifier) {
        this.peers = peers;
        this.rank = rank;
        this.verifier = verifier;
        joiners = new LinkedBlockingQueue<>(peers.size());
        rendezvous = Rendezvous.listening(peers.get(rank).port());
        acceptor = Thread.ofPlatform().daemon().name("verbs4j-accept").start(this::acceptAll);
    }

    private void acceptAll() {
        try (rendezvous) {
            while (true) {
                ControlChannel channel = rendezvous.meet(dropped -> {});
                Thread.ofPlatform().daemon().name("verbs4j-greeting").start(() -> readGreeting(channel));
            }
        } catch (ToolException closed) {
            // The node is closed, or cannot accept. In that case the rank that fails to connect reports it.
        }
    }

    private void readGreeting(ControlChannel channel) {
        try {
            Version.requireVerbs4j(channel, "fabric");
            MessageReader greeting = new MessageReader(channel.receiveStrings(Rendezvous.GREETING_TIMEOUT));
            String purpose = greeting.text();
            if (!purpose.equals(PAIR) && !(purpose.equals(JOIN) && rank == 0)) {
                throw new PeerException("This is rank " + rank
                        + " of 'verbs4j fabric'. Give every rank the same release and the same --peers.");
            }
            Incoming incoming = new Incoming(channel, (int) greeting.number(Integer.MAX_VALUE), greeting.text());
            if (!(purpose.equals(PAIR) ? partners : joiners).offer(incoming)) {
                throw new PeerException("Rank " + rank + " has too many callers.");
            }
        } catch (PeerException rejected) {
            channel.sendFailure(String.valueOf(rejected.getMessage()));
            channel.close();
        }
    }

    /** Connects to a rank, and sends the greeting. */
    ControlChannel connect(int other, String purpose, String detail, Duration timeout) {
        ControlChannel channel =
                Rendezvous.dial(peers.get(other).host(), peers.get(other).port(), timeout);
        try {
            Version.requireVerbs4j(channel, "fabric");
            channel.sendStrings(List.of(purpose, Integer.toString(rank), detail));
            return channel;
        } catch (RuntimeException failure) {
            channel.close();
            throw failure;
        }
    }

    /** A hash of the list of hosts, by which rank 0 refuses a rank that was given another list. */
    String fingerprint() {
        return peers.size() + "/"
                + Integer.toHexString(peers.stream()
                        .map(peer -> peer.host() + ":" + peer.port())
                        .toList()
                        .hashCode());
    }

    /** Runs {@code verify} with the other rank of a pair. */
    Verdict testPair(int round, Rounds.Pair pair) throws InterruptedException {
        try (ControlChannel channel = rank == pair.high()
                ? connect(pair.low(), PAIR, Integer.toString(round), CONNECT_TIMEOUT)
                : acceptPartner(round, pair.high())) {
            return verifier.run(channel, rail -> {});
        } catch (ToolException | VerbsException failure) {
            return Verdict.notStarted(failure);
        }
    }

    private ControlChannel acceptPartner(int round, int other) throws InterruptedException {
        Deadline deadline = Deadline.after(ACCEPT_TIMEOUT);
        while (true) {
            Incoming incoming = partners.poll(deadline.left().toNanos(), TimeUnit.NANOSECONDS);
            if (incoming == null) {
                throw new PeerException("Rank " + other + " did not connect.");
            }
            if (incoming.rank == other && incoming.detail.equals(Integer.toString(round))) {
                return incoming.channel;
            }
            incoming.channel.close();
        }
    }

    @Override
    public void close() {
        acceptor.interrupt();
        Stream.concat(joiners.stream(), partners.stream()).forEach(incoming -> incoming.channel.close());
    }
}
