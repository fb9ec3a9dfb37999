package io.verbs4j.perf.protocol;

import io.verbs4j.Mtu;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Unit;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What the two sides settle before they create anything.
 *
 * @param cycleBuffer small messages step through this many bytes
 * @param cacheLine each step is a multiple of this
 * @param steps false when messages must all go to one place, to be validated there
 * @param peerUnit the unit of a C peer that has told us its own
 */
public record Handshake(
        int cycleBuffer,
        int cacheLine,
        boolean steps,
        Mtu peerMtu,
        @Nullable Unit peerUnit) {
    public static final int OWN_CYCLE_BUFFER = 4096;
    public static final int OWN_CACHE_LINE = 64;

    private static final int MAX_CYCLE_BUFFER = 1 << 28;
    private static final int MAX_CACHE_LINE = 4096;

    public static Handshake negotiate(ControlChannel channel, Version version, Plan plan, Mtu ownMtu, int deviceReads) {
        int cycleBuffer = larger(channel, "cycle buffer", OWN_CYCLE_BUFFER, MAX_CYCLE_BUFFER);
        int cacheLine = larger(channel, "cache line", OWN_CACHE_LINE, MAX_CACHE_LINE);
        int ownCode = Integer.numberOfTrailingZeros(ownMtu.bytes() / 128);
        byte[] mtu = channel.exchange(new byte[] {(byte) ('0' + ownCode), 0});
        if (mtu[0] < '1' || mtu[0] > '5') {
            throw new PeerException("The peer sent the MTU code " + PeerException.printable(mtu)
                    + ", not 1 to 5. Check that its port is up, or pass -m there.");
        }
        Mtu peerMtu = Mtu.ofBytes(128 << (mtu[0] - '0'));
        Unit peerUnit = version.tradesBlockWith(channel.isClient())
                ? ParameterBlock.trade(channel, plan.within(ownMtu.min(peerMtu)), deviceReads)
                : null;
        return new Handshake(cycleBuffer, cacheLine, !plan.mode().validates(), peerMtu, peerUnit);
    }

    /** For a queue pair connected to itself, whose buffers the peer has no say in. */
    public Handshake withOwnSizes() {
        return new Handshake(OWN_CYCLE_BUFFER, OWN_CACHE_LINE, steps, peerMtu, peerUnit);
    }

    private static int larger(ControlChannel channel, String subject, int ours, int most) {
        int theirs = ByteBuffer.wrap(channel.exchange(
                        ByteBuffer.allocate(Integer.BYTES).putInt(ours).array()))
                .getInt();
        if (theirs < 0 || theirs > most) {
            throw new PeerException("The peer asks for a " + subject + " of " + Integer.toUnsignedString(theirs)
                    + " bytes, and we allow " + most + ". Check that it is a perftest or verbs4j tool.");
        }
        return Math.max(ours, theirs);
    }

    /** The bytes that each queue pair may touch, on either side. */
    public int slot(int largestSize) {
        return Math.max(largestSize, cycleBuffer);
    }

    /** How far successive messages lie apart; 0 for those too large to step. */
    public int step(int size) {
        return !steps || size > cycleBuffer / 2 ? 0 : Math.ceilDiv(size, cacheLine) * cacheLine;
    }

    /** Where the last message lies before the steps start again. */
    public int lastOffset(int step) {
        return step == 0 ? 0 : (cycleBuffer / step - 1) * step;
    }
}
