package io.verbs4j.perf.fabric;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.Verifier;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One rank's port, and its part in each pair. Ranks that join rank 0, and partners, both arrive here. */
public final class Node implements AutoCloseable {
    static final String JOIN = "fabric 1 join";
    private static final String PAIR = "fabric 1 pair";
    private static final Duration DIALLING = Duration.ofSeconds(30);
    private static final Duration AWAITING = DIALLING.plus(Rendezvous.GREETING_TIMEOUT);

    /** A connection, with the rank and the detail that it opened with. */
    record Caller(ControlChannel channel, int rank, String detail) {}

    final List<Peer> peers;
    final int rank;
    final BlockingQueue<Caller> joiners;

    private final BlockingQueue<Caller> partners = new LinkedBlockingQueue<>(16);
    private final Verifier verifier;
    private final Rendezvous rendezvous;
    private final Thread doorman;

    public Node(List<Peer> peers, int rank, Verifier verifier) {
        this.peers = peers;
        this.rank = rank;
        this.verifier = verifier;
        joiners = new LinkedBlockingQueue<>(peers.size());
        rendezvous = Rendezvous.listening(peers.get(rank).port());
        doorman = Thread.ofPlatform().daemon().name("verbs4j-door").start(this::admitAll);
    }

    private void admitAll() {
        try (rendezvous) {
            while (true) {
                ControlChannel channel = rendezvous.meet(dropped -> {});
                Thread.ofPlatform().daemon().name("verbs4j-caller").start(() -> admit(channel));
            }
        } catch (ToolException closed) {
            // Whoever then cannot reach us reports it.
        }
    }

    private void admit(ControlChannel channel) {
        try {
            Version.requireVerbs4j(channel, "fabric");
            MessageReader words = new MessageReader(channel.receiveWords(Rendezvous.GREETING_TIMEOUT));
            String purpose = words.text();
            if (!purpose.equals(PAIR) && !(purpose.equals(JOIN) && rank == 0)) {
                throw new PeerException("This is rank " + rank
                        + " of 'verbs4j fabric'. Give every rank the same release and the same --peers.");
            }
            Caller caller = new Caller(channel, (int) words.number(Integer.MAX_VALUE), words.text());
            if (!(purpose.equals(PAIR) ? partners : joiners).offer(caller)) {
                throw new PeerException("Rank " + rank + " has too many callers.");
            }
        } catch (PeerException stranger) {
            channel.sendFailure(String.valueOf(stranger.getMessage()));
            channel.close();
        }
    }

    /** Connects to a rank, and says who we are. */
    ControlChannel call(int other, String purpose, String detail, Duration patience) {
        ControlChannel channel =
                Rendezvous.dial(peers.get(other).host(), peers.get(other).port(), patience);
        try {
            Version.requireVerbs4j(channel, "fabric");
            channel.sendWords(List.of(purpose, Integer.toString(rank), detail));
            return channel;
        } catch (RuntimeException failure) {
            channel.close();
            throw failure;
        }
    }

    /** Tells lists apart, so that ranks with different ones are not mixed. */
    String fingerprint() {
        return peers.size() + "/"
                + Integer.toHexString(peers.stream()
                        .map(peer -> peer.host() + ":" + peer.port())
                        .toList()
                        .hashCode());
    }

    /** Tests with the other rank of a pair. Only the higher rank's outcome is kept. */
    PairOutcome play(int round, Rounds.Pair pair) throws InterruptedException {
        try (ControlChannel channel = rank == pair.high()
                ? call(pair.low(), PAIR, Integer.toString(round), DIALLING)
                : await(round, pair.high())) {
            return PairOutcome.of(pair, verifier.run(channel, rail -> {}));
        } catch (ToolException | VerbsException failure) {
            return new PairOutcome(pair, true, String.valueOf(failure.getMessage()), List.of());
        }
    }

    private ControlChannel await(int round, int other) throws InterruptedException {
        long end = System.nanoTime() + AWAITING.toNanos();
        while (true) {
            Caller caller = partners.poll(end - System.nanoTime(), TimeUnit.NANOSECONDS);
            if (caller == null) {
                throw new PeerException("Rank " + other + " did not connect.");
            }
            if (caller.rank == other && caller.detail.equals(Integer.toString(round))) {
                return caller.channel;
            }
            caller.channel.close();
        }
    }

    @Override
    public void close() {
        doorman.interrupt();
        Stream.concat(joiners.stream(), partners.stream()).forEach(caller -> caller.channel.close());
    }
}
