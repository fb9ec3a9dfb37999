package io.verbs4j.perf.link;

import io.verbs4j.Access;
import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.ConnectedQueuePair;
import io.verbs4j.CqOptions;
import io.verbs4j.Device;
import io.verbs4j.DeviceAttributes;
import io.verbs4j.Ece;
import io.verbs4j.Gid;
import io.verbs4j.GidEntry;
import io.verbs4j.Mtu;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpAttributes;
import io.verbs4j.QpOptions;
import io.verbs4j.QueuePair;
import io.verbs4j.Receiver;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SharedReceiveQueue;
import io.verbs4j.SrdQueuePair;
import io.verbs4j.UdQueuePair;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.figures.Settings;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.protocol.Keys;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One side's RDMA resources: memory, queue pairs, and a completion queue for each thread. */
public final class Endpoint implements AutoCloseable {
    /** {@code max_rd_atomic} has one byte. */
    private static final int MAX_READS = 255;

    /** No receive holds an unsolicited write back, so its completion needs room while this process has no core. */
    private static final int UNSOLICITED_COMPLETIONS = 15_000;

    private final Route route;
    private final EndpointSpec spec;
    private final ProtectionDomain domain;
    private final Buffers buffers;
    private final List<CompletionQueue> completionQueues = new ArrayList<>();
    private final List<QueuePair> queuePairs = new ArrayList<>();
    private final List<Receiver> receivers = new ArrayList<>();
    private final @Nullable Joiner joiner;
    private final int receiveDepth;
    private @Nullable CompletionChannel channel;
    private @Nullable Closeable subscription;
    private int inline;

