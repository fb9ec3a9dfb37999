package io.verbs4j.transport.internal.driver;

import io.verbs4j.transport.internal.engine.Operation;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** How users' threads wait for an engine. No wait holds a virtual thread's carrier, or keeps an engine from being polled. */
public final class Waits {
    /** It stands for a wait that the engine's own deadlines end. */
    public static final long UNTIL_ENDED = Long.MAX_VALUE;

    /** Waking a thread takes about as long. */
    private static final long SPIN_NANOS = 10_000;

    private static final long POLLING_PAUSE_NANOS = 200_000;

    private Waits() {}

    /** Call it before blocking in some other way for a condition that needs the engine. */
    public static void prepare(Driver driver, BooleanSupplier condition, long nanos) {
        ThreadDriver.leaveIfCurrent();
        driver.help(condition, nanos);
    }

    /** Waits for the operation's condition, and returns whether it holds. An interrupt ends the wait, and stays set. */
    public static boolean await(Driver driver, Operation operation, long nanos) {
        operation.setWaiter(Thread.currentThread());
        try {
            return await(driver, operation, nanos, Long.MAX_VALUE);
        } finally {
            operation.setWaiter(null);
        }
    }

    /** Waits as {@link #await} does, for a condition that wakes nobody. */
    public static boolean awaitByPolling(Driver driver, BooleanSupplier condition, long nanos) {
        return await(driver, condition, nanos, POLLING_PAUSE_NANOS);
    }

    private static boolean await(Driver driver, BooleanSupplier condition, long nanos, long longestPause) {
        if (condition.getAsBoolean()) {
            return true;
        }
        long start = driver.now();
        prepare(driver, condition, nanos);
        while (!condition.getAsBoolean()) {
            long waited = driver.now() - start;
            if (waited >= nanos || Thread.currentThread().isInterrupted()) {
                return false;
            }
            if (waited < SPIN_NANOS) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(condition, Math.min(nanos - waited, longestPause));
            }
        }
        return true;
    }

    /** Waits as {@link #await} does, but an interrupt does not end the wait. */
    public static boolean awaitUninterruptibly(Driver driver, Operation operation, long nanos) {
        boolean interrupted = false;
        for (long start = driver.now();
                !await(driver, operation, nanos - (driver.now() - start)) && Thread.interrupted(); ) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return operation.getAsBoolean();
    }
}
