package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_qp_cap;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr_ex;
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
 */
record QpCreation(
        long handle,
        @Nullable ThreadDomain threadDomain,
        int operations,
        int sendDepth,
        int receiveDepth,
        int maxInline,
        boolean scatters) {

    static QpCreation of(
            ProtectionDomain domain,
            Transport transport,
            QpOptions options,
            CompletionQueue sends,
            CompletionQueue receives) {
        Device device = domain.device;
        ThreadDomain threadDomain = device.takeThreadDomain(domain);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = ibv_qp_init_attr_ex.allocate(arena);
            ibv_qp_init_attr_ex.pd(
                    request,
                    MemorySegment.ofAddress(threadDomain == null ? domain.handle : threadDomain.parentDomain()));
            ibv_qp_init_attr_ex.send_cq(request, MemorySegment.ofAddress(sends.handle));
            ibv_qp_init_attr_ex.recv_cq(request, MemorySegment.ofAddress(receives.handle));
            ibv_qp_init_attr_ex.qp_type(request, transport.code);
            describeQueues(request, options);

            int operations = options.operations & transport.operations;
            int possible = device.attributes().supportsAtomics() ? ~0 : ~WorkRequestBits.ATOMIC_OPERATIONS;
            boolean named = options.operations != QpOptions.UNSET;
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
            return new QpCreation(
                    handle,
                    threadDomain,
                    operations,
                    ibv_qp_cap.max_send_wr(granted),
                    options.sharedReceives == null ? ibv_qp_cap.max_recv_wr(granted) : 0,
                    ibv_qp_cap.max_inline_data(granted),
                    wouldScatter && !factory.turnedScatterOff());
        } catch (RuntimeException failure) {
            device.free(threadDomain);
            throw failure;
        }
    }

    private static void describeQueues(MemorySegment request, QpOptions options) {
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
    }

    /** Checks that everything the options name fits the domain, and returns where sends complete. */
    static CompletionQueue check(ProtectionDomain domain, QpOptions options) {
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
