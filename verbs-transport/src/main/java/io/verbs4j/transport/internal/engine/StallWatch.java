package io.verbs4j.transport.internal.engine;

import java.util.concurrent.TimeUnit;

/**
 * Finds a rail that has stopped answering, long before its NIC gives up on it. The peer's NIC answers even while the peer's process
 * stands still. A rail is given up only if another has answered meanwhile, so neither the last rail nor a busy fabric is blamed.
 */
final class StallWatch {
    /** A rail may take so many times as long as the slowest answer of late. */
    private static final int TIMES_THE_SLOWEST = 3;

    private static final long MEMORY_NANOS = 10 * Clock.SECOND;
    private static final long NEVER = Long.MAX_VALUE;

    /** What has been seen of one send queue. */
    static final class Pulse {
        private long completions;
        private long waitsSince = NEVER;
        private long answeredAt = -1;
    }

    private final Clock clock;
    private final Rails rails;
    private long slowest;
    private long slowestAt;

    StallWatch(Clock clock, Rails rails) {
        this.clock = clock;
        this.rails = rails;
    }

    /** Returns whether no rail has to be watched until something is posted. */
    boolean tick() {
        boolean hasChoice = rails.countWorking() > 1;
        slowest = clock.time() - slowestAt > MEMORY_NANOS ? 0 : slowest;
        boolean quiet = true;
        for (int index = 0; index < rails.all.size(); index++) {
            Rail rail = rails.all.get(index);
            if (rail.works()) {
                observe(rail, rail.sends, hasChoice);
                if (rail.peerDoor != null) {
                    observe(rail, rail.peerDoor.sends, hasChoice);
                }
                quiet &= waitsSince(rail) == NEVER;
            }
        }
        for (int index = 0; index < rails.all.size(); index++) {
            if (rails.all.get(index).works() && waitsSince(rails.all.get(index)) != NEVER) {
                judge(rails.all.get(index));
            }
        }
        return quiet;
    }

    /** A rail's two links may take different paths through the fabric, so either can stall alone. */
    private static long waitsSince(Rail rail) {
        return Math.min(
                rail.sends.pulse.waitsSince, rail.peerDoor == null ? NEVER : rail.peerDoor.sends.pulse.waitsSince);
    }

    private void observe(Rail rail, SendQueue sends, boolean hasChoice) {
        Pulse pulse = sends.pulse;
        long time = clock.time();
        if (pulse.completions != sends.completions()) {
            // The answer came at some time within the last tick.
            if (pulse.waitsSince != NEVER && time - pulse.waitsSince - Clock.TICK > slowest) {
                slowest = time - pulse.waitsSince - Clock.TICK;
                slowestAt = time;
            }
            pulse.completions = sends.completions();
            pulse.answeredAt = time;
            pulse.waitsSince = NEVER;
        }
        if (sends.size() == 0 || !hasChoice) {
            pulse.waitsSince = NEVER;
        } else if (pulse.waitsSince == NEVER) {
            pulse.waitsSince = time;
            if (sends.unsignaledAtEnd() == sends.size()) {
                rail.probe(null); // Nothing else would tell that these packets have arrived.
            }
        }
    }

    private void judge(Rail suspect) {
        long waited = clock.time() - waitsSince(suspect);
        long patience = Math.max(suspect.limits.patienceNanos(), TIMES_THE_SLOWEST * slowest);
        if (waited < patience / 2) {
            return;
        }
        boolean witnessed = false;
        for (Rail other : rails.all) {
            if (other.works() && !other.equals(suspect)) {
                boolean answered = other.sends.pulse.answeredAt >= waitsSince(suspect) + patience / 2;
                witnessed |= answered;
                if (!answered && other.sends.size() == 0) {
                    other.probe(null);
                }
            }
        }
        // Ticks come a little late, so the nearest one counts.
        if (witnessed && waited + Clock.TICK / 2 >= patience) {
            rails.lose(
                    suspect,
                    "It did not answer for " + TimeUnit.NANOSECONDS.toMillis(waited) + " ms, while another rail did.");
        }
    }
}
