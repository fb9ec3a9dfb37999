package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.support.Deadline;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.time.Duration;

/** Any rank but 0. It joins rank 0, tests the pairs that rank 0 assigns to it, and exits with rank 0's verdict. */
public record Follower(Node node, Duration joinTimeout) {
    // The first field of each message from rank 0. Released versions depend on these values.
    static final String WELCOME = "welcome";
    static final String REFUSED = "refused";
    static final String TEST_PAIR = "play";
    static final String END = "end";

    /** Returns whether the whole run passed. */
    public boolean run(Diagnostics diagnostics) throws InterruptedException {
        try (ControlChannel leader = join()) {
            while (true) {
                MessageReader message = new MessageReader(leader.receiveStrings(ControlChannel.WHILE_PEER_LIVES));
                if (!message.text().equals(TEST_PAIR)) {
                    boolean passed = message.flag();
                    if (!passed) {
                        diagnostics.error("The fabric failed; rank 0's output says where.");
                    }
                    return passed;
                }
                int round = (int) message.number(Integer.MAX_VALUE);
                int other = (int) message.number(node.peers.size() - 1.0);
                Rounds.Pair pair = new Rounds.Pair(Math.min(node.rank, other), Math.max(node.rank, other));
                VerdictMessages.send(node.testPair(round, pair), leader);
            }
        } catch (PeerException lost) {
            throw new ToolException(
                    "Rank 0 (" + node.peers.getFirst().host() + ") is gone, so the run is over. " + lost.getMessage(),
                    lost);
        }
    }

    /** When many ranks start at once, rank 0 may drop a connection, so that too is tried again. */
    private ControlChannel join() throws InterruptedException {
        Deadline deadline = Deadline.after(joinTimeout);
        while (true) {
            ControlChannel channel = null;
            try {
                channel = node.connect(
                        0,
                        Node.JOIN,
                        node.fingerprint(),
                        Duration.ofSeconds(Math.ceilDiv(deadline.left().toNanos(), 1_000_000_000)));
                MessageReader answer = new MessageReader(channel.receiveStrings(ControlChannel.WHILE_PEER_LIVES));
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
                if (deadline.hasPassed()) {
                    throw dropped;
                }
                Thread.sleep(Rendezvous.PAUSE);
            }
        }
    }
}
