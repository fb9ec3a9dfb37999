package io.verbs4j.check.verify;

import io.verbs4j.Batch;
import io.verbs4j.Completions;
import io.verbs4j.Operation;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps one direction of a rail full for a while, and measures its rate.
 *
 * <p>It reposts one prepared list of requests for each queue pair, of which only the last is signaled where the device allows that. That costs so little
 * CPU time that the figure does not depend on the JIT compiler, and the thread can sleep between polls. It also measures how
 * long the thread was kept off its core, so that a starved process is not taken for a slow network.
 */
final class LoadLoop {
    private static final int LIST_BYTES = 1 << 20;
    private static final int MAX_LIST_LENGTH = 64;
    private static final int MAX_POLL = 256;
    private static final long SLEEP_NANOS = 50_000;

    /** With less than this in flight, the NIC could run dry during a sleep. */
    private static final long MIN_BYTES_TO_SLEEP = 32 << 20;

    /** A longer gap between two polls means that the thread had no core, and outlasts a fast NIC's queue. */
    static final long LONG_GAP_NANOS = 5_000_000;

    /** How much work to keep queued. More would only prolong the test on a slow rail. */
    private static final double QUEUED_SECONDS = 0.025;

    private static final int WARM_UP_DIVISOR = 10;

    private final RailEndpoint endpoint;
    private final Batch[] lists;
    private final int completionsPerList;

    /** How many completions each queue pair owes. */
    private final int[] owed;

    private final Completions done;
    private final long listBytes;
    private final int maxWindow;

    /** How many lists each queue pair keeps in flight. */
    private int window = 1;

    LoadLoop(RailEndpoint endpoint, Operation operation) {
        this.endpoint = endpoint;
        int size = endpoint.spec.messageSize(operation);
        int length = Math.clamp(LIST_BYTES / size, 1, MAX_LIST_LENGTH);
        listBytes = (long) length * size;
        maxWindow = endpoint.spec.depth() / length;
        lists = new Batch[endpoint.spec.queuePairs()];
        Arrays.setAll(lists, index -> endpoint.queues.prepare(index, new RailQueues.Work(operation, 0, size, length)));
        completionsPerList = endpoint.queues.completionsOf(length);
        owed = new int[lists.length];
        done = endpoint.completions.newBuffer(Math.min(lists.length * maxWindow * completionsPerList, MAX_POLL));
    }

    Sample measure(Duration length) {
        endpoint.moveThreadToDevice();
        double bytesPerSecond = run(length.dividedBy(WARM_UP_DIVISOR)).potential() * 1e9 / Byte.SIZE;
        window = Math.clamp((long) (bytesPerSecond * QUEUED_SECONDS / lists.length / listBytes), window, maxWindow);
        return run(length);
    }

    /** The time runs from the first post to the last completion, so the figure is never too high. */
    private Sample run(Duration length) {
        long start = System.nanoTime();
        long end = start + length.toNanos();
        long limit = end + RailEndpoint.TRANSFER_LIMIT.toNanos();
        long completed = 0;
        long starvedNanos = 0;
        long now = start;
        int inFlight = refill();
        while (inFlight > 0) {
            int arrived = endpoint.completions.poll(done);
            while (done.next()) {
                RailEndpoint.requireSuccess(done);
                owed[(int) done.id()]--;
            }
            long gap = System.nanoTime() - now;
            now += gap;
            completed += arrived;
            inFlight -= arrived;
            boolean posting = now - end < 0;
            if (gap > LONG_GAP_NANOS || (posting && inFlight == 0)) {
                starvedNanos += gap;
            }
            if (arrived > inFlight && posting) {
                window = Math.min(2 * window, maxWindow);
            }
            if (now - limit > 0 && inFlight > 0) {
                throw RailEndpoint.tooSlow(RailEndpoint.TRANSFER_LIMIT);
            }
            inFlight += posting ? refill() : 0;
            if (arrived == 0 && (window < maxWindow || listBytes * maxWindow * lists.length >= MIN_BYTES_TO_SLEEP)) {
                LockSupport.parkNanos(SLEEP_NANOS);
            }
        }
        double nanos = (double) (now - start);
        return new Sample(
                (double) completed / completionsPerList * listBytes * Byte.SIZE / nanos, starvedNanos / nanos);
    }

    /** Returns how many completions the lists that it posted will have. */
    private int refill() {
        int posted = 0;
        for (int index = 0; index < lists.length; index++) {
            while (owed[index] <= (window - 1) * completionsPerList) {
                owed[index] += completionsPerList;
                posted += completionsPerList;
                lists[index].rewind();
                lists[index].post();
            }
        }
        return posted;
    }
}
