package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.time.Duration;

/** Any rank but 0: joins it, plays the pairs that it hands out, and takes its verdict. */
public record Follower(Node node, Duration patience) {
    static final String WELCOME = "welcome";
    static final String REFUSED = "refused";
    static final String PLAY = "play";
    static final String END = "end";

    /** Returns whether the whole run passed. */
    public boolean run(Diagnostics diagnostics) throws InterruptedException {
        try (ControlChannel leader = join()) {
            while (true) {
                MessageReader order = new MessageReader(leader.receiveWords(ControlChannel.WHILE_PEER_LIVES));
                if (!order.text().equals(PLAY)) {
                    boolean passed = order.flag();
                    if (!passed) {
                        diagnostics.error("The fabric failed; rank 0's output says where.");
                    }
                    return passed;
                }
                int round = (int) order.number(Integer.MAX_VALUE);
                int other = (int) order.number(node.peers.size() - 1.0);
                node.play(round, new Rounds.Pair(Math.min(node.rank, other), Math.max(node.rank, other)))
                        .send(leader);
            }
        } catch (PeerException lost) {
            throw new ToolException(
                    "Rank 0 (" + node.peers.getFirst().host() + ") is gone, so the run is over. " + lost.getMessage(),
                    lost);
        }
    }

    /** When many ranks start at once, rank 0 may drop a connection, so that too is tried again. */
    private ControlChannel join() throws InterruptedException {
        long end = System.nanoTime() + patience.toNanos();
        while (true) {
            ControlChannel channel = null;
            try {
                channel = node.call(
                        0,
                        Node.JOIN,
                        node.fingerprint(),
                        Duration.ofSeconds(Math.ceilDiv(end - System.nanoTime(), 1_000_000_000)));
                MessageReader answer = new MessageReader(channel.receiveWords(ControlChannel.WHILE_PEER_LIVES));
                if (answer.text().equals(WELCOME)) {
                    return channel;
                }
                channel.close();
                throw new ToolException("Rank 0 refused us: " + answer.text());
            } catch (PeerException dropped) {
                if (channel != null) {
                    channel.close();
                    throw dropped;
                }
                if (System.nanoTime() - end >= 0) {
                    throw dropped;
                }
                Thread.sleep(Rendezvous.PAUSE);
            }
        }
    }
}
