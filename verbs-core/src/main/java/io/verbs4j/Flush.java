package io.verbs4j;

import io.verbs4j.internal.runtime.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Waits until every request of a stopped queue pair has completed. A last, empty request on each queue is flushed after
 * all the others. What comes before it goes to the completion queue's backlog, so nobody else has to poll meanwhile.
 */
final class Flush implements AutoCloseable {
    private static final long SHORTEST_PAUSE_NANOS = 50_000;
    private static final long LONGEST_PAUSE_NANOS = 5_000_000;

    private static final class Marker {
        final long id = ThreadLocalRandom.current().nextLong();
        final WorkQueue queue;

        final @Nullable AddressHandle destination;
        boolean posted;
        volatile boolean arrived;

        Marker(WorkQueue queue, @Nullable AddressHandle destination) {
            this.queue = queue;

            this.destination = destination;
        }
    }

    private final QueuePair queuePair;
    private final List<Marker> markers = new ArrayList<>();
    private BooleanSupplier condition = () -> true;

    Flush(QueuePair queuePair) {
        this.queuePair = queuePair;
    }

    /** Adds a queue to wait for. A datagram's marker needs a destination, which closes with this object. */
    void add(WorkQueue queue, CompletionQueue completions, @Nullable AddressHandle destination) {
        Marker marker = new Marker(queue, destination);
        markers.add(marker);
        completions.withBacklog(backlog -> backlog.expect(marker.id, queuePair.status, () -> marker.arrived = true));
    }

    /** A shared queue takes no marker. The device tells by an event when the queue pair has taken its last receive. */
    void addSharedReceives() {
        addCondition(() -> queuePair.status.tookLastSharedReceive);
    }

    /** Sets something else to wait for. Once it holds, one more poll must find all that it announces. */
    void addCondition(BooleanSupplier done) {
        condition = done;
    }

    /** Returns false if time ran out, or the device has gone. */
    boolean await(Deadline deadline) throws InterruptedException {
        DeviceEvents events = queuePair.domain.device.events;
        for (long pause = SHORTEST_PAUSE_NANOS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
            events.collect();
            // Read before the poll, which then finds every completion that the event announces.
            boolean holds = condition.getAsBoolean();
            queuePair.completionQueues.forEach(CompletionQueue::prefetch);
            if (holds && markers.stream().allMatch(marker -> marker.arrived)) {
                return true;
            }
            if (deadline.nanosLeft() == 0 || events.deviceHasFailed()) {
                return false;
            }
            markers.forEach(this::post);
            Thread.sleep(Duration.ofNanos(Math.min(pause, deadline.nanosLeft())));
        }
    }

    /** A full queue takes its marker once some of its completions are polled. */
    private void post(Marker marker) {
        queuePair.whileStopped(() -> {
            if (!marker.posted && marker.queue.postMarker(marker.id, marker.destination)) {
                marker.posted = true;
                queuePair.moveToError(); // Soft-RoCE flushes receives only at that step
            }
        });
    }

    /** A marker that has not arrived stays hidden from pollers until its queue pair is reset or destroyed. */
    @Override
    public void close() {
        for (Marker marker : markers) {

            if (marker.destination != null) {
                marker.destination.close();
            }
        }
    }
}
