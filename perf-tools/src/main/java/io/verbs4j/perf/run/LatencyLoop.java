package io.verbs4j.perf.run;

import io.verbs4j.Batch;
import io.verbs4j.SendRequest;
import io.verbs4j.perf.link.WorkerResources;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * A loop with one request in flight. The clock is read just before each post, so every sample spans a whole
 * operation; the sample is filed just after, while the request is on the wire.
 */
public abstract class LatencyLoop extends Loop {
    private static final long LONGEST_SAMPLE = TimeUnit.HOURS.toNanos(1);
    private static final int SIGNIFICANT_DIGITS = 3;
    private static final int WARM_UP_MESSAGES = 12;

    long messages;
    int size;

    private final Requests requests;
    private final Batch batch;
    private final Histogram samples = new Histogram(LONGEST_SAMPLE, SIGNIFICANT_DIGITS);
    private final Histogram margins = new Histogram(samples);
    private volatile Histogram current = samples;
    /** The first samples, in order. The last place takes all the rest. */
    private final long[] inOrder;

    private int filed;

    /** It keeps so many samples in order. */
    LatencyLoop(WorkerResources resources, int listed) {
        super(resources);
        requests = Requests.of(
                resources.pairings().getFirst(), resources.spec().mode().verb());
        batch = requests.newBatch(1);
        inOrder = new long[listed + 1];
    }

    @Override
    public final void prepare(int size, long messages, boolean inline) {
        this.messages = messages;
        this.size = size;
        samples.reset();
        filed = 0;
        batch.clear();
        SendRequest request = requests.stage(batch, 0, 0, size).signaled();
        if (inline) {
            request.inline();
        }
    }

    @Override
    final void warmUpRound(int round, int size, boolean inline) {
        prepare(size, WARM_UP_MESSAGES, inline);
        run();
        queue.poll(done);
    }

    @Override
    final void count(boolean counting) {
        current = counting ? samples : margins;
    }

    final void post() {
        batch.rewind();
        requireRoom(batch.post() == 1);
    }

    final void file(long nanos) {
        current.recordValue(Math.min(nanos, LONGEST_SAMPLE));
        inOrder[filed] = nanos;
        filed = Math.min(filed + 1, inOrder.length - 1);
    }

    /** Round trips, in nanoseconds. */
    public final Histogram samples() {
        return samples.copy();
    }

    public final long[] samplesInOrder() {
        return Arrays.copyOf(inOrder, filed);
    }
}
