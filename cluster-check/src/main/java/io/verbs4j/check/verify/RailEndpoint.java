package io.verbs4j.check.verify;

import io.verbs4j.Access;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionStatus;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.Ece;
import io.verbs4j.GpuMemory;
import io.verbs4j.Mtu;
import io.verbs4j.Operation;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.RemoteRegion;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.MayBeAbsent;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One side's queue pairs and memory on a rail. The memory has two halves. The source holds random bytes that the peer can
 * work out from a seed, and the target receives the peer's.
 */
final class RailEndpoint implements AutoCloseable {
    /** How long any one transfer may take. A lossy rail can creep on for minutes without ever failing. */
    static final Duration TRANSFER_LIMIT = Duration.ofSeconds(30);

    private static final Ece NO_ECE = new Ece(0, 0);

    /** With 64 KiB messages and four queue pairs, this is 2.7 ms of work at 400 Gb/s. */
    private static final int SEND_DEPTH = 512;

    private static final int CHECKED_BYTES = 128 << 10;
    private static final int PROBE_BYTES = 8;

    /** Every EFA takes a send of this size. */
    private static final int SEND_BYTES = 8 << 10;

    /**
     * What an endpoint is made of.
     *
     * @param outbound how it moves its bytes to the peer: by writes, or by sends if either port has none
     */
    record Spec(Traffic traffic, int queuePairs, int depth, int halfBytes, Memory memory, Operation outbound) {
        static Spec forProbe(Traffic traffic, Both<PortInfo> ports) {
            return new Spec(traffic, 1, 1, PROBE_BYTES, Memory.DEFAULT, outboundOn(ports));
        }

        static Spec forLoad(Traffic traffic, Both<PortInfo> ports, Memory memory) {
            int queuePairs = traffic.queuePairsBetween(ports.client(), ports.server());
            Operation outbound = outboundOn(ports);
            // With sends, each queue pair's part of a half is one message.
            int halfBytes = outbound == Operation.SEND
                    ? queuePairs * SEND_BYTES
                    : Math.max(CHECKED_BYTES, traffic.messageSize());
            return new Spec(traffic, queuePairs, SEND_DEPTH, halfBytes, memory, outbound);
        }

        private static Operation outboundOn(Both<PortInfo> ports) {
            return Check.usesSends(ports) ? Operation.SEND : Operation.WRITE;
        }

        int messageSize(Operation operation) {
            return Math.min(traffic.messageSize(), operation == Operation.SEND ? SEND_BYTES : halfBytes);
        }

        /** Returns a generous estimate, which counts the send queues and the completion queue too. */
        long pinnedBytes() {
            return 2L * halfBytes + (outbound == Operation.SEND ? 512L : 256L) * queuePairs * depth + (128 << 10);
        }
    }

    /** What the peer needs, in the library's encodings, and the warnings that arose on the way. */
    @SuppressWarnings("ArrayRecordComponent") // Jackson writes an array of bytes as Base64
    record Address(
            List<byte[]> queuePairs,
            byte[] region,
            int seed,
            int gpu,
            List<String> warnings,
            @MayBeAbsent @Nullable Ece ece) {}

    final Spec spec;
    final RailQueues queues;
    final CompletionQueue completions;

    private final List<String> warnings = new ArrayList<>();
    private final Placement placement;
    private final Device device;
    private final Slot memory;
    private final int seed = ThreadLocalRandom.current().nextInt();
    private @Nullable GpuMemory gpuMemory;
    private @Nullable SendTarget sendTarget;
    private int peerSeed;

