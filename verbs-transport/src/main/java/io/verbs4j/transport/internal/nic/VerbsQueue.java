package io.verbs4j.transport.internal.nic;

import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.RcQueuePair;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.Credits;
import io.verbs4j.transport.internal.wire.Route;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A completion queue that grows with the number of its links, if its device can resize it. */
final class VerbsQueue {
    private static final int ENTRIES_PER_LINK = Nic.SEND_DEPTH + Credits.RECEIVES;
    private static final int COMPLETIONS_PER_POLL = 32;

    /** Room for one link. */
    record Place(VerbsQueue owner, long id) {
        Link createLink(Route route, Link.Listener listener) {
            return fill(
                    () -> owner.context.domain, route, (_, queuePair) -> new VerbsLink(owner, queuePair, id, listener));
        }

        Door createDoor(Route route, Link.Listener listener, VerbsMemory scratch) {
            return fill(
                    owner.context.device::createProtectionDomain,
                    route,
                    (domain, queuePair) -> new VerbsDoor(owner, queuePair, id, listener, domain, scratch));
        }

        private <T extends VerbsLink> T fill(
                Supplier<ProtectionDomain> domains, Route route, BiFunction<ProtectionDomain, RcQueuePair, T> wrap) {
            ProtectionDomain domain = null;
            RcQueuePair queuePair = null;
            try {
                domain = domains.get();
                queuePair = owner.context.createQueuePair(domain, route, owner.queue);
                queuePair.moveToInit();
                T link = wrap.apply(domain, queuePair);
                owner.setSlot(id, link);
                return link;
            } catch (RuntimeException | OutOfMemoryError refused) {
                owner.setSlot(id, null);
                if (queuePair != null) {
                    queuePair.close();
                }
                if (domain != null && !domain.equals(owner.context.domain)) {
                    domain.close();
                }
                throw refused;
            }
        }
    }

    final VerbsNic nic;
    final PortContext context;

    private final CompletionQueue queue;
    private final Completions done;
    private final BitSet usedSlots = new BitSet();
    private final ArrayDeque<Runnable> reports = new ArrayDeque<>();
    private final Runnable onNotification;

    /** A request's id has its link's slot in the lower half, and a serial number that tells the slot's users apart. */
    private volatile AtomicReferenceArray<@Nullable VerbsLink> links;

    private long serial;
    private boolean resizes = true;
    private volatile @Nullable RuntimeException failure;

    VerbsQueue(VerbsNic nic, PortContext context, int wantedLinks, Runnable onNotification) {
        this.nic = nic;
        this.context = context;
        this.onNotification = onNotification;
        links = new AtomicReferenceArray<>(Math.min(wantedLinks, mostLinks()));
        CompletionChannel channel = context.device.createCompletionChannel();
        try {
            queue = channel.createCompletionQueue(capacity() * ENTRIES_PER_LINK);
            queue.onNotification(onNotification);
            done = queue.newBuffer(COMPLETIONS_PER_POLL);
            queue.requestNotification(); // The engine may be asleep already.
        } catch (RuntimeException | OutOfMemoryError refused) {
            channel.close();
            throw refused;
        }
    }

    private int mostLinks() {
        return Math.max(1, context.device.attributes().maxCompletions() / ENTRIES_PER_LINK);
    }

    int capacity() {
        return links.length();
    }

    /** Returns whether its device has gone, and it has no link left to tell. */
    boolean isDead() {
        synchronized (usedSlots) {
            return failure != null && usedSlots.isEmpty();
        }
    }

    /** Returns null if it is full. */
    @Nullable
    Place reserve() {
        synchronized (usedSlots) {
            int slot = usedSlots.nextClearBit(0);
            if (slot == capacity() && !enlarge()) {
                return null;
            }
            usedSlots.set(slot);
            return new Place(this, ++serial << Integer.SIZE | slot);
        }
    }

    private boolean enlarge() {
        AtomicReferenceArray<@Nullable VerbsLink> old = links;
        int wanted = Math.min(old.length() + old.length() / 4, mostLinks());
        if (!resizes || wanted <= old.length()) {
            return false;
        }
        try {
            grow(wanted * ENTRIES_PER_LINK);
        } catch (VerbsException refused) {
            resizes = false;
            return false;
        }
        AtomicReferenceArray<@Nullable VerbsLink> larger = new AtomicReferenceArray<>(wanted);
        IntStream.range(0, old.length()).forEach(index -> larger.set(index, old.get(index)));
        links = larger;
        return true;
    }

    /** The library doubles a size, for devices that deepen their queues. Our links never use that depth, so half is enough. */
    private void grow(int entries) {
        if (queue.capacity() < entries) {
            queue.resize(entries / 2 + 1);
        }
        if (queue.capacity() < entries) {
            queue.resize(entries);
        }
    }

    /** Null frees the slot. */
    void setSlot(long id, @Nullable VerbsLink link) {
        synchronized (usedSlots) {
            links.set((int) id, link);
            usedSlots.set((int) id, link != null);
        }
    }

    /** Runs the report of a link's failure in the next poll. */
    void reportLater(Runnable report) {
        reports.add(report);
        onNotification.run();
    }

    int poll() {
        int count = reports.size();
        while (!reports.isEmpty()) {
            reports.remove().run();
        }
        if (failure != null) {
            return count;
        }
        try {
            count += queue.poll(done);
        } catch (RuntimeException gone) {
            failLinks(gone);
            return 1;
        }
        while (done.next()) {
            VerbsLink link = links.get((int) done.id());
            if (link != null && link.id == done.id()) {
                try {
                    link.handle(done);
                } catch (RuntimeException | OutOfMemoryError thrown) {
                    link.fail(thrown); // The other links of this poll still get their completions.
                }
            }
        }
        return count;
    }

    void requestNotification() {
        try {
            if (failure == null) {
                queue.requestNotification();
            }
        } catch (RuntimeException gone) {
            failLinks(gone);
        }
    }

    void checkDevice() {
        RuntimeException known = failure;
        if (known != null) {
            failLinks(known); // A link may have been created meanwhile.
        } else if (context.hasFailed()) {
            failLinks(new IllegalStateException(PortContext.GONE));
        }
    }

    private void failLinks(RuntimeException cause) {
        failure = cause;
        context.markFailed();
        AtomicReferenceArray<@Nullable VerbsLink> all = links;
        for (int slot = 0; slot < all.length(); slot++) {
            VerbsLink link = all.get(slot);
            if (link != null) {
                link.fail(cause);
            }
        }
    }
}
