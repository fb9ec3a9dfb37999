package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionTimeoutException;
import io.verbs4j.Completions;
import io.verbs4j.CqOptions;
import io.verbs4j.Device;
import io.verbs4j.LinkLayer;
import io.verbs4j.MemoryWindow;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.FlowControl;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A port on a context of its own, with one protection domain and one completion queue. */
final class VerbsNic implements Nic {
    private static final int FIRST_LINKS = 32;
    private static final int ENTRIES_PER_LINK = SEND_DEPTH + FlowControl.RECEIVES;
    private static final int COMPLETIONS_PER_POLL = 32;
    private static final Duration LONGEST_SLEEP = Duration.ofHours(1);
    private static final int MAX_INLINE = 128;
    private static final int MAX_SPARE_WINDOWS = 256;

    /** With 7, Soft-RoCE retries for ever. */
    private static final int RETRIES = 6;

    final ProtectionDomain domain;
    final double gigabits;

    private final Device device;
    private final Port port;
    private final byte[] address;
    private final RequestLimits limits;
    private final CompletionQueue queue;
    private final Completions done;
    private final QpOptions options;
    private final Deque<MemoryWindow> spareWindows = new ArrayDeque<>();
    private final BitSet usedSlots = new BitSet();

    /** A request's id has its link's slot in the lower half, and a serial number that tells the slot's users apart. */
    private volatile AtomicReferenceArray<@Nullable VerbsLink> links = new AtomicReferenceArray<>(FIRST_LINKS);

    private long serial;
    private volatile boolean failed;

    VerbsNic(String name, int number, VerbsSettings settings) {
        device = Device.open(name);
        try {
            port = device.port(number);
            gigabits = port.totalGigabitsPerSecond();
            address = port.attributes().linkLayer() == LinkLayer.ETHERNET
                    ? port.preferredGid().orElseThrow().gid().toBytes()
                    : new byte[0];
            domain = device.createProtectionDomain();
            boolean hardware = device.attributes().kernelBypass();
            limits = hardware
                    ? RequestLimits.HARDWARE
                    : RequestLimits.ofSoftware(port.attributes().activeMtu());
            // A software device does its work on the cores that spinning would take.
            Duration spin = hardware ? settings.spin() : Duration.ZERO;
            queue = device.createCompletionChannel()
                    .createCompletionQueue(
                            CqOptions.ofCapacity(FIRST_LINKS * ENTRIES_PER_LINK).spin(spin));
            done = queue.newBuffer(COMPLETIONS_PER_POLL);
            options = QpOptions.on(port)
                    .completions(queue)
                    .sendDepth(SEND_DEPTH)
                    .receiveDepth(FlowControl.RECEIVES)
                    .maxInline(MAX_INLINE)
                    .remoteAccess(Access.REMOTE_READ, Access.REMOTE_WRITE)
                    .trafficClass(settings.trafficClass())
                    .serviceLevel(settings.serviceLevel())
                    .ackTimeout(settings.ackTimeout())
                    .retryCount(RETRIES)
                    // Credits guarantee a receive, so a missing one is a fault.
                    .receiverRetryCount(0);
        } catch (RuntimeException failure) {
            device.close();
            throw failure;
        }
    }

    @Override
    public String name() {
        return port.toString();
    }

    @Override
    public String network() {
        return address.length == 0 ? "InfiniBand" : "RoCE";
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public RequestLimits limits() {
        return limits;
    }

    boolean hasFailed() {
        return failed || device.hasFailed();
    }

    @Override
    public Link createLink(Link.Listener listener) {
        long id = reserveSlot();
        try {
            VerbsLink link = new VerbsLink(this, domain.createRcQueuePair(options), id, listener);
            setSlot(id, link);
            return link;
        } catch (RuntimeException failure) {
            setSlot(id, null);
            throw failure;
        }
    }

    private long reserveSlot() {
        synchronized (usedSlots) {
            int slot = usedSlots.nextClearBit(0);
            AtomicReferenceArray<@Nullable VerbsLink> old = links;
            if (slot == old.length()) {
                int capacity = Math.min(
                        2 * slot, Math.max(slot + 1, device.attributes().maxCompletions() / ENTRIES_PER_LINK));
                queue.resize(capacity * ENTRIES_PER_LINK);
                AtomicReferenceArray<@Nullable VerbsLink> larger = new AtomicReferenceArray<>(capacity);
                IntStream.range(0, slot).forEach(index -> larger.set(index, old.get(index)));
                links = larger;
            }
            usedSlots.set(slot);
            return ++serial << Integer.SIZE | slot;
        }
    }

    /** Null frees the slot. */
    void setSlot(long id, @Nullable VerbsLink link) {
        synchronized (usedSlots) {
            links.set((int) id, link);
            usedSlots.set((int) id, link != null);
        }
    }

    /** Creating a window is a command to the firmware, so unbound ones are kept. */
    MemoryWindow takeWindow() {
        MemoryWindow spare;
        synchronized (spareWindows) {
            spare = spareWindows.poll();
        }
        return spare == null ? domain.createWindow() : spare;
    }

    void giveBack(MemoryWindow window) {
        synchronized (spareWindows) {
            if (spareWindows.size() < MAX_SPARE_WINDOWS) {
                spareWindows.add(window);
                return;
            }
        }
        Thread.startVirtualThread(window::close);
    }

    @Override
    public boolean poll() {
        try {
            queue.await(done, LONGEST_SLEEP);
        } catch (CompletionTimeoutException | InterruptedException nothingYet) {
            return true;
        } catch (VerbsException | IllegalStateException gone) {
            failed = true;
            AtomicReferenceArray<@Nullable VerbsLink> all = links;
            IntStream.range(0, all.length())
                    .mapToObj(all::get)
                    .filter(Objects::nonNull)
                    .forEach(link -> link.fail(gone));
            return false;
        }
        while (done.next()) {
            VerbsLink link = links.get((int) done.id());
            if (link != null && link.id == done.id()) {
                try {
                    link.handle(done);
                } catch (RuntimeException | OutOfMemoryError failure) {
                    link.fail(failure); // The other links of this poll still get their completions.
                }
            }
        }
        return true;
    }

    void close() {
        device.close();
    }
}
