package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_parent_domain_init_attr;
import io.verbs4j.internal.ibverbs.ibv_td_init_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * An {@code ibv_td} with the parent domain that joins it to a protection domain. A queue pair created in it has a
 * doorbell register of its own, and the provider takes no lock to post. That is safe for one queue pair, since the
 * library already lets only one thread at a time post to each queue.
 */
public record ThreadDomain(long context, long threadDomain, long parentDomain) {
    /** Returns null if the device has none to give, which only costs speed. */
    public static @Nullable ThreadDomain tryCreate(long context, long protectionDomain) {
        try (Arena arena = Arena.ofConfined()) {
            NativeResult thread = ContextOps.allocateThreadDomain(context, ibv_td_init_attr.allocate(arena));
            if (thread.failed()) {
                return null;
            }
            MemorySegment request = ibv_parent_domain_init_attr.allocate(arena);
            ibv_parent_domain_init_attr.pd(request, MemorySegment.ofAddress(protectionDomain));
            ibv_parent_domain_init_attr.td(request, MemorySegment.ofAddress(thread.value()));
            NativeResult parent = ContextOps.allocateParentDomain(context, request);
            if (parent.failed()) {
                ContextOps.deallocateThreadDomain(context, thread.value());
                return null;
            }
            return new ThreadDomain(context, thread.value(), parent.value());
        }
    }

    /** Call it after the queue pair is destroyed. Neither step reaches the kernel, or can then fail. */
    public void free() {
        NativeFunction.DEALLOC_PD.call(parentDomain);
        ContextOps.deallocateThreadDomain(context, threadDomain);
    }
}
