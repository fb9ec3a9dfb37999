package io.verbs4j;

import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.ibverbs.ibv_qp_cap;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;

/** A native queue pair, with what the device granted. */
record QpCreation(long handle, int sendDepth, int receiveDepth, int maxInline) {
    /** The caller holds the device's lock. */
    static QpCreation of(
            ProtectionDomain domain,
            Transport transport,
            QpOptions options,
            CompletionQueue sends,
            CompletionQueue receives) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = ibv_qp_init_attr.allocate(arena);
            ibv_qp_init_attr.send_cq(request, MemorySegment.ofAddress(sends.handle));
            ibv_qp_init_attr.recv_cq(request, MemorySegment.ofAddress(receives.handle));
            ibv_qp_init_attr.qp_type(request, transport.code);
            MemorySegment capacity = ibv_qp_init_attr.cap(request);
            ibv_qp_cap.max_send_wr(capacity, options.sendDepth);
            ibv_qp_cap.max_send_sge(capacity, options.maxElements);
            ibv_qp_cap.max_inline_data(capacity, options.maxInline);
            if (options.sharedReceives == null) {
                ibv_qp_cap.max_recv_wr(capacity, options.receiveDepth);
                ibv_qp_cap.max_recv_sge(capacity, options.maxElements);
            } else {
                ibv_qp_init_attr.srq(request, MemorySegment.ofAddress(options.sharedReceives.handle));
            }
            String queue = "a " + transport + " queue pair of " + options.sendDepth + " requests and "
                    + options.receiveDepth + " receives with " + options.maxInline + " inline bytes";
            long handle = Failures.checkPinning(
                    NativeFunction.CREATE_QP.call(domain.handle, request.address()),
                    queue,
                    "The device refused " + queue + ": ask for less.");
            return new QpCreation(
                    handle,
                    ibv_qp_cap.max_send_wr(capacity),
                    options.sharedReceives == null ? ibv_qp_cap.max_recv_wr(capacity) : 0,
                    ibv_qp_cap.max_inline_data(capacity));
        }
    }

    /** Checks that everything the options name is open and fits the domain, and returns where sends complete. */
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
            queue.lifetime.requireOpen();
        }
        if (options.sharedReceives != null) {
            if (options.sharedReceives.domain != domain) {
                throw new IllegalArgumentException(
                        "A queue pair and its shared receive queue must belong to the same protection domain.");
            }
            options.sharedReceives.lifetime.requireOpen();
        }
        return sends;
    }
}
