package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ibverbs.ibv_context;
import io.verbs4j.internal.ibverbs.verbs_context;

/**
 * The offsets that differ between architectures. The bindings are generated on x86-64, where a {@code pthread_mutex_t}
 * has 40 bytes. glibc gives it 48 on AArch64, which moves every field that follows one.
 *
 * @param mutexGrowth how much larger a mutex is than in the bindings
 */
public record Layouts(long mutexGrowth) {
    public static final Layouts HOST = of(
            System.getProperty("os.arch", ""),
            NativeLibrary.C.load().find("gnu_get_libc_version").isPresent());

    /** Takes the architecture as {@code os.arch} names it. */
    public static Layouts of(String architecture, boolean glibc) {
        return new Layouts(glibc && architecture.equals("aarch64") ? 8 : 0);
    }

    /** The offset of {@code abi_compat} in an {@code ibv_context}. */
    public long abiCompat() {
        return ibv_context.abi_compat$offset() + mutexGrowth;
    }

    /** The size of a {@code verbs_context}, which ends in an {@code ibv_context}. */
    public long extendedContextBytes() {
        return verbs_context.sizeof() + mutexGrowth;
    }

    /** Takes the generated offset of a field that {@code ibv_cq_ex} or {@code ibv_qp_ex} has beyond those of the plain struct. */
    public long inExtendedQueue(long generatedOffset) {
        return generatedOffset + mutexGrowth;
    }
}
