package io.verbs4j.transport.simulator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** Simulated time and chance. Everything happens in its events, on one thread, in an order that the seed alone decides. */
final class World {
    static final long MICROSECOND = 1000;
    static final long MILLISECOND = 1_000_000;
    static final long SECOND = 1_000_000_000;

    /** Every deadline of the transport is shorter. */
    private static final long LONGEST_WAIT = 300 * SECOND;

    private static final long MOST_EVENTS = 5_000_000;

    private record Event(long time, long number, Runnable action) {}

    final SplittableRandom random;
    final List<Runnable> checkers = new ArrayList<>();
    long now;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::time).thenComparingLong(Event::number));
    private long count;
    private Throwable violation;

    World(long seed) {
        random = new SplittableRandom(seed);
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    /** Returns a number from the least to the most, with each power of two about as likely as the next. */
    long spread(long least, long most) {
        return Math.clamp((long) (least * Math.pow((double) (most + 1) / least, random.nextDouble())), least, most);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Returns a number that differs between two runs that have taken different courses. */
    long fingerprint() {
        return random.nextLong() ^ now ^ count;
    }

    void after(long nanos, Runnable action) {
        events.add(new Event(now + nanos, count++, action));
    }

    /** The run fails after the current event. Throwing would not do, since the transport catches what its callees throw. */
    void report(Throwable failure) {
        violation = violation == null ? failure : violation;
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    void check(boolean holds, String otherwise, Object... details) {
        if (!holds) {
            report(new AssertionError("At " + now / MICROSECOND + " µs: " + otherwise.formatted(details)));
        }
    }

    void runFor(long nanos) {
        runUntil(() -> false, nanos);
    }

    /** Runs events until the condition holds or the time is over. A wait without a limit must end by itself. */
    void runUntil(BooleanSupplier condition, long nanos) {
        long end = now + Math.clamp(nanos, 0, LONGEST_WAIT);
        for (requireNoViolation(); !condition.getAsBoolean(); requireNoViolation()) {
            if (events.isEmpty() || events.element().time > end) {
                now = end;
                check(nanos <= LONGEST_WAIT, "A wait never ended.");
                requireNoViolation();
                return;
            }
            Event event = events.remove();
            now = event.time;
            event.action.run();
            for (int index = 0; index < checkers.size(); index++) {
                checkers.get(index).run();
            }
            if (count > MOST_EVENTS) {
                check(false, "The engines keep each other busy for ever.");
            }
        }
    }

    private void requireNoViolation() {
        if (violation != null) {
            throw new AssertionError(violation.getMessage(), violation);
        }
    }
}
