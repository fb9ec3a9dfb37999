package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.DataCall;
import java.lang.foreign.MemorySegment;

/** Posts through one of the provider's functions, such as {@code post_send}. Every device has this path. */
public final class ProviderPath extends PostPath {
    private final long handle;
    private final MemorySegment function;
    private final boolean critical;
    private final boolean usual;

    private ProviderPath(long handle, MemorySegment function, boolean critical, boolean usual) {
        this.handle = handle;
        this.function = function;
        this.critical = critical;
        this.usual = usual;
    }

    public static ProviderPath forSends(long context, long queuePair, boolean critical) {
        MemorySegment function = ContextOps.postSend(context);
        return new ProviderPath(queuePair, function, critical, critical && DataCall.offerPost(function));
    }

    public static ProviderPath forReceives(long handle, MemorySegment function, boolean critical) {
        return new ProviderPath(handle, function, critical, false);
    }

    @Override
    public int post(long firstRequest, long rejectedPointer) {
        return usual
                ? DataCall.post(handle, firstRequest, rejectedPointer)
                : DataCall.call(critical, function, handle, firstRequest, rejectedPointer);
    }
}
