package io.verbs4j.perf.link;

import io.verbs4j.Access;
import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.ConnectedQueuePair;
import io.verbs4j.Device;
import io.verbs4j.DeviceAttributes;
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
import io.verbs4j.UdQueuePair;
import io.verbs4j.VerbsException;
import io.verbs4j.cm.Connection;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.protocol.Keys;
import io.verbs4j.perf.result.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One side's RDMA resources: memory, queue pairs, and a completion queue for each thread. */
public final class Endpoint implements AutoCloseable {
    private static final int MAX_READS = 255;

    /** Creates a queue pair and connects it through rdma_cm. */
    public interface Joiner {
        Connection join(ProtectionDomain domain, QpOptions options);
    }

    private final Route route;
    private final EndpointSpec spec;
    private final ProtectionDomain domain;
    private final Buffers buffers;
    private final List<CompletionQueue> completionQueues = new ArrayList<>();
    private final List<QueuePair> queuePairs = new ArrayList<>();
    private final List<Receiver> receivers = new ArrayList<>();
    private final List<Connection> connections = new ArrayList<>();
    private final int receiveDepth;
    private @Nullable CompletionChannel channel;
    private int inline;

    public Endpoint(Route route, EndpointSpec spec, @Nullable Joiner joiner) {
        this.route = route;
        this.spec = spec;
        inline = spec.inline();
        Device device = route.port().device();
        domain = device.createProtectionDomain();
        buffers = new Buffers(domain, spec);
        receiveDepth = spec.receives() ? receiveDepth(device.attributes()) : 0;
        try {
            channel = spec.mode().sleeps() ? device.createCompletionChannel() : null;
            for (int thread = 0; thread < spec.threads(); thread++) {
                createWorkerResources(firstOf(thread + 1) - firstOf(thread), joiner);
            }
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    private int sendDepth() {
        return spec.posts() ? spec.load().depth() : 1;
    }

    /** For each queue pair: whole lists, within the device's limits. */
    private int receiveDepth(DeviceAttributes device) {
        Load.Receiving wish = spec.load().receiving();
        int together = Math.ceilDiv(spec.load().queuePairs(), spec.threads());
        int depth = wish.shared()
                ? Math.min(wish.depth(), device.maxSharedReceiveDepth()) / together
                : Math.min(wish.depth(), device.maxQueueDepth());
        depth = Math.min(depth, device.maxCompletions() / together - sendDepth());
        return Math.max(1, depth / wish.postList()) * wish.postList();
    }

    private void createWorkerResources(int count, @Nullable Joiner joiner) {
        // Room for every request, since a failure flushes even the unsignaled ones.
        int entries = (int) Math.min((long) count * (sendDepth() + receiveDepth), Integer.MAX_VALUE);
        CompletionQueue queue = channel == null
                ? domain.device().createCompletionQueue(entries)
                : channel.createCompletionQueue(entries);
        completionQueues.add(queue);
        QpOptions options = route.options()
                .completions(queue)
                .sendDepth(sendDepth())
                .operations(spec.mode().verb().operation())
                .receiveDepth(Math.max(1, receiveDepth))
                .remoteAccess(spec.isTarget() ? spec.mode().verb().access().toArray(new Access[0]) : new Access[0]);
        SharedReceiveQueue shared = null;
        if (spec.receives() && spec.load().receiving().shared()) {
            shared = domain.createSharedReceiveQueue(count * receiveDepth, 1);
            options = options.sharedReceives(shared);
        }
        for (int index = 0; index < count; index++) {
            QueuePair queuePair = joiner == null ? create(options) : join(options, joiner);
            queuePairs.add(queuePair);
            receivers.add(shared == null ? queuePair : shared);
        }
    }

    /** Devices publish no inline limit, so ask for less until one agrees. */
    private QueuePair create(QpOptions options) {
        while (true) {
            try {
                return switch (spec.mode().transport()) {
                    case RC -> domain.createRcQueuePair(options.maxInline(inline));
                    case UC -> domain.createUcQueuePair(options.maxInline(inline));
                    case UD -> domain.createUdQueuePair(options.maxInline(inline));
                };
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
            create(options).close(); // finds the inline limit
        }
        connections.add(joiner.join(domain, options.maxInline(inline)));
        return connections.getLast().queuePair();
    }

    private int firstOf(int thread) {
        return thread * spec.load().queuePairs() / spec.threads();
    }

    public EndpointSpec spec() {
        return spec;
    }

    public Buffers buffers() {
        return buffers;
    }

    /** The largest message to send inline. */
    public int inline() {
        return inline;
    }

    /** What is in force, which under -R is partly rdma_cm's choice. */
    public Settings settings() {
        Mtu mtu = route.mtu();
        GidEntry gid = route.gid();
        OptionalInt gidIndex = gid == null ? OptionalInt.empty() : OptionalInt.of(gid.index());
        if (!connections.isEmpty()) {
            QpAttributes path = queuePairs.getFirst().query();
            mtu = path.mtu().orElse(mtu);
            gidIndex = path.gidIndex();
        }
        int together = spec.load().receiving().shared() ? firstOf(1) : 1;
        return new Settings(
                domain.device().name(),
                route.port().attributes().linkLayer(),
                mtu,
                gidIndex,
                inline,
                route.outstandingReads(),
                receiveDepth * together,
                spec.relaxedOrdering());
    }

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

    /** Connects each queue pair to its counterpart, unless rdma_cm has, and returns each thread's share of them. */
    public List<WorkerResources> connect(List<Keys> remote) {
        List<WorkerResources> perWorker = new ArrayList<>();
        for (int thread = 0; thread < spec.threads(); thread++) {
            List<WorkerResources.Pairing> pairings = new ArrayList<>();
            for (int index = firstOf(thread); index < firstOf(thread + 1); index++) {
                pairings.add(connect(index, remote.get(index)));
            }
            perWorker.add(new WorkerResources(spec, completionQueues.get(thread), List.copyOf(pairings), receiveDepth));
        }
        return List.copyOf(perWorker);
    }

    private WorkerResources.Pairing connect(int index, Keys keys) {
        QueuePair queuePair = queuePairs.get(index);
        AddressHandle destination = null;
        if (connections.isEmpty()) {
            QpAddress peer = new QpAddress(
                    keys.lid(),
                    Optional.ofNullable(keys.gid()),
                    keys.queuePair(),
                    keys.psn(),
                    route.mtu(),
                    Math.clamp(keys.reads(), 1, MAX_READS));
            if (queuePair instanceof UdQueuePair datagrams) {
                destination = datagrams.createAddressHandle(peer);
            } else {
                ((ConnectedQueuePair) queuePair).connect(peer);
            }
        }
        return new WorkerResources.Pairing(
                queuePair,
                receivers.get(index),
                buffers.locals().get(index),
                buffers.targets().get(index),
                new RemoteRegion(keys.address(), spec.slot(), keys.key()),
                destination);
    }

    @Override
    public void close() {
        connections.forEach(Connection::close);
        domain.close();
        buffers.close();
        completionQueues.forEach(CompletionQueue::close);
        if (channel != null) {
            channel.close();
        }
    }
}