    /** Moves the calling thread to the NIC's NUMA node, so that the memory is allocated there. */
    RailEndpoint(PortInfo port, int gidIndex, Spec spec) {
        this.spec = spec;
        placement = new Placement(
                Cores.DEFAULT,
                port.numaNode() < 0 ? OptionalInt.empty() : OptionalInt.of(port.numaNode()),
                warnings::add);
        moveThreadToDevice();
        device = Device.open(port.device());
        try {
            ProtectionDomain domain = device.createProtectionDomain();
            memory = allocate(domain, port);
            memory.write(0, pattern(seed), spec.halfBytes);
            completions = device.createCompletionQueue(spec.queuePairs * spec.depth);
            QpOptions options = spec.traffic
                    .optionsOn(device.port(port.port()))
                    .completions(completions)
                    .sendDepth(spec.depth)
                    .receiveDepth(1)
                    .mtu(Mtu.ofBytes(spec.traffic.mtuBetween(port, port)));
            options = gidIndex == Candidate.BY_LID ? options : options.gidIndex(gidIndex);
            queues = port.isEfa()
                    ? openOnEfa(domain, options)
                    : new RcRailQueues(domain, options, memory.region(), spec);
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    private RailQueues openOnEfa(ProtectionDomain domain, QpOptions options) {
        // An EFA's completion queue cannot grow, and a queue pair has at least 32 receives.
        int receives = Math.max(32, spec.outbound == Operation.SEND ? spec.depth : 1);
        CompletionQueue arrivals = device.createCompletionQueue(spec.queuePairs * receives);
        SrdRailQueues srd = new SrdRailQueues(
                domain, options.receiveCompletions(arrivals).receiveDepth(receives), memory.region(), spec);
        if (spec.outbound == Operation.SEND) {
            sendTarget = new SendTarget(srd.queuePairs, arrivals, memory.region(), spec);
        }
        return srd;
    }

    private Slot allocate(ProtectionDomain domain, PortInfo port) {
        Access[] access = Stream.concat(port.remoteAccess().stream(), Stream.of(Access.RELAXED_ORDERING))
                .toArray(Access[]::new);
        Memory.OnGpu gpu = spec.memory.gpu();
        if (gpu == null) {
            return new Slot(domain.allocate(2L * spec.halfBytes, access), 0, null);
        }
        GpuMemory onGpu = gpu.find().allocate(2L * spec.halfBytes);
        gpuMemory = onGpu;
        return new Slot(
                gpu.onlyDmaBuf()
                        ? domain.registerDmaBuf(onGpu, gpu.dmaBufOptions(), access)
                        : domain.register(onGpu, access),
                0,
                onGpu);
    }

    void moveThreadToDevice() {
        placement.enter(0);
    }

    private byte[] pattern(int from) {
        byte[] bytes = new byte[spec.halfBytes];
        new Random(from).nextBytes(bytes);
        return bytes;
    }

    Address address() {
        return new Address(
                queues.addresses().stream().map(QpAddress::toBytes).toList(),
                memory.region().remoteView().toBytes(),
                seed,
                gpuMemory == null ? -1 : gpuMemory.gpu().index(),
                warnings,
                // A probe goes without, so that both sides try to connect and each can say what stops it.
                spec.depth == 1 ? null : queues.ece().orElse(null));
    }

    /** Returns the options of enhanced connection establishment (ECE) that are offered or, once connected, in use. */
    Ece ece() {
        return queues.ece().orElse(NO_ECE);
    }

    void connect(Address peer, @Nullable Ece peerEce) {
        if (peer.queuePairs.size() != spec.queuePairs) {
            throw PeerException.garbled();
        }
        peerSeed = peer.seed;
        queues.connect(
                peer.queuePairs.stream().map(QpAddress::fromBytes).toList(),
                RemoteRegion.fromBytes(peer.region),
                peerEce);
    }

    /** Returns the operation of a check of data or of bandwidth. */
    Operation operationOf(Check check) {
        return check.reads() ? Operation.READ : spec.outbound;
    }

    /** Throws unless the peer acknowledges a few bytes in time. */
    void ping(Duration limit) {
        transfer(spec.outbound, limit);
    }

    long nanosOfStarvedReceiver() {
        return sendTarget == null ? 0 : sendTarget.starvedNanos();
    }

    /** Call it once the data are checked, and before the peer starts its load. */
    void takeLoad() {
        if (sendTarget != null) {
            sendTarget.takeLoad(this::moveThreadToDevice);
        }
    }

    /** Moves a whole half, with a part of it on each queue pair, since each may take another path. */
    void transfer(Operation operation, Duration limit) {
        int count = spec.queuePairs;
        for (int index = 0; index < count; index++) {
            long start = (long) spec.halfBytes * index / count;
            long end = (long) spec.halfBytes * (index + 1) / count;
            queues.prepare(index, new RailQueues.Work(operation, start, (int) (end - start), 1))
                    .post();
        }
        Deadline deadline = Deadline.after(limit);
        Completions done = completions.newBuffer(count);
        while (count > 0) {
            boolean late = deadline.hasPassed();
            int arrived = poll(done);
            if (arrived == 0 && late) {
                throw tooSlow(limit);
            }
            count -= arrived;
            LockSupport.parkNanos(count > 0 ? 200_000 : 0);
        }
    }

    /** Polls once, and throws if a request failed. The buffer's cursor is left at its end. */
    private int poll(Completions done) {
        int arrived = completions.poll(done);
        while (done.next()) {
            requireSuccess(done);
        }
        return arrived;
    }

    /** The library's advice for a lost packet is about addresses, which the ping has shown to be right. */
    static void requireSuccess(Completions completion) {
        if (completion.status() == CompletionStatus.RETRY_EXCEEDED) {
            throw new ToolException(
                    "Packets were lost until the NIC gave up (RETRY_EXCEEDED), although a small one got"
                            + " through. Check the cables, and that the whole path carries the ports' MTU; -m tries a smaller one.");
        }
        completion.requireSuccess();
    }

    static ToolException tooSlow(Duration limit) {
        return new ToolException(
                "It did not finish within " + limit.toSeconds() + " s. Look for packet loss on this rail.");
    }

    /** Throws unless the target holds the peer's bytes. Then it clears the target for the next check. */
    void requirePeersBytes(Operation operation) {
        if (operation == Operation.SEND) {
            Objects.requireNonNull(sendTarget).awaitFirstMessages();
        }
        byte[] arrived = new byte[spec.halfBytes];
        memory.read(spec.halfBytes, arrived, arrived.length);
        int wrong = Arrays.mismatch(arrived, pattern(peerSeed));
        if (wrong >= 0) {
            throw new ToolException("A transfer completed, but from byte " + wrong + " its bytes are wrong or never"
                    + " arrived. Do not trust this rail. See both hosts' kernel logs"
                    + (gpuMemory == null
                            ? "."
                            : ", and turn off PCIe ACS and IOMMU translation between the GPU and the NIC."));
        }
        memory.write(spec.halfBytes, new byte[arrived.length], arrived.length);
    }

    @Override
    public void close() {
        if (sendTarget != null) {
            sendTarget.close();
        }
        device.close();
        if (gpuMemory != null) {
            gpuMemory.close();
        }
    }
}
