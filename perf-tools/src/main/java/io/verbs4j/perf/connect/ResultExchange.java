package io.verbs4j.perf.connect;

import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.result.Bandwidth;
import java.nio.ByteBuffer;

/** Carries the client's last bandwidth row to the server, which measured nothing itself. */
public final class ResultExchange {
    private ResultExchange() {}

    public static void send(ControlChannel channel, Bandwidth row, Unit unit) {
        trade(channel, row.size());
        trade(channel, row.messages());
        trade(channel, Double.doubleToLongBits(unit.of(row.peakBytesPerSecond())));
        trade(channel, Double.doubleToLongBits(unit.of(row.averageBytesPerSecond())));
        trade(channel, Double.doubleToLongBits(row.averageRate() / 1e6));
    }

    public static Bandwidth receive(ControlChannel channel) {
        long size = trade(channel, 0);
        long messages = trade(channel, 0);
        double peak = Double.longBitsToDouble(trade(channel, 0));
        double average = Double.longBitsToDouble(trade(channel, 0));
        double rate = Double.longBitsToDouble(trade(channel, 0)) * 1e6;
        // The client's unit is not sent, but it cancels: the rate and the size give the average in any unit.
        double peakRate = average > 0 ? rate * (peak / average) : 0;
        if (size < 1 || size > Integer.MAX_VALUE || messages < 0 || !isRate(rate) || !isRate(peakRate)) {
            throw new PeerException("The peer sent a result that makes no sense. " + PeerException.SAME_OPTIONS);
        }
        return new Bandwidth(size, messages, peakRate, rate);
    }

    private static boolean isRate(double value) {
        return value >= 0 && value < 1e15;
    }

    private static long trade(ControlChannel channel, long ours) {
        return ByteBuffer.wrap(channel.exchange(
                        ByteBuffer.allocate(Long.BYTES).putLong(ours).array()))
                .getLong();
    }
}