    /** Creates the resources. With a joiner, as under -R, rdma_cm also connects the queue pairs. */
    public Endpoint(Route route, EndpointSpec spec, @Nullable Joiner joiner) {
        this.route = route;
        this.spec = spec;
        this.joiner = joiner;
        Device device = route.port().device();
        inline = Math.min(
                spec.inline(),
                spec.mode()
                        .transport()
                        .mostInline(device.attributes(), spec.mode().verb()));
        domain = device.createProtectionDomain();
        buffers = new Buffers(domain, spec);
        receiveDepth = spec.receives() ? receiveDepth(device.attributes()) : 0;
        try {
            channel = spec.mode().sleeps() ? device.createCompletionChannel() : null;
            for (int thread = 0; thread < spec.threads(); thread++) {
                createWorkerResources(firstQueuePairOf(thread + 1) - firstQueuePairOf(thread));
            }
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    private int sendDepth() {
        return spec.posts() ? spec.load().depth() : 1;
    }

    /**
     * Returns how many receives each queue pair keeps posted: a whole number of post lists, within the device's limits.
     */
    private int receiveDepth(DeviceAttributes device) {
        Load.Receiving requested = spec.load().receiving();
        int perThread = Math.ceilDiv(spec.load().queuePairs(), spec.threads());
        int depth = requested.shared()
                ? Math.min(requested.depth(), device.maxSharedReceiveDepth()) / perThread
                : Math.min(requested.depth(), device.maxQueueDepth());
        depth = Math.min(depth, device.maxCompletions() / perThread - sendDepth());
        return Math.max(1, depth / requested.postList()) * requested.postList();
    }

    private void createWorkerResources(int count) {
        // The CQ has room for every request, because after an error even unsignaled requests are flushed with a CQE.
        int entries = (int) Math.min((long) count * (sendDepth() + receiveDepth), Integer.MAX_VALUE);
        entries += spec.mode().unsolicited() && spec.receives() ? UNSOLICITED_COMPLETIONS : 0;
        CompletionQueue queue = channel == null
                ? domain.device().createCompletionQueue(entries)
                : channel.createCompletionQueue(CqOptions.ofCapacity(entries)
                        .vector(route.link().overrides().completionVector()));
        completionQueues.add(queue);
        SharedReceiveQueue shared = spec.receives() && spec.load().receiving().shared()
                ? domain.createSharedReceiveQueue(count * receiveDepth, 1)
                : null;
        for (int created = 0; created < count; created++) {
            QpOptions options = optionsOf(queuePairs.size()).completions(queue);
            if (shared != null) {
                options = options.sharedReceives(shared);
            }
            QueuePair queuePair = joiner == null ? create(options) : join(options, joiner);
            queuePairs.add(queuePair);
            receivers.add(shared == null ? queuePair : shared);
        }
    }

    private QpOptions optionsOf(int index) {
        Route path = isOnSecondPort(index) ? Objects.requireNonNull(route.second()) : route;
        return (joiner == null ? path.options() : path.optionsForRdmaCm())
                .flowLabel(route.link().tuning().flowLabelOf(index))
                .sendDepth(sendDepth())
                .direct(spec.direct())
                .unsolicitedWrites(spec.mode().unsolicited())
                .operations(spec.mode().verb().operation())
                .receiveDepth(Math.max(1, receiveDepth))
                .remoteAccess(spec.isTarget() ? spec.mode().verb().access().toArray(new Access[0]) : new Access[0]);
    }

    private boolean isOnSecondPort(int index) {
        return spec.mode().dualPort() && index >= spec.load().queuePairs() / 2;
    }

    /**
     * {@code ibv_query_device} does not report the largest {@code max_inline_data}, so this asks for less until the
     * device accepts it. Only the first queue pair may lower it.
     */
    private QueuePair create(QpOptions options) {
        while (true) {
            try {
                return spec.mode().transport().create(domain, options.maxInline(inline));
            } catch (VerbsException refused) {
                if (inline == 0 || !queuePairs.isEmpty()) {
                    throw refused;
                }
                inline = Integer.highestOneBit(inline - 1);
            }
        }
    }

    private QueuePair join(QpOptions options, Joiner joiner) {
        if (queuePairs.isEmpty()) {
            create(options).close(); // This trial finds the inline limit.
        }
        return joiner.join(domain, options.maxInline(inline));
    }

    /** The queue pairs are divided evenly among the threads, in runs of consecutive indices. */
    private int firstQueuePairOf(int thread) {
        return thread * spec.load().queuePairs() / spec.threads();
    }

    public EndpointSpec spec() {
        return spec;
    }

    public Buffers buffers() {
        return buffers;
    }

    /** Returns the size of the largest message that is sent inline. */
    public int inline() {
        return inline;
    }

    /** Returns why the provider posts for any of the queue pairs. */
    public Optional<String> whyNotDirect() {
        return queuePairs.stream()
                .flatMap(queuePair -> queuePair.whyNotDirect().stream())
                .findFirst();
    }

    /** Returns the settings in force. Under -R, rdma_cm has chosen the MTU and the GID, so those are queried. */
    public Settings settings() {
        Mtu mtu = route.mtu();
        GidEntry gid = route.gid();
        OptionalInt gidIndex = gid == null ? OptionalInt.empty() : OptionalInt.of(gid.index());
        if (joiner != null && queuePairs.getFirst() instanceof ConnectedQueuePair) {
            QpAttributes path = queuePairs.getFirst().query();
            mtu = path.mtu().orElse(mtu);
            gidIndex = path.gidIndex();
        }
        int perReceiveQueue = spec.load().receiving().shared() ? firstQueuePairOf(1) : 1;
        return new Settings(
                domain.device().name(),
                route.port().attributes().linkLayer(),
                mtu,
                gidIndex,
                inline,
                route.outstandingReads(),
                receiveDepth * perReceiveQueue,
                spec.relaxedOrdering(),
                whyNotDirect().isEmpty());
    }

    /**
     * Returns what the peer needs to reach each queue pair: its address, and the address and rkey of its target slot.
     */
    public List<Keys> keys() {
        List<Keys> all = new ArrayList<>();
        for (QueuePair queuePair : queuePairs) {
            QpAddress own = queuePair.localAddress();
            Slot slot = buffers.targets().get(all.size());
            RemoteRegion view = slot.region().remoteView();
            all.add(new Keys(
                    own.lid(),
                    own.incomingReads(),
                    own.number(),
                    own.firstPsn(),
                    view.key(),
                    view.address() + slot.offset(),
                    own.gid().orElse(null)));
        }
        return List.copyOf(all);
    }

    /** Has the one queue pair receive a multicast group's datagrams, and returns keys that lead the peer to the group. */
    public List<Keys> joinGroup(Gid group) {
        subscription = Multicast.subscribe(group, Objects.requireNonNull(route.gid()));
        ((UdQueuePair) queuePairs.getFirst()).attachMulticast(group, 0);
        return List.of(keys().getFirst().at(0, Multicast.MEMBERS, group));
    }

    /** Returns the vendor's options of the first queue pair, if it is ours to connect. */
    public Optional<Ece> ece() {
        return joiner == null && queuePairs.getFirst() instanceof ConnectedQueuePair first
                ? first.ece()
                : Optional.empty();
    }

    /**
     * Connects each queue pair to the peer's of the same index, unless rdma_cm has, and returns each thread's
     * resources.
     */
    public List<WorkerResources> connect(List<Keys> remote, Optional<Ece> peerEce) {
        List<WorkerResources> perWorker = new ArrayList<>();
        for (int thread = 0; thread < spec.threads(); thread++) {
            List<WorkerResources.ConnectedQp> connected = new ArrayList<>();
            for (int index = firstQueuePairOf(thread); index < firstQueuePairOf(thread + 1); index++) {
                connected.add(connect(index, remote.get(index), peerEce));
            }
            perWorker.add(
                    new WorkerResources(spec, completionQueues.get(thread), List.copyOf(connected), receiveDepth));
        }
        return List.copyOf(perWorker);
    }

    private WorkerResources.ConnectedQp connect(int index, Keys keys, Optional<Ece> peerEce) {
        QueuePair queuePair = queuePairs.get(index);
        AddressHandle destination = joiner == null ? null : joiner.destination();
        if (joiner == null) {
            QpAddress peer = new QpAddress(
                    keys.lid(),
                    Optional.ofNullable(keys.gid()),
                    keys.queuePair(),
                    keys.psn(),
                    route.mtu(),
                    Math.clamp(keys.reads(), 1, MAX_READS));
            if (queuePair instanceof UdQueuePair datagrams) {
                destination = spec.posts() ? datagrams.createAddressHandle(peer) : null;
            } else if (queuePair instanceof SrdQueuePair reliable) {
                destination = reliable.createAddressHandle(peer); // The target of a read or a write needs one too.
            } else if (queuePair instanceof ConnectedQueuePair connected) {
                peerEce.ifPresent(connected::acceptEce);
                connected.connect(peer);
            }
        }
        return new WorkerResources.ConnectedQp(
                queuePair,
                receivers.get(index),
                buffers.locals().get(index),
                buffers.targets().get(index),
                new RemoteRegion(keys.address(), spec.slot(), keys.key()),
                destination,
                isOnSecondPort(index));
    }

    @Override
    public void close() {
        if (joiner != null) {
            joiner.close();
        }
        domain.close();
        buffers.close();
        completionQueues.forEach(CompletionQueue::close);
        if (channel != null) {
            channel.close();
        }
        try (Closeable _ = subscription) {
            // Closing it leaves the multicast group.
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
