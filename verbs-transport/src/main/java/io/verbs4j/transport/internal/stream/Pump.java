package io.verbs4j.transport.internal.stream;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.concurrent.WorkerPool;
import io.verbs4j.transport.internal.driver.CallerDriver;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Has the threads that use streams poll the engine themselves. The last one to leave does what is left, or wakes a thread for it. A
 * thread of its own, the <i>keeper</i>, polls when no other has for a while. If the transport polls itself, all of this does nothing.
 *
 * <p>Only the keeper runs callbacks. One that ran inside a selection could give its own event loop a task, and the loop would sleep on.
 *
 * <p>A virtual thread never polls, since it could lose its carrier in the engine and hold all others up. It has another thread do so.
 */
public final class Pump {
    public static final Pump NONE = new Pump();

    private static final long KEEPERS_NAP_NANOS = 5_000_000;

    /** A thread that leaves polls so often at most, since it has its own work to do. */
    private static final int POLLS_ON_LEAVING = 4;

    private final @Nullable CallerDriver driver;
    private final @Nullable Thread keeper;
    private final long spinNanos;
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicInteger virtualSleepers = new AtomicInteger();
    private final SpinLock lock = new SpinLock();
    private final List<Runnable> sleepers = new ArrayList<>();
    private volatile @Nullable Runnable lastSleeper;

    /** Whether the engine has asked for a poll since the last one began. */
    private volatile boolean wanted;

    /** Whether the next completion makes the engine ask. */
    private volatile boolean armed;

    private volatile boolean usedOfLate;
    private volatile boolean keeperSleeps;

    private Pump() {
        driver = null;
        keeper = null;
        spinNanos = 0;
    }

    /** The keeper ends when the driver is closed. */
    public Pump(CallerDriver driver) {
        this.driver = driver;
        spinNanos = driver.spinNanos();
        keeper = WorkerPool.daemons("verbs4j-streams").newThread(() -> keep(driver));
        Thread own = keeper;
        driver.alsoWake(this::onWanted, () -> LockSupport.unpark(own));
        keeper.start();
    }

    /** Returns how long it pays to poll before sleeping. */
    public long spinNanos() {
        return spinNanos;
    }

    /** Until it leaves, the thread must neither block nor run a user's code. */
    public void enter() {
        if (driver != null && !isVirtual()) {
            inside.incrementAndGet();
            if (!usedOfLate) {
                usedOfLate = true;
            }
        }
    }

    /** Returns how much work there was, or a negative number if another thread is in the engine. */
    public int poll() {
        if (driver == null) {
            return 0;
        }
        if (isVirtual()) {
            askForAPoll();
            return 0;
        }
        boolean wasWanted = wanted;
        if (wasWanted) {
            wanted = false;
        }
        int work = driver.engine().tryPoll(System.nanoTime());
        if (work < 0 && wasWanted) {
            wanted = true;
        }
        return work;
    }

    private static boolean isVirtual() {
        return Thread.currentThread().isVirtual();
    }

    private void askForAPoll() {
        if (!armed) {
            onWanted(false);
        }
    }

    public void leave() {
        if (driver == null || isVirtual()) {
            return;
        }
        for (int polls = 0; polls < POLLS_ON_LEAVING; polls++) {
            if (inside.get() == 1 && (wanted || mustArm())) {
                settle(driver);
            }
            if (inside.decrementAndGet() > 0 || !(wanted || mustArm())) {
                return;
            }
            inside.incrementAndGet();
        }
        wanted = true;
        if (inside.decrementAndGet() == 0 && !driver.isClosed()) {
            wakeOne();
        }
    }

    private boolean mustArm() {
        return !armed && hasSleepers();
    }

    private boolean hasSleepers() {
        return lastSleeper != null || keeperSleeps || virtualSleepers.get() > 0;
    }

    private void settle(CallerDriver polled) {
        if (mustArm()) {
            armed = true;
            if (!polled.engine().requestNotifications()) {
                armed = false;
            }
            wanted = true;
        }
        int work = poll();
        // A poll takes only so many completions, and the rest would wake nobody.
        if (work > 0 && hasSleepers()) {
            wanted = true;
        }
    }

    /** Leaves in order to block. The action must end the blocking, even if it runs before that has begun. */
    public void beginSleep(Runnable wake) {
        if (driver != null && isVirtual()) {
            virtualSleepers.incrementAndGet();
            askForAPoll();
        } else if (driver != null) {
            lock.lock();
            try {
                sleepers.add(wake);
                lastSleeper = wake;
            } finally {
                lock.unlock();
            }
            leave();
        }
    }

    /** Enters again. */
    public void endSleep(Runnable wake) {
        if (driver != null && isVirtual()) {
            virtualSleepers.decrementAndGet();
        } else if (driver != null) {
            enter();
            lock.lock();
            try {
                sleepers.remove(sleepers.lastIndexOf(wake));
                lastSleeper = sleepers.isEmpty() ? null : sleepers.getLast();
            } finally {
                lock.unlock();
            }
        }
    }

    private void onWanted(boolean byCompletion) {
        if (byCompletion) {
            armed = false;
        }
        wanted = true;
        if (inside.get() == 0) {
            wakeOne();
        }
    }

    /** The thread that went to sleep last is the likeliest to wait for what has come. */
    private void wakeOne() {
        Runnable sleeper = lastSleeper;
        if (sleeper != null) {
            sleeper.run();
        } else {
            LockSupport.unpark(keeper);
        }
    }

    private void keep(CallerDriver polled) {
        while (!polled.isClosed()) {
            polled.runCallbacks();
            keeperSleeps = !usedOfLate;
            usedOfLate = false;
            if (keeperSleeps || wanted) {
                inside.incrementAndGet();
                poll();
                leave();
            }
            LockSupport.parkNanos(
                    this,
                    Math.max(KEEPERS_NAP_NANOS, keeperSleeps ? polled.engine().nanosToTick(System.nanoTime()) : 0));
        }
    }
}
