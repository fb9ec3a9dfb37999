package io.verbs4j.internal.runtime;

import org.jspecify.annotations.Nullable;

/**
 * Admits one thread at a time to a queue's data path, and lets a closing thread wait for it to leave. A "closed" flag
 * alone would allow a close between the check and the native call. A new lock is shut.
 *
 * <p>A thread takes the lock by compare-and-set, unless the lock is confined to it. The owner only stores to a word of
 * its own and then reads whether it is still allowed in. The processor may reorder that store and load, so a thread
 * that wants the owner out withdraws the permission, fences all threads through {@link Membarrier}, and only then reads
 * the owner's word: either the owner sees the withdrawal, or the other thread sees the owner inside.
 *
 * <p>Every method but {@link #enter} belongs to the control path, and takes this object's monitor.
 */
public class QueueLock extends LockWord {
    /** Each confinement has its own word, so that a former owner that is late cannot disturb the next one. */
    private static final class Owner extends LockWord {
        final Thread thread;
        volatile boolean admitted;

        Owner(Thread thread) {
            super(VACANT);
            this.thread = thread;
        }
    }

    /** Written while this lock is held or shut. A stale value only sends its reader to the compare-and-set. */
    private @Nullable Owner owner;

    public QueueLock() {
        super(SHUT);
    }

    /**
     * Enters the data path.
     *
     * @return the word to {@linkplain LockWord#leave leave}, or null if the lock is shut
     * @throws WrongThreadException if the lock is confined to another thread
     */
    public final @Nullable LockWord enter() {
        Owner confined = owner;
        if (confined != null && confined.thread == Thread.currentThread()) {
            // Opaque, so that the compiler keeps this store ahead of the load.
            STATE.setOpaque(confined, HELD);
            if (confined.admitted) {
                return confined;
            }
            confined.leave();
        }
        return enterByCompareAndSet();
    }

    private @Nullable LockWord enterByCompareAndSet() {
        if (!STATE.compareAndSet(this, VACANT, HELD) && !acquire(HELD)) {
            return null;
        }
        Owner confined = owner;
        if (confined != null && confined.thread != Thread.currentThread()) {
            leave();
            throw wrongThread(confined.thread);
        }
        return this;
    }

    private static WrongThreadException wrongThread(Thread owner) {
        return new WrongThreadException("This queue is confined to " + owner + ", and was used by "
                + Thread.currentThread() + ". Use it from that thread, or call confineTo first.");
    }

    /** Runs an action, from any thread, while nobody is in the data path. If the lock is shut it only returns false. */
    public final synchronized boolean runExclusively(Runnable action) {
        if (!acquire(HELD)) {
            return false;
        }
        try {
            excludeOwner();
            action.run();
            return true;
        } finally {
            admitOwner();
            leave();
        }
    }

    /** From now on only this thread may {@link #enter}. */
    public final synchronized void confineTo(Thread thread) {
        Owner current = owner;
        if (current == null || current.thread != thread) {
            Owner next = new Owner(thread);
            runEvenIfShut(() -> owner = next);
        }
    }

    /** Only for a lock that is shut. */
    public final synchronized void open() {
        admitOwner();
        state = VACANT;
    }

    /** On return nobody is inside, and nobody enters until the lock is opened again. */
    public final synchronized void shut() {
        if (acquire(SHUT)) {
            excludeOwner();
        }
    }

    /** Runs an action, from any thread, while nobody is in the data path or can open it. */
    public final synchronized void runEvenIfShut(Runnable action) {
        if (!runExclusively(action)) {
            action.run();
        }
    }

    private boolean acquire(int next) {
        while (awaitVacant()) {
            if (STATE.compareAndSet(this, VACANT, next)) {
                return true;
            }
        }
        return false;
    }

    private void excludeOwner() {
        Owner confined = owner;
        if (confined != null) {
            confined.admitted = false;
            if (confined.thread != Thread.currentThread()) {
                Membarrier.fenceAllThreads();
                confined.awaitVacant();
            }
        }
    }

    /** Without the system call the owner is never admitted, and takes the lock as any thread would. */
    private void admitOwner() {
        Owner confined = owner;
        if (confined != null) {
            confined.admitted = Membarrier.AVAILABLE;
        }
    }
}
