package io.verbs4j.perf.protocol;

import io.verbs4j.Mtu;
import io.verbs4j.UdQueuePair;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.support.ToolException;
import java.nio.ByteBuffer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What the two sides agree on before they create their queue pairs, and the layout of the buffers that follows from it.
 *
 * @param cycleBuffer perftest's cycle_buffer: successive small messages go to successive offsets within this many bytes
 * @param cacheLine perftest's cache_line_size: the distance between two such offsets is a multiple of this
 * @param steps false if all messages must go to the same offset, so that their data can be validated there
 * @param peerUnit the unit in which a C peer reports bandwidth, if it sent a parameter block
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

    /** A validated round has at most so many bytes, unless one message or one list for each queue pair is more. */
    private static final int VALIDATED_BYTES = 1 << 20;

    /** The function gives the most bytes in one message at an MTU. */
    public static Handshake negotiate(
            ControlChannel channel,
            Version version,
            Plan plan,
            Mtu ownMtu,
            int deviceReads,
            ToIntFunction<Mtu> largestMessage) {
        int cycleBuffer = agreeOnLarger(channel, "cycle buffer", cycleBufferFor(plan), MAX_CYCLE_BUFFER);
        int cacheLine = agreeOnLarger(channel, "cache line", OWN_CACHE_LINE, MAX_CACHE_LINE);
        // The MTU travels as the digit of its enum ibv_mtu value, from 1 for 256 bytes to 5 for 4096.
        int ownCode = Integer.numberOfTrailingZeros(ownMtu.bytes() / 128);
        byte[] mtu = channel.exchange(new byte[] {(byte) ('0' + ownCode), 0});
        if (mtu[0] < '1' || mtu[0] > '5') {
            throw new PeerException("The peer sent the MTU code " + PeerException.printable(mtu)
                    + ", not 1 to 5. Check that its port is up, or pass -m there.");
        }
        Mtu peerMtu = Mtu.ofBytes(128 << (mtu[0] - '0'));
        int largest = largestMessage.applyAsInt(ownMtu.min(peerMtu));
        Unit peerUnit = version.exchangesParameterBlock(channel.isClient())
                ? ParameterBlock.exchange(
                        channel, plan.within(largest), Math.min(plan.load().largestSize(), largest), deviceReads)
                : null;
        return new Handshake(
                cycleBuffer, cacheLine, !plan.mode().validates() || plan.tool().measuresBandwidth(), peerMtu, peerUnit);
    }

    /** To be validated, each message of a round needs a place of its own. Sends need twice that, since their receives may be shared. */
    private static int cycleBufferFor(Plan plan) {
        if (!plan.mode().validates() || !plan.tool().measuresBandwidth()) {
            return OWN_CYCLE_BUFFER;
        }
        Load load = plan.load();
        long place =
                Math.ceilDiv((long) load.largestSize() + UdQueuePair.HEADER_BYTES, OWN_CACHE_LINE) * OWN_CACHE_LINE;
        long ofList = load.postList() == 1
                ? 0
                : place * load.postList() * (plan.mode().verb().sends() ? 2 : 1);
        if (ofList > MAX_CYCLE_BUFFER) {
            throw new ToolException("--data_validation has no room for a list of " + load.postList()
                    + " such messages. Pass a smaller -l or -s.");
        }
        return (int) Math.max(
                Math.max(OWN_CYCLE_BUFFER, ofList),
                Math.min(VALIDATED_BYTES / load.queuePairs(), place * load.depth()));
    }

    /** Returns how many messages of this size go to different offsets. */
    public int places(int size) {
        int step = step(size);
        return step == 0 ? 1 : cycleBuffer / step;
    }

    /** Returns a copy with this side's own sizes, for a queue pair that is connected to itself and not to the peer. */
    public Handshake withOwnSizes() {
        return new Handshake(OWN_CYCLE_BUFFER, OWN_CACHE_LINE, steps, peerMtu, peerUnit);
    }

    private static int agreeOnLarger(ControlChannel channel, String subject, int ours, int max) {
        int theirs = ByteBuffer.wrap(channel.exchange(
                        ByteBuffer.allocate(Integer.BYTES).putInt(ours).array()))
                .getInt();
        if (theirs < 0 || theirs > max) {
            throw new PeerException("The peer asks for a " + subject + " of " + Integer.toUnsignedString(theirs)
                    + " bytes, and we allow " + max + ". Check that it is a perftest or verbs4j tool.");
        }
        return Math.max(ours, theirs);
    }

    /** Returns the size of the part of the buffer that each queue pair uses, which is the same on both sides. */
    public int slot(int largestSize) {
        return Math.max(largestSize, cycleBuffer);
    }

    /** Returns the distance between the offsets of successive messages, or 0 if they all use the same offset. */
    public int step(int size) {
        return !steps || size > cycleBuffer / 2 ? 0 : Math.ceilDiv(size, cacheLine) * cacheLine;
    }

    /** Returns the last offset in the cycle buffer, after which messages start again at offset 0. */
    public int lastOffset(int step) {
        return step == 0 ? 0 : (cycleBuffer / step - 1) * step;
    }
}
