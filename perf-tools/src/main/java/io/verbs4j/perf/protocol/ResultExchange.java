package io.verbs4j.perf.protocol;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.result.Bandwidth;
import java.nio.ByteBuffer;
import java.time.Duration;

/** Trades one bandwidth row each way. In a one-way test only the posting side's means anything. */
public final class ResultExchange {
    private static final int WORDS = 5;

    /** The peer's row, and the unit that its figures turned out to be in. */
    public record Answer(Bandwidth row, Unit unit) {}

    private ResultExchange() {}

    public static void send(ControlChannel channel, Bandwidth row, Unit unit) {
        tradeWords(channel, encode(row, unit));
    }

    public static Answer receive(ControlChannel channel) {
        return decode(tradeWords(channel, new long[WORDS]));
    }

    public static Answer trade(ControlChannel channel, Bandwidth row, Unit unit) {
        return decode(tradeWords(channel, encode(row, unit)));
    }

    static long[] encode(Bandwidth row, Unit unit) {
        return new long[] {
            row.size(),
            row.messages(),
            Double.doubleToLongBits(unit.of(row.peakBytesPerSecond())),
            Double.doubleToLongBits(unit.of(row.averageBytesPerSecond())),
            Double.doubleToLongBits(row.averageRate() / 1e6)
        };
    }

    static Answer decode(long[] words) {
        long size = words[0];
        double peak = Double.longBitsToDouble(words[2]);
        double average = Double.longBitsToDouble(words[3]);
        double rate = Double.longBitsToDouble(words[4]) * 1e6;
        // The unit is not sent, but it cancels: the rate and the size give the average in any unit.
        double peakRate = average > 0 ? rate * (peak / average) : 0;
        if (size < 1 || size > Integer.MAX_VALUE || words[1] < 0 || !isRate(rate) || !isRate(peakRate)) {
            throw new PeerException("The peer sent a result that makes no sense. " + PeerException.SAME_OPTIONS);
        }
        return new Answer(new Bandwidth(size, words[1], peakRate, rate), Unit.thatGives(average, rate * size));
    }

    private static boolean isRate(double value) {
        return value >= 0 && value < 1e15;
    }

    private static long[] tradeWords(ControlChannel channel, long[] ours) {
        long[] theirs = new long[WORDS];
        for (int index = 0; index < WORDS; index++) {
            // Under -b the peer's run may outlast ours.
            Duration timeout = index == 0 ? ControlChannel.WHILE_PEER_LIVES : channel.stepTimeout();
            byte[] word = ByteBuffer.allocate(Long.BYTES).putLong(ours[index]).array();
            theirs[index] = ByteBuffer.wrap(channel.exchange(word, () -> channel.receive(Long.BYTES, timeout)))
                    .getLong();
        }
        return theirs;
    }
}
