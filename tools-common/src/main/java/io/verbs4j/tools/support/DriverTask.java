package io.verbs4j.tools.support;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Work that calls a driver, on a thread of its own. A call into a sick device's driver may never return, and cannot be
 * interrupted, so the thread that waits for the work gives up on it and names the call.
 */
public final class DriverTask<T> {
    /** A verb that has not returned for this long never will. */
    private static final Duration STUCK_AFTER = Duration.ofSeconds(10);

    /** How long work may overrun while it is not stuck in a verb. Starting CUDA can take half of this. */
    public static final Duration GRACE = Duration.ofSeconds(90);

    private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(250);

    /** The C function behind each method of the library that waits for the kernel or the firmware. */
    private static final Map<String, String> VERBS = Map.ofEntries(
            Map.entry("open", "ibv_open_device"),
            Map.entry("attributes", "ibv_query_port"),
            Map.entry("gids", "ibv_query_gid"),
            Map.entry("createProtectionDomain", "ibv_alloc_pd"),
            Map.entry("createCompletionQueue", "ibv_create_cq"),
            Map.entry("allocate", "ibv_reg_mr"),
            Map.entry("register", "ibv_reg_mr"),
            Map.entry("createRcQueuePair", "ibv_create_qp"),
            Map.entry("createSrdQueuePair", "efadv_create_qp_ex"),
            Map.entry("connect", "ibv_modify_qp"),
            Map.entry("close", "a call that destroys a queue or a memory region"));

    /** The work did not end. Its thread is abandoned, with whatever it holds. */
    public static final class StuckException extends ToolException {
        private static final long serialVersionUID = 1;

        private StuckException(String subject, String call) {
            super(subject + " is stuck in " + call
                    + ", which does not return. See the kernel log (dmesg), and reset the"
                    + " card or restart the host.");
        }
    }

    /** The last thread that was abandoned for each subject. */
    private static final Map<String, Thread> ABANDONED = new ConcurrentHashMap<>();

    private final String subject;
    private final Deadline expectedEnd;
    private final FutureTask<T> result;
    private final Thread thread;
    private StackTraceElement[] lastStack = {};
    private Deadline sameStackUntil = Deadline.after(STUCK_AFTER);

    /**
     * Starts the work.
     *
     * @param subject the device or port that it uses, as a message should name it
     * @param expected how long it takes by design, such as the length of a measurement
     */
    public DriverTask(String subject, Duration expected, Supplier<T> work) {
        this.subject = subject;
        expectedEnd = Deadline.after(expected.plus(GRACE));
        result = new FutureTask<>(work::get);
        thread = Thread.ofPlatform().daemon().name("verbs4j-driver").start(result);
    }

    /** Returns whether work on this subject was given up, and has still not ended. */
    public static boolean isStillStuck(String subject) {
        Thread abandoned = ABANDONED.get(subject);
        return abandoned != null && abandoned.isAlive();
    }

    /** Returns the work's result, or throws what it threw. */
    public T await() {
        return awaitAmong(List.of(this));
    }

    /** Is like {@link #await}, but watches the other tasks too, so that several stuck tasks cost only one wait. */
    public T awaitAmong(List<? extends DriverTask<?>> all) {
        while (true) {
            try {
                return result.get(isStuck() ? 0 : SAMPLE_INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
            } catch (TimeoutException stillRunning) {
                if (isStuck()) {
                    ABANDONED.put(subject, thread);
                    throw new StuckException(subject, currentCall());
                }
                for (DriverTask<?> task : all) {
                    task.sampleStack();
                }
            } catch (ExecutionException failed) {
                throw failed.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(failed);
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                throw new ToolException("Interrupted while waiting for " + subject + ".", interrupted);
            }
        }
    }

    private void sampleStack() {
        StackTraceElement[] stack = thread.getStackTrace();
        // A thread in a native call counts as runnable. One that sleeps or waits for a lock does not.
        if (!Arrays.equals(stack, lastStack) || thread.getState() != Thread.State.RUNNABLE) {
            lastStack = stack;
            sameStackUntil = Deadline.after(STUCK_AFTER);
        }
    }

    private boolean isStuck() {
        return expectedEnd.hasPassed() || (sameStackUntil.hasPassed() && verb().isPresent());
    }

    private String currentCall() {
        return verb().orElseGet(() -> libraryEntry()
                .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                .orElse("a call to the kernel"));
    }

    private Optional<String> verb() {
        return libraryEntry()
                .filter(frame -> !frame.getClassName().contains("Gpu"))
                .map(frame -> VERBS.get(frame.getMethodName()));
    }

    /** Returns the frame through which the work entered the library. */
    private Optional<StackTraceElement> libraryEntry() {
        return List.of(lastStack).reversed().stream()
                .filter(frame -> frame.getClassName().matches("io\\.verbs4j\\.[A-Z].*"))
                .findFirst();
    }
}
