package io.verbs4j.perf.inspect;

import io.verbs4j.LockedMemory;
import io.verbs4j.perf.result.Finding;
import java.util.List;
import java.util.OptionalLong;

/** Checks the locked-memory limit ({@code RLIMIT_MEMLOCK}), against which every registered buffer counts. */
record LockedMemoryChecks(LockedMemory lockedMemory) {
    /** This is the kernel's default, and enough for {@code verbs4j verify}. From here up, a limit is only a warning. */
    private static final long MIN_BYTES = 8L << 20;

    List<Finding> run() {
        OptionalLong limit = lockedMemory.limit();
        Finding.Status status = limit.isEmpty()
                ? Finding.Status.PASS
                : limit.getAsLong() < MIN_BYTES ? Finding.Status.FAIL : Finding.Status.WARN;
        return List.of(new Finding(status, "locked memory", lockedMemory.describe()));
    }
}
