package io.verbs4j.transport;

import io.verbs4j.transport.internal.nic.Nic;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * The transport's timer thread. It sends heartbeats, ends what has waited for too long, and replaces a poller that a user's
 * code is holding up. Its clock stands still while this process is frozen, so that no peer is blamed for that.
 */
final class Watchdog {
    private static final long TICK_NANOS = 100_000_000;

    /** While pollers run users' code, they are looked at this often. */
    private static final long BUSY_NANOS = 2_000_000;

    private static final int TICKS_PER_TRIM = 100;

    private final List<Poller> pollers;
    private final Set<Connection> connections;
    private final SlotCache slots;
    private final Thread thread;
    private volatile long now;
    private volatile boolean idle;
    private volatile boolean closed;

    Watchdog(List<Nic> nics, Set<Connection> connections, SlotCache slots) {
        this.connections = connections;
        this.slots = slots;
        pollers = nics.stream().map(nic -> new Poller(nic, this)).toList();
        thread = Thread.ofPlatform().daemon().name("verbs4j-watchdog").start(this::run);
        pollers.forEach(Poller::start);
    }

    /** Returns the nanoseconds for which the transport has run, to within a tick. */
    long now() {
        return now;
    }

    /** Returns whether so many nanoseconds have surely passed since a reading of the clock, which may have been a tick old. */
    boolean hasPassed(long since, long nanos) {
        return now - since - TICK_NANOS >= nanos;
    }

    /** A poller calls this when it has begun to run a user's code. */
    void watch() {
        if (idle) {
            idle = false;
            LockSupport.unpark(thread);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread sets the clock.
    private void run() {
        long lastTick = System.nanoTime();
        for (int ticks = 0; !closed; ) {
            // The flag is set before the look, so a poller that starts a task later is sure to see it.
            idle = true;
            boolean busy = false;
            for (int index = 0; index < pollers.size(); index++) {
                busy |= pollers.get(index).replaceIfHeldUp(BUSY_NANOS);
            }
            if (busy) {
                idle = false;
            }
            long elapsed = System.nanoTime() - lastTick;
            if (elapsed >= TICK_NANOS) {
                lastTick += elapsed;
                now += Math.min(elapsed, 5 * TICK_NANOS);
                connections.forEach(Watchdog::tick);
                if (++ticks % TICKS_PER_TRIM == 0) {
                    slots.trim();
                }
            } else {
                LockSupport.parkNanos(busy ? BUSY_NANOS : TICK_NANOS - elapsed);
            }
        }
    }

    /** Every other connection depends on this thread too. */
    private static void tick(Connection connection) {
        try {
            connection.tick();
        } catch (RuntimeException | OutOfMemoryError failure) {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), failure);
        }
    }

    void close() {
        closed = true;
        LockSupport.unpark(thread);
    }
}
