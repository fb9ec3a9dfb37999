package io.verbs4j.transport.internal.nic;

import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.transport.internal.wire.Credits;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A completion queue that grows with the number of its links. */
final class VerbsQueue implements LinkQueue {
    private static final int FIRST_LINKS = 32;
    private static final int ENTRIES_PER_LINK = Nic.SEND_DEPTH + Credits.RECEIVES;
    private static final int COMPLETIONS_PER_POLL = 32;

    final VerbsNic nic;

    private final CompletionQueue queue;
    private final Completions done;
    private final QpOptions options;
    private final BitSet usedSlots = new BitSet();
    private final ArrayDeque<Runnable> reports = new ArrayDeque<>();
    private final Runnable onNotification;

    /** A request's id has its link's slot in the lower half, and a serial number that tells the slot's users apart. */
    private volatile AtomicReferenceArray<@Nullable VerbsLink> links = new AtomicReferenceArray<>(FIRST_LINKS);

    private long serial;
    private @Nullable RuntimeException failure;

    VerbsQueue(VerbsNic nic, QpOptions options, Runnable onNotification) {
        this.nic = nic;
        this.onNotification = onNotification;
        queue = nic.device.createCompletionChannel().createCompletionQueue(FIRST_LINKS * ENTRIES_PER_LINK);
        queue.onNotification(onNotification);
        done = queue.newBuffer(COMPLETIONS_PER_POLL);
        this.options = options.completions(queue);
    }

    @Override
    public Link createLink(Link.Listener listener) {
        long id = reserveSlot();
        RcQueuePair queuePair = null;
        try {
            queuePair = nic.domain.createRcQueuePair(options);
            queuePair.moveToInit();
            VerbsLink link = new VerbsLink(this, queuePair, id, listener);
            setSlot(id, link);
            return link;
        } catch (RuntimeException | OutOfMemoryError refused) {
            setSlot(id, null);
            if (queuePair != null) {
                queuePair.close();
            }
            throw refused;
        }
    }

    private long reserveSlot() {
        synchronized (usedSlots) {
            int slot = usedSlots.nextClearBit(0);
            AtomicReferenceArray<@Nullable VerbsLink> old = links;
            if (slot == old.length()) {
                int most = nic.device.attributes().maxCompletions() / ENTRIES_PER_LINK;
                int capacity = Math.min(slot + slot / 4, Math.max(slot + 1, most));
                grow(capacity * ENTRIES_PER_LINK);
                AtomicReferenceArray<@Nullable VerbsLink> larger = new AtomicReferenceArray<>(capacity);
                IntStream.range(0, slot).forEach(index -> larger.set(index, old.get(index)));
                links = larger;
            }
            usedSlots.set(slot);
            return ++serial << Integer.SIZE | slot;
        }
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

    @Override
    public int poll() {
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

    @Override
    public void requestNotification() {
        try {
            if (failure == null) {
                queue.requestNotification();
            }
        } catch (RuntimeException gone) {
            failLinks(gone);
        }
    }

    @Override
    public void checkDevice() {
        if (failure != null) {
            failLinks(failure); // A link may have been created meanwhile.
        } else if (nic.hasFailed()) {
            failLinks(new IllegalStateException("The NIC has been reset or removed."));
        }
    }

    private void failLinks(RuntimeException cause) {
        failure = cause;
        nic.markFailed();
        AtomicReferenceArray<@Nullable VerbsLink> all = links;
        for (int slot = 0; slot < all.length(); slot++) {
            VerbsLink link = all.get(slot);
            if (link != null) {
                link.fail(cause);
            }
        }
    }
}
