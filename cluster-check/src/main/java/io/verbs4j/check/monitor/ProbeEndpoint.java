package io.verbs4j.check.monitor;

import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionStatus;
import io.verbs4j.CompletionTimeoutException;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.QpState;
import io.verbs4j.QueuePair;
import io.verbs4j.UdQueuePair;
import io.verbs4j.VerbsException;
import io.verbs4j.tools.support.Deadline;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** A port's datagram queue pair. Its memory grants no remote access, and a datagram cannot name memory anyway. */
final class ProbeEndpoint implements AutoCloseable {
    private static final int SLOT_BYTES = UdQueuePair.HEADER_BYTES + Probe.MAX_BYTES;

    /** The probes that arrive while this process is paused wait here, so they are late and not lost. */
    private static final int RECEIVES = 128;

    private static final int SENDS = 32;

    /** On EFA a probe to a dead peer stays outstanding for long, and must leave room for the others. */
    private static final int SENDS_TO_SILENT_PEER = 4;

    private static final Duration ROOM_TIMEOUT = Duration.ofMillis(100);
    private static final int MAX_HANDLES = 2 * SENDS;

    /** On RoCE, failing to resolve an address blocks for a second, so it is not tried for each probe. */
    private static final Duration RESOLVE_AGAIN = Duration.ofSeconds(10);

    /** A handle on RoCE keeps the next hop's MAC address, which changes if a switch is replaced. */
    private static final Duration HANDLE_LIFETIME = Duration.ofMinutes(1);

    /** The handle is null if the address could not be resolved. */
    private record Resolution(@Nullable AddressHandle handle, Deadline expiry) {}

    private final ProtectionDomain domain;
    private final CompletionChannel channel;
    private final CompletionQueue received;
    private final CompletionQueue sent;
    private final Completions arrivals;
    private final Completions departures;
    private final MemoryRegion memory;
    private final QueuePair queuePair;
    private final Datagrams datagrams;

    /** The destination of the outstanding send in each slot. On EFA sends complete in any order. */
    private final @Nullable AddressHandle[] sending = new AddressHandle[SENDS];

    private final SequencedMap<QpAddress, Resolution> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);

    /** If this throws, closing the device frees what was made. */
    ProbeEndpoint(QpOptions options) {
        Device device = options.port().device();
        domain = device.createProtectionDomain();
        channel = device.createCompletionChannel();
        received = channel.createCompletionQueue(RECEIVES);
        // Sends complete on a queue without a channel, so that they wake nobody.
        sent = device.createCompletionQueue(SENDS);
        arrivals = received.newBuffer(16);
        departures = sent.newBuffer(SENDS);
        memory = domain.allocate((long) (RECEIVES + SENDS) * SLOT_BYTES);
        QpOptions own = options.completions(sent)
                .receiveCompletions(received)
                .sendDepth(SENDS)
                .receiveDepth(RECEIVES);
        datagrams = Datagrams.create(domain, own);
        queuePair = datagrams.queuePair();
        for (long slot = 0; slot < RECEIVES; slot++) {
            queuePair.receive(slot, memory, slot * SLOT_BYTES, SLOT_BYTES);
        }
    }

    QpAddress address() {
        return queuePair.localAddress();
    }

    /** Returns nothing if there is no route to the peer, or its address does not resolve. */
    Optional<AddressHandle> resolve(QpAddress peer) {
        Resolution known = leastRecentFirst.get(peer);
        pollSends();
        if (known == null || (known.expiry.hasPassed() && isIdle(known))) {
            Optional.ofNullable(known).map(Resolution::handle).ifPresent(AddressHandle::close);
            AddressHandle handle = null;
            try {
                handle = datagrams.resolver().apply(peer);
            } catch (VerbsException | IllegalArgumentException unreachable) {
                // Its probes count as lost.
            }
            known = new Resolution(handle, Deadline.after(handle == null ? RESOLVE_AGAIN : HANDLE_LIFETIME));
            leastRecentFirst.put(peer, known);
            if (leastRecentFirst.size() > MAX_HANDLES) {
                forgetOldestIdle();
            }
        }
        return Optional.ofNullable(known.handle);
    }

    /** A handle must outlive its sends. There are more handles than sends, so one is idle. */
    private void forgetOldestIdle() {
        QpAddress oldest = leastRecentFirst.entrySet().stream()
                .filter(each -> isIdle(each.getValue()))
                .findFirst()
                .orElseThrow()
                .getKey();
        Optional.ofNullable(leastRecentFirst.remove(oldest))
                .map(Resolution::handle)
                .ifPresent(AddressHandle::close);
    }

    private boolean isIdle(Resolution known) {
        return known.handle == null || sendsTo(known.handle) == 0;
    }

    /** Drops the datagram if the port does not get the earlier ones out, as happens under a storm of pause frames. */
    void send(Probe probe, AddressHandle destination) {
        pollSends();
        if (datagrams.waitsForPeer() && !probe.isReply() && sendsTo(destination) >= SENDS_TO_SILENT_PEER) {
            return;
        }
        // A process that was paused answers many probes at once.
        for (Deadline limit = Deadline.after(ROOM_TIMEOUT); freeSlot() < 0 && !limit.hasPassed(); ) {
            LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
            pollSends();
        }
        int slot = freeSlot();
        if (slot >= 0) {
            long offset = (long) (RECEIVES + slot) * SLOT_BYTES;
            int length = probe.writeTo(bytesAt(offset, Probe.MAX_BYTES));
            boolean posted = datagrams.sender().send(slot, memory, offset, length, destination);
            sending[slot] = posted ? destination : null;
        }
    }

    private int freeSlot() {
        return Arrays.asList(sending).indexOf(null);
    }

    private int sendsTo(AddressHandle destination) {
        return Collections.frequency(Arrays.asList(sending), destination);
    }

    /** On EFA a send fails if its peer has gone. That probe counts as lost, and the queue pair goes on. */
    private void pollSends() {
        sent.poll(departures);
        while (departures.next()) {
            sending[(int) departures.id()] = null;
            if (departures.status() != CompletionStatus.SUCCESS && queuePair.state() != QpState.READY_TO_SEND) {
                departures.requireSuccess();
            }
        }
    }

    /** Sleeps between datagrams until the deadline. The consumer also gets the time at which each was seen. */
    void receiveUntil(Deadline deadline, ObjLongConsumer<Probe> consumer) throws InterruptedException {
        do {
            try {
                received.await(arrivals, deadline.left());
            } catch (CompletionTimeoutException quiet) {
                return;
            }
            long now = System.nanoTime();
            while (arrivals.next()) {
                arrivals.requireSuccess();
                long offset = arrivals.id() * SLOT_BYTES;
                int header = datagrams.headerBytes();
                Optional<Probe> probe = Probe.read(bytesAt(offset + header, arrivals.length() - header));
                queuePair.receive(arrivals.id(), memory, offset, SLOT_BYTES);
                probe.ifPresent(valid -> consumer.accept(valid, now));
            }
        } while (!deadline.hasPassed());
    }

    private ByteBuffer bytesAt(long offset, int length) {
        return memory.segment().asSlice(offset, length).asByteBuffer();
    }

    @Override
    public void close() {
        domain.close();
        channel.close();
        sent.close();
    }
}
