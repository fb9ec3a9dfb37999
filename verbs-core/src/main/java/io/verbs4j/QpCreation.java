package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_qp_cap;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr_ex;
import io.verbs4j.internal.provider.Mlx5Direct;
import io.verbs4j.internal.provider.QpFactory;
import io.verbs4j.internal.provider.Quirks;
import io.verbs4j.internal.provider.ThreadDomain;
import io.verbs4j.internal.provider.WorkRequestBits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A native queue pair, with what the device granted.
 *
 * @param operations the bits of the operations that its send queue has room for
 * @param scatters whether the provider copies its small receives with the CPU
 * @param whyNotDirect it is empty if the queue pair is direct
 */
record QpCreation(
        long handle,
        @Nullable ThreadDomain threadDomain,
        int operations,
        int sendDepth,
        int receiveDepth,
        int maxInline,
        boolean scatters,
        @Nullable DirectSends direct,
        String whyNotDirect) {

    static QpCreation of(
            ProtectionDomain domain,
            Transport transport,
            QpOptions options,
            CompletionQueue sends,
            CompletionQueue receives) {
        if (transport == Transport.SRD) {
            return SrdCreation.create(domain, options, sends, receives);
        }
        Device device = domain.device;
        ThreadDomain threadDomain = device.takeThreadDomain(domain);
        if (!options.direct) {
            return create(domain, transport, options, threadDomain, sends, null, receives);
        }
        threadDomain = threadDomain != null ? threadDomain : device.directPath.shareThreadDomain(domain);
        if (threadDomain == null) {
            return of(
                    domain,
                    transport,
                    options.throughProvider("The device has no doorbell register to spare."),
                    sends,
                    receives);
        }
        DirectCompletions ring;
        try {
            ring = sends.reserveDirect(options.sendDepth);
        } catch (VerbsException refused) {
            device.free(threadDomain);
            return of(
                    domain, transport, options.throughProvider(String.valueOf(refused.getMessage())), sends, receives);
        }
        return create(domain, transport, options, threadDomain, sends, ring, receives);
    }

    /** It takes over the thread domain, and the room in the ring if the queue pair is to be direct. */
    private static QpCreation create(
            ProtectionDomain domain,
            Transport transport,
            QpOptions options,
            @Nullable ThreadDomain threadDomain,
            CompletionQueue sends,
            @Nullable DirectCompletions ring,
            CompletionQueue receives) {
        Device device = domain.device;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = describe(
                    arena,
                    threadDomain == null ? domain.handle : threadDomain.parentDomain(),
                    transport,
                    options,
                    ring == null ? sends.handle : ring.handle(),
                    receives);

            int operations = options.operations
                    & transport.operations
                    & (ring == null ? ~0 : ~WorkRequestBits.WINDOW_OPERATIONS);
            int possible = device.attributes().supportsAtomics() ? ~0 : ~WorkRequestBits.ATOMIC_OPERATIONS;
            boolean named = options.operations != QpOptions.UNSET || ring != null;
            boolean wouldScatter =
                    transport != Transport.UD && device.attributes().quirks.deliversReceivesByCpu();
            QpFactory factory = new QpFactory(
                    device.context,
                    request,
                    wouldScatter && (options.receivesIntoDeviceMemory || domain.hasDeviceMemory));
            NativeResult result = named ? factory.forOperations(operations & possible) : factory.forEveryOperation();
            if (!named && result.errno() == Errno.EINVAL) {
                // The ring may be too large only because each slot has room to bind a window.
                operations &= ~WorkRequestBits.WINDOW_OPERATIONS;
                result = factory.forOperations(operations & possible);
            }
            String queue = "a " + transport + " queue pair of " + options.sendDepth + " requests and "
                    + options.receiveDepth + " receives with " + options.maxInline + " inline bytes";
            long handle = Failures.checkPinning(result, queue, "The device refused " + queue + ": ask for less.");
            MemorySegment granted = ibv_qp_init_attr_ex.cap(request);
            int depth = ibv_qp_cap.max_send_wr(granted);
            int inline = ibv_qp_cap.max_inline_data(granted);
            boolean ownsRegister = threadDomain != null && !threadDomain.isShared();
            return new QpCreation(
                    handle,
                    threadDomain,
                    operations,
                    depth,
                    options.sharedReceives == null ? ibv_qp_cap.max_recv_wr(granted) : 0,
                    inline,
                    wouldScatter && !factory.turnedScatterOff(),
                    ring == null
                            ? null
                            : new DirectSends(
                                    Mlx5Direct.takeSends(handle, depth, inline, ownsRegister),
                                    sends,
                                    ring,
                                    options.sendDepth),
                    ring == null ? options.whyNotDirect : "");
        } catch (RuntimeException failure) {
            if (ring != null) {
                ring.giveBack(options.sendDepth);
            }
            device.free(threadDomain);
            throw failure;
        }
    }

    /** Returns an {@code ibv_qp_init_attr_ex}. */
    static MemorySegment describe(
            Arena arena, long domain, Transport transport, QpOptions options, long sends, CompletionQueue receives) {
        MemorySegment request = ibv_qp_init_attr_ex.allocate(arena);
        ibv_qp_init_attr_ex.pd(request, MemorySegment.ofAddress(domain));
        ibv_qp_init_attr_ex.send_cq(request, MemorySegment.ofAddress(sends));
        ibv_qp_init_attr_ex.recv_cq(request, MemorySegment.ofAddress(receives.handle));
        ibv_qp_init_attr_ex.qp_type(request, transport.code);
        MemorySegment capacity = ibv_qp_init_attr_ex.cap(request);
        ibv_qp_cap.max_send_wr(capacity, options.sendDepth);
        ibv_qp_cap.max_send_sge(capacity, options.maxElements);
        ibv_qp_cap.max_inline_data(capacity, options.maxInline);
        if (options.sharedReceives == null) {
            Quirks quirks = options.port.device().attributes().quirks;
            ibv_qp_cap.max_recv_wr(capacity, options.receiveDepth);
            ibv_qp_cap.max_recv_sge(capacity, quirks.receiveElements(options.receiveDepth, options.maxElements));
        } else {
            ibv_qp_init_attr_ex.srq(request, MemorySegment.ofAddress(options.sharedReceives.handle));
        }
        return request;
    }

    /** Checks that everything the options name fits the domain, and returns where sends complete. */
    static CompletionQueue check(ProtectionDomain domain, QpOptions options, Transport transport) {
        boolean efa = domain.device.attributes().srd().isPresent();
        if (efa && transport != Transport.SRD) {
            throw new UnsupportedVerbException(
                    "ibv_create_qp",
                    Errno.EOPNOTSUPP,
                    domain.device + " is an Elastic Fabric Adapter (EFA), on which this library has no " + transport
                            + " queue pairs. Use createSrdQueuePair.");
        }
        if (!efa && (transport == Transport.SRD || options.unsolicitedWrites)) {
            throw Failures.lacking(
                    domain.device,
                    "efadv_create_qp_ex",
                    (transport == Transport.SRD ? "SRD queue pairs" : "unsolicited writes")
                            + ", which only AWS's Elastic Fabric Adapter (EFA) has");
        }
        CompletionQueue sends = options.completions;
        if (sends == null) {
            throw new IllegalArgumentException("A queue pair needs a completion queue: call QpOptions.completions.");
        }
        for (CompletionQueue queue : List.of(sends, Objects.requireNonNullElse(options.receiveCompletions, sends))) {
            if (queue.device != domain.device || options.port.device() != domain.device) {
                throw new IllegalArgumentException("A queue pair's port, completion queues and protection domain must"
                        + " come from the same Device object.");
            }
        }
        if (options.sharedReceives != null && options.sharedReceives.domain != domain) {
            throw new IllegalArgumentException(
                    "A queue pair and its shared receive queue must belong to the same protection domain.");
        }
        return sends;
    }
}
