package io.verbs4j.transport.internal.nic;

import io.verbs4j.NoSuchDeviceException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Calls into several devices at once. Nothing ends a call into a driver that hangs, so each gets a thread that can be left behind. A
 * process that is short of CPU time is slow too, so a device is blamed only when all of these threads have stood still for a while.
 */
final class DeviceCalls {
    /** A healthy card answers within milliseconds, and mlx5 itself gives up on a command only after a minute. */
    private static final int MOST_STILL_SECONDS = 15;

    /** This ends the wait for a driver that spins. */
    private static final int MOST_SECONDS = 300;

    /** A thread that only wakes now and then to look at its device uses less CPU time than this in that while. */
    private static final long PROGRESS_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final List<Thread> threads = new ArrayList<>();
    private int seconds;
    private int stillSeconds;
    private long cpuNanosAtProgress;

    /** Starts the call. The result waits for it, and throws {@link NoSuchDeviceException} if the device hangs. */
    <T> Supplier<T> start(String device, Supplier<T> call) {
        FutureTask<T> task = new FutureTask<>(call::get);
        threads.add(
                Thread.ofPlatform().name("verbs4j-survey-" + device).daemon().start(task));
        return () -> await(task, device);
    }

    private <T> T await(FutureTask<T> task, String device) {
        boolean interrupted = Thread.interrupted();
        try {
            while (task.isDone() || (stillSeconds < MOST_STILL_SECONDS && seconds < MOST_SECONDS)) {
                try {
                    return task.get(1, TimeUnit.SECONDS);
                } catch (InterruptedException meanwhile) {
                    interrupted = true;
                } catch (TimeoutException notYet) {
                    countSecond();
                }
            }
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) Objects.requireNonNull(failed.getCause());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        String why = device + " did not answer within " + seconds
                + " s. Its firmware or its driver hangs: see the kernel log, and reset the card.";
        System.getLogger("io.verbs4j.transport.Transport").log(System.Logger.Level.WARNING, why);
        throw new NoSuchDeviceException(why);
    }

    /** The sum falls when a thread ends, which is progress too. */
    private void countSecond() {
        long cpuNanos = threads.stream()
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                .sum();
        seconds++;
        stillSeconds++;
        if (Math.abs(cpuNanos - cpuNanosAtProgress) >= PROGRESS_NANOS) {
            cpuNanosAtProgress = cpuNanos;
            stillSeconds = 0;
        }
    }
}
