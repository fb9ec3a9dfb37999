package io.verbs4j.transport.internal.nic;

import io.verbs4j.transport.internal.wire.Route;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One engine's completion queues on one port. It has none until a link is wanted. It gets another after a reset, and when the last
 * is full and the device cannot resize it.
 */
final class VerbsQueues implements LinkQueue {
    private static final int FIRST_LINKS = 32;

    private final VerbsNic nic;
    private final VerbsMemory scratch;
    private final Runnable onNotification;

    /** The engine reads it without a lock. */
    private volatile VerbsQueue[] queues = {};

    VerbsQueues(VerbsNic nic, VerbsMemory scratch, Runnable onNotification) {
        this.scratch = scratch;
        this.nic = nic;
        this.onNotification = onNotification;
    }

    @Override
    public Link createLink(Route route, Link.Listener listener) {
        return create(route, place -> place.createLink(route, listener));
    }

    @Override
    public Door createDoor(Route route, Link.Listener listener) {
        return create(route, place -> place.createDoor(route, listener, scratch));
    }

    private <T> T create(Route route, Function<VerbsQueue.Place, T> creation) {
        nic.requireOffered(route);
        PortContext context = nic.context();
        try {
            return creation.apply(reserve(context));
        } catch (RuntimeException refusal) {
            throw context.explain(refusal);
        }
    }

    private synchronized VerbsQueue.Place reserve(PortContext context) {
        queues = Stream.of(queues).filter(queue -> !queue.isDead()).toArray(VerbsQueue[]::new);
        int links = 0;
        for (VerbsQueue queue : queues) {
            if (queue.context.equals(context)) {
                VerbsQueue.Place place = queue.reserve();
                if (place != null) {
                    return place;
                }
                links += queue.capacity();
            }
        }
        VerbsQueue added = new VerbsQueue(nic, context, Math.max(FIRST_LINKS, 2 * links), onNotification);
        queues = Stream.concat(Stream.of(queues), Stream.of(added)).toArray(VerbsQueue[]::new);
        return Objects.requireNonNull(added.reserve());
    }

    @Override
    public int poll() {
        int count = 0;
        for (VerbsQueue queue : queues) {
            count += queue.poll();
        }
        return count;
    }

    @Override
    public void requestNotification() {
        for (VerbsQueue queue : queues) {
            queue.requestNotification();
        }
    }

    @Override
    public void checkDevice() {
        for (VerbsQueue queue : queues) {
            queue.checkDevice();
        }
    }
}
