package io.verbs4j.perf.run;

import io.verbs4j.Batch;
import io.verbs4j.perf.link.WorkerResources;
import java.nio.LongBuffer;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * A timed loop with one request in flight. The clock is read just before each post, so every sample spans a whole
 * operation. The previous sample is recorded just after the post, while the NIC is busy, so that recording adds no
 * latency.
 */
public abstract class LatencyLoop extends Loop {
    private static final long LONGEST_SAMPLE = TimeUnit.HOURS.toNanos(1);
    private static final int SIGNIFICANT_DIGITS = 3;
    private static final int WARM_UP_MESSAGES = 12;

    long messages;
    int size;

    private final Requests requests;
    private final Batch batch;
    private final long gapNanos;
    private final Histogram samples = new Histogram(LONGEST_SAMPLE, SIGNIFICANT_DIGITS);
    /** Takes the samples from the margins of a -D run. Switching histograms spares the loop a branch. */
    private final Histogram discarded = new Histogram(samples);

    private volatile Histogram current = samples;
    /** The first samples, in the order taken. Later ones all overwrite the last element, which is never reported. */
    private final long[] inOrder;

    private int recorded;

    /** Besides the histogram of all samples, the loop keeps the first {@code samplesToList} in order. */
    LatencyLoop(WorkerResources resources, int samplesToList) {
        super(resources);
        requests = Requests.of(
                resources.queuePairs().getFirst(), resources.spec().mode().verb());
        batch = requests.newBatch(1);
        gapNanos =
                TimeUnit.MICROSECONDS.toNanos(resources.spec().load().polling().gapMicros());
        inOrder = new long[samplesToList + 1];
    }

    @Override
    public final void prepare(int size, long messages, boolean inline) {
        this.messages = messages;
        this.size = size;
        samples.reset();
        recorded = 0;
        batch.clear();
        requests.stage(batch, 1, 0, size, inline, true);
    }

    @Override
    final void warmUpRound(int round, int size, boolean inline) {
        prepare(size, WARM_UP_MESSAGES, inline);
        run();
        queue.poll(done); // The compiler must also have seen a poll that finds nothing.
    }

    @Override
    final void count(boolean counting) {
        current = counting ? samples : discarded;
    }

    /** Spins for the time of --latency_gap, and returns the clock's reading at its end. */
    final long awaitGap() {
        long now = System.nanoTime();
        for (long end = now + gapNanos; now - end < 0 && running; ) {
            now = System.nanoTime();
        }
        return now;
    }

    final void post() {
        batch.rewind();
        requireRoom(batch.post() == 1);
    }

    final void record(long nanos) {
        current.recordValue(Math.min(nanos, LONGEST_SAMPLE));
        inOrder[recorded] = nanos;
        recorded = Math.min(recorded + 1, inOrder.length - 1);
    }

    /** Returns a copy of the histogram of round-trip times, in nanoseconds. */
    public final Histogram samples() {
        return samples.copy();
    }

    /** Returns the samples themselves, which the next run overwrites. */
    public final LongBuffer samplesInOrder() {
        return LongBuffer.wrap(inOrder, 0, recorded);
    }
}
