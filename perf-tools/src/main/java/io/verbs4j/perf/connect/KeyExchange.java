package io.verbs4j.perf.connect;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Trades key messages. Repeating one is also the protocol's only barrier. */
public final class KeyExchange {
    private final ControlChannel channel;
    private final List<byte[]> ours = new ArrayList<>();
    private final List<byte[]> theirs = new ArrayList<>();

    public KeyExchange(ControlChannel channel, List<Keys> local) {
        this.channel = channel;
        for (Keys keys : local) {
            ours.add(keys.encode());
        }
    }

    /** Returns the peer's keys, one for each of our queue pairs. */
    public List<Keys> learn() {
        List<Keys> remote = new ArrayList<>();
        for (byte[] message : ours) {
            byte[] answer = trade(message, ControlChannel.STEP_TIMEOUT);
            Keys keys = Keys.decode(answer);
            if (answer.length != message.length) {
                throw new PeerException(
                        "We address by " + (keys.gid() == null ? "GID and the peer by LID" : "LID and the peer by GID")
                                + ". Pass -x to both sides, and check that both ports are InfiniBand or both Ethernet.");
            }
            if (!remote.isEmpty() && keys.queuePair() == remote.getFirst().queuePair()) {
                throw outOfStep();
            }
            theirs.add(answer);
            remote.add(keys);
        }
        return List.copyOf(remote);
    }

    public void repeatAll() {
        for (int index = 0; index < ours.size(); index++) {
            repeat(index, ControlChannel.STEP_TIMEOUT);
        }
    }

    public void barrier() {
        repeat(0, ControlChannel.STEP_TIMEOUT);
    }

    /** The barrier at which a passive server waits out the client's run. */
    public void barrierAfterRun() {
        repeat(0, channel.isClient() ? ControlChannel.STEP_TIMEOUT : ControlChannel.WHILE_PEER_LIVES);
    }

    private void repeat(int index, Duration timeout) {
        if (!Arrays.equals(trade(ours.get(index), timeout), theirs.get(index))) {
            throw outOfStep();
        }
    }

    private byte[] trade(byte[] message, Duration timeout) {
        if (channel.isClient()) {
            channel.send(message);
        }
        // Keys open with a hexadecimal digit and results with a zero byte; do not wait for the rest of a result.
        if (channel.peek(1, timeout)[0] == 0) {
            throw outOfStep();
        }
        boolean lidForm = channel.peek(Keys.LID_FORM_BYTES, ControlChannel.STEP_TIMEOUT)[Keys.LID_FORM_BYTES - 1] == 0;
        byte[] answer =
                channel.receive(lidForm ? Keys.LID_FORM_BYTES : Keys.GID_FORM_BYTES, ControlChannel.STEP_TIMEOUT);
        if (!channel.isClient()) {
            channel.send(message);
        }
        return answer;
    }

    private static PeerException outOfStep() {
        return new PeerException("The peer's messages are out of step with ours, most likely because -q or the tool"
                + " differs. " + PeerException.SAME_OPTIONS);
    }
}
