package io.verbs4j.perf.protocol;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Trades key messages. Repeating one is also the protocol's only barrier. */
public final class KeyExchange {
    private static final Keys BLANK = new Keys(0, 0, 0, 0, 0, 0, null);

    private final ControlChannel channel;
    private final Version peer;
    private final boolean binary;
    private final List<Keys> theirs = new ArrayList<>();
    private List<Keys> ours = List.of();
    /** The first keys' text on both sides, kept because a barrier comes just before a run and should stir nothing. */
    private byte[] ourFirst = {};

    private byte[] theirFirst = {};

    public KeyExchange(ControlChannel channel, Version peer) {
        this.channel = channel;
        this.peer = peer;
        binary = channel.cmPort().isPresent() && !peer.verbs4j();
    }

    /** The barrier before and after rdma_cm connects the queue pairs, which have no keys yet. */
    public void blankBarrier() {
        trade(BLANK, channel.stepTimeout());
    }

    /** Returns the peer's keys, one for each of ours. */
    public List<Keys> learn(List<Keys> local) {
        ours = local;
        ourFirst = local.getFirst().encode();
        for (Keys own : local) {
            Keys keys = trade(own, channel.stepTimeout());
            if (!binary && (keys.gid() == null) != (own.gid() == null)) {
                throw new PeerException(
                        "We address by " + (keys.gid() == null ? "GID and the peer by LID" : "LID and the peer by GID")
                                + ". Pass -x to both sides, and check that both ports are InfiniBand or both Ethernet.");
            }
            if (!theirs.isEmpty() && keys.queuePair() == theirs.getFirst().queuePair()) {
                throw outOfStep();
            }
            theirs.add(keys);
        }
        return List.copyOf(theirs);
    }

    public void repeatAll() {
        for (int index = 0; index < ours.size(); index++) {
            repeat(index, channel.stepTimeout());
        }
    }

    public void barrier() {
        barrier(channel.stepTimeout());
    }

    /** A barrier that the peer reaches only when its own run is over. */
    public void barrierAfterPeersRun() {
        barrier(ControlChannel.WHILE_PEER_LIVES);
    }

    private void barrier(Duration timeout) {
        if (binary) {
            repeat(0, timeout);
        } else if (!Arrays.equals(tradeText(ourFirst, timeout), theirFirst)) {
            throw outOfStep();
        }
    }

    private void repeat(int index, Duration timeout) {
        Keys again = trade(ours.get(index), timeout);
        if (again.queuePair() != theirs.get(index).queuePair()
                || again.psn() != theirs.get(index).psn()) {
            throw outOfStep();
        }
    }

    private Keys trade(Keys own, Duration timeout) {
        if (binary) {
            return tradeBinary(own, timeout);
        }
        byte[] answer = tradeText(own.encode(), timeout);
        if (theirs.isEmpty()) {
            theirFirst = answer;
        }
        return Keys.decode(answer);
    }

    private Keys tradeBinary(Keys own, Duration timeout) {
        if (channel.isClient()) {
            channel.send(
                    BinaryKeys.encode(own, peer.hasLongBinaryKeys() ? BinaryKeys.LONG_FORM : BinaryKeys.SHORT_FORM));
        }
        // A message arrives whole, and no other can follow before we answer.
        channel.peek(1, timeout);
        int length = channel.available();
        if (length != BinaryKeys.SHORT_FORM && length != BinaryKeys.LONG_FORM) {
            throw outOfStep();
        }
        Keys answer = BinaryKeys.decode(channel.receive(length, timeout));
        if (!channel.isClient()) {
            channel.send(BinaryKeys.encode(own, length));
        }
        return answer;
    }

    private byte[] tradeText(byte[] message, Duration timeout) {
        if (channel.isClient()) {
            channel.send(message);
        }
        // Keys open with a hexadecimal digit and results with a zero byte; do not wait for the rest of a result.
        if (channel.peek(1, timeout)[0] == 0) {
            throw outOfStep();
        }
        boolean lidForm = channel.peek(Keys.LID_FORM_BYTES, channel.stepTimeout())[Keys.LID_FORM_BYTES - 1] == 0;
        byte[] answer = channel.receive(lidForm ? Keys.LID_FORM_BYTES : Keys.GID_FORM_BYTES, channel.stepTimeout());
        if (!channel.isClient()) {
            channel.send(message);
        }
        return answer;
    }

    private static PeerException outOfStep() {
        return new PeerException("The peer's messages are out of step with ours, most likely because -q, -b or the tool"
                + " differs. " + PeerException.SAME_OPTIONS);
    }
}
