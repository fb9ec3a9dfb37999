package io.verbs4j.perf.run;

import io.verbs4j.SendBatch;
import io.verbs4j.perf.connect.Endpoint.Connection;
import io.verbs4j.perf.connect.Endpoint.Share;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * A loop with one request in flight. The clock is read just before each post, so every sample spans a whole
 * operation; the sample is filed just after, while the request is on the wire.
 */
public abstract class LatencyLoop extends Loop {
    private static final long LONGEST_SAMPLE = TimeUnit.HOURS.toNanos(1);
    private static final int SIGNIFICANT_DIGITS = 3;
    private static final int REHEARSED_MESSAGES = 12;

    final Connection connection;
    final SendBatch batch;
    long messages;
    private final Histogram samples = new Histogram(LONGEST_SAMPLE, SIGNIFICANT_DIGITS);

    LatencyLoop(Share share) {
        super(share.completions());
        connection = share.connections().getFirst();
        batch = connection.queuePair().newSendBatch(1);
    }

    abstract void stage(int size, boolean inline);

    @Override
    public final void prepare(int size, long messages, boolean inline) {
        this.messages = messages;
        samples.reset();
        batch.clear();
        stage(size, inline);
    }

    @Override
    final void rehearse(int round, int size, boolean inline) {
        prepare(size, REHEARSED_MESSAGES, inline);
        run();
        queue.poll(done);
    }

    final void post() {
        batch.rewind();
        requireRoom(batch.post() == 1);
    }

    final void file(long nanos) {
        samples.recordValue(Math.min(nanos, LONGEST_SAMPLE));
    }

    /** Round trips, in nanoseconds. */
    public final Histogram samples() {
        return samples;
    }
}
