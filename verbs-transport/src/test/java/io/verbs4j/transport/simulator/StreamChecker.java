package io.verbs4j.transport.simulator;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Holds that what arrives in one direction is a prefix of what was sent, and all of it after a shutdown that succeeded. */
final class StreamChecker {
    private final World world;
    private final List<byte[]> sent = new ArrayList<>();
    private int arrived;
    private int promised;
    private int successes;
    private boolean ended;

    StreamChecker(World world) {
        this.world = world;
    }

    void onSend(byte[] message) {
        sent.add(message);
    }

    /** The send threw, or the user had asked for its refusal by shutting down. */
    void withdraw(byte[] message) {
        sent.remove(message);
    }

    void onArrival(byte[] message) {
        world.check(!ended, "A message came after the end of the input.");
        world.check(
                arrived < sent.size() && Arrays.equals(message, sent.get(arrived)),
                "Message %d, of %d bytes, is not the one that was sent.",
                arrived,
                message.length);
        arrived++;
    }

    void onEndOfInput() {
        world.check(!ended && arrived == sent.size(), "The input ended after %d of %d messages.", arrived, sent.size());
        ended = true;
    }

    void onSendEnded(boolean succeeded) {
        successes += succeeded ? 1 : 0;
    }

    boolean hasLostASuccess() {
        return arrived < successes;
    }

    void onShutdownSucceeded() {
        promised = sent.size();
    }

    void checkPromise(Throwable ending) {
        world.check(
                arrived >= promised,
                "A shutdown succeeded, but only %d of %d messages came before %s",
                arrived,
                promised,
                ending);
    }
}
