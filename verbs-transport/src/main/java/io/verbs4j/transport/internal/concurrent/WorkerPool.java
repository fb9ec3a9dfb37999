package io.verbs4j.transport.internal.concurrent;

import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A bounded number of platform threads, for work that may block. Handing it a task never waits, throws or starts a thread: a
 * worker starts the next one before it runs a task. If the system refuses a thread, the tasks wait for those that exist.
 *
 * <p>A burst of slow tasks should not hold up one that comes after it. So workers take the oldest and the newest task in turn,
 * and some are kept for tasks that have been quick before.
 */
public final class WorkerPool implements Executor, AutoCloseable {
    private static final long KEEP_ALIVE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final ThreadFactory factory;
    private final int maxThreads;
    private final SpinLock lock = new SpinLock();
    private final ArrayDeque<Runnable> quick = new ArrayDeque<>();
    private final ArrayDeque<Runnable> others = new ArrayDeque<>();
    private final ArrayDeque<Worker> idle = new ArrayDeque<>();

    /** It is below the maximum for a while after the system has refused a thread. */
    private int limit;

    private long refusedAt;
    private int threads;

    /** The workers that have been started or woken, and have not looked for a task yet. */
    private int searching;

    private int runningOthers;
    private int turn;
    private boolean closed;

    /** Starts the first thread, which stays until the close, or throws if the system refuses it. */
    public WorkerPool(ThreadFactory factory, int maxThreads) {
        this.factory = factory;
        this.maxThreads = maxThreads;
        limit = maxThreads;
        threads = 1;
        searching = 1;
        factory.newThread(new Worker()).start();
    }

    /** Returns a factory of daemon threads that hold nothing of the thread that happens to start them. */
    public static ThreadFactory daemons(String name) {
        return Thread.ofPlatform()
                .daemon()
                .name(name)
                .inheritInheritableThreadLocals(false)
                .factory();
    }

    @Override
    public void execute(Runnable task) {
        execute(task, false);
    }

    public void execute(Runnable task, boolean wasQuick) {
        Thread woken;
        boolean deserted;
        lock.lock();
        try {
            (wasQuick ? quick : others).add(task);
            woken = chooseIdle();
            deserted = threads == 0;
            if (deserted) {
                threads++;
                searching++;
            }
        } finally {
            lock.unlock();
        }
        LockSupport.unpark(woken);
        if (deserted) {
            startWorker(); // The pool has closed, but a future may still have to be completed.
        }
    }

    private @Nullable Thread chooseIdle() {
        Worker worker = searching == 0 && hasRunnable() ? idle.pollLast() : null;
        if (worker == null) {
            return null;
        }
        searching++;
        worker.sleeping = false;
        return worker.thread;
    }

    private boolean hasRunnable() {
        return !quick.isEmpty() || mayRunOther();
    }

    private boolean mayRunOther() {
        return !others.isEmpty() && runningOthers < limit - limit / 32;
    }

    private void startWorker() {
        try {
            factory.newThread(new Worker()).start();
        } catch (OutOfMemoryError refused) {
            lock.run(() -> {
                threads--;
                searching--;
                // The application needs some threads too.
                limit = Math.max(1, threads - threads / 8);
                refusedAt = System.nanoTime();
            });
        }
    }

    /** The workers end when no task is left. */
    @Override
    public void close() {
        lock.run(() -> {
            closed = true;
            idle.forEach(worker -> LockSupport.unpark(worker.thread));
        });
    }

    private final class Worker implements Runnable {
        private @Nullable Thread thread;
        private volatile boolean sleeping;
        private boolean runsOther;
        private boolean ended;
        private long idleSince = System.nanoTime();

        @Override
        public void run() {
            thread = Thread.currentThread();
            for (boolean wasWoken = true; !ended; ) {
                Runnable task = next(wasWoken);
                if (task != null) {
                    runGuarded(task);
                    idleSince = System.nanoTime();
                } else if (!ended) {
                    LockSupport.parkNanos(this, KEEP_ALIVE_NANOS);
                }
                wasWoken = task == null;
                Thread.interrupted(); // One user's interrupt is not meant for the next.
            }
        }

        private static void runGuarded(Runnable task) {
            try {
                task.run();
            } catch (Throwable failure) {
                Uncaught.report(failure);
            }
        }

        /** Takes a task and sees to it that another worker is ready. Without a task, this worker becomes idle or ends. */
        private @Nullable Runnable next(boolean wasWoken) {
            Runnable task;
            Thread woken = null;
            boolean starts = false;
            lock.lock();
            try {
                if (sleeping) {
                    idle.remove(this);
                } else if (wasWoken) {
                    searching--;
                }
                if (limit < maxThreads && System.nanoTime() - refusedAt > RETRY_NANOS) {
                    limit = maxThreads;
                }
                task = take();
                if (task == null) {
                    rest();
                } else {
                    sleeping = false;
                    woken = chooseIdle();
                    starts = searching == 0 && idle.isEmpty() && threads < limit;
                    threads += starts ? 1 : 0;
                    searching += starts ? 1 : 0;
                }
            } finally {
                lock.unlock();
            }
            LockSupport.unpark(woken);
            if (starts) {
                startWorker();
            }
            return task;
        }

        private @Nullable Runnable take() {
            runningOthers -= runsOther ? 1 : 0;
            turn++;
            runsOther = mayRunOther() && (quick.isEmpty() || (turn & 2) == 0);
            runningOthers += runsOther ? 1 : 0;
            ArrayDeque<Runnable> lane = runsOther ? others : quick;
            return (turn & 1) == 0 ? lane.pollFirst() : lane.pollLast();
        }

        private void rest() {
            boolean spare = searching > 0 || !idle.isEmpty();
            ended = (closed && (others.isEmpty() || threads > 1))
                    || threads > limit
                    || (spare && System.nanoTime() - idleSince >= KEEP_ALIVE_NANOS);
            sleeping = !ended;
            if (ended) {
                threads--;
            } else {
                idle.addLast(this);
            }
        }
    }
}
