package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import java.lang.foreign.Arena;
import java.util.Optional;
import java.util.Set;

/** How one vendor's provider differs from the others, where the verbs do not say. */
public record Quirks(int vendorId) {
    private static final int MELLANOX = 0x02c9;
    private static final int AMAZON = 0x1d0f;
    private static final int MICROSOFT = 0x1414;
    private static final int SOFT_IWARP = 0x626d74;
    /** Older kernels report 0. */
    private static final Set<Integer> SOFT_ROCE = Set.of(0, 0xffffff);
    /** Omni-Path and the two identifiers of TrueScale, whose verbs run in the kernel. */
    private static final Set<Integer> ONLOADED = Set.of(0x1175, 0x66a, 0x1fc1);
    /**
     * These bypass the kernel, but a post or a poll may enter it and wait there: bnxt_re to pace its doorbells, irdma and
     * hns to flush a failed queue pair, and cxgb4 when its doorbells overflow.
     */
    private static final Set<Integer> SOMETIMES_IN_KERNEL = Set.of(0x14e4, 0x8086, 0x19e5, 0x1425);

    /** mlx5 gives a receive ring at least 64 bytes, which is room for this many elements. */
    private static final int ELEMENTS_IN_SMALLEST_RING = 4;
    /**
     * Each thread domain takes a doorbell register, of which a virtual function has few. mlx5 would share out this many
     * among a context's queue pairs anyway.
     */
    private static final int THREAD_DOMAINS = 16;

    public boolean bypassesKernel() {
        return !SOFT_ROCE.contains(vendorId) && vendorId != SOFT_IWARP && !ONLOADED.contains(vendorId);
    }

    /** Whether every post and poll returns at once, as a critical downcall must. */
    public boolean neverWaits() {
        return bypassesKernel() && !SOMETIMES_IN_KERNEL.contains(vendorId);
    }

    /**
     * Whether {@code ibv_poll_cq} copies a small receive of a connected queue pair from its CQE to the buffer's address,
     * which mlx5 calls scatter to CQE. The kernel never turns that on for datagrams, and for reads and atomics only on a
     * queue pair with {@code sq_sig_all}, which this library never sets.
     */
    public boolean deliversReceivesByCpu() {
        return vendorId == MELLANOX && !setting("MLX5_SCATTER_TO_CQE").equals(Optional.of("0"));
    }

    public boolean isEfa() {
        return vendorId == AMAZON;
    }

    /** Whether its provider may be mlx5. The same vendor's older cards have mlx4. */
    public boolean mayBeMlx5() {
        return vendorId == MELLANOX;
    }

    /** A provider reads the process's own environment, of which {@code System.getenv} is an old copy. */
    static Optional<String> setting(String name) {
        try (Arena arena = Arena.ofConfined()) {
            NativeResult value =
                    NativeFunction.GETENV.call(arena.allocateFrom(name).address());
            return value.failed() ? Optional.empty() : Optional.of(RawMemory.getString(value.value()));
        }
    }

    /**
     * Whether a region takes a fresh I/O address to keep an old key from reaching it. Soft-iWARP would ignore one, and so
     * would Soft-RoCE with on-demand paging. Neither needs it: the first draws each key at random, and the second goes
     * through all its slots before it uses one again, and adds a random byte.
     */
    public boolean needsIoAddress(boolean onDemand) {
        return vendorId != SOFT_IWARP && !(onDemand && SOFT_ROCE.contains(vendorId));
    }

    /** Whether a window can be bound. Azure's MANA creates windows, but has no request that binds one. */
    public boolean bindsWindows() {
        return vendorId != MICROSOFT;
    }

    /** Whether arming a completion queue raises an event at once if it holds a completion that is not yet polled. */
    public boolean armingReportsUnpolled() {
        return vendorId == MELLANOX;
    }

    /** How many queue pairs of one device context get a {@link ThreadDomain} of their own. */
    public int threadDomains() {
        return vendorId == MELLANOX ? THREAD_DOMAINS : 0;
    }

    /** How many elements to ask for in each receive. Wider receives keep mlx5 from making a depth of 1 or 2 into 4. */
    public int receiveElements(int depth, int elements) {
        return vendorId == MELLANOX ? Math.max(elements, ELEMENTS_IN_SMALLEST_RING / depth) : elements;
    }

    /** The deepest queue that mlx5 or Soft-RoCE grants for a depth. Both round the ring up to a power of two. */
    public static long usualRounding(long depth) {
        return 2 * depth - 1;
    }
}
