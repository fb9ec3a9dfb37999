package io.verbs4j.transport.internal.engine;

import java.util.concurrent.TimeUnit;

/** What has come of one connection's tries of one pair of ports, and so when and how the next is made. */
final class PairHistory {
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long PAUSE_WITHOUT_RAILS = Clock.SECOND;
    private static final long PAUSE_FOR_LOST = 4 * Clock.SECOND;
    private static final long PAUSE_FOR_FLAKY = 30 * Clock.SECOND;
    private static final long PAUSE_FOR_UNKNOWN = TimeUnit.MINUTES.toNanos(10);

    /** A rail that is lost sooner than this is flaky. Each loss holds transfers up, so it is kept out for longer. */
    private static final long SHORT_LIFE = 3 * Clock.SECOND;

    /** Pairs that have never worked are many, so beside a working rail their pauses are this many times as long. */
    private static final int SLOWER_IF_UNKNOWN = 16;

    /** Whether it has worked for this connection, or for a recent one to the same peer. */
    boolean reached;

    /** Whether it has failed for a recent connection, and has not been tried for this one. */
    boolean doubted;

    /** Why the first of its latest failures happened. */
    String failure = "";

    private int failures;
    private int relapses;
    private int goodRoutes;
    private long changedAt;

    /** Returns which of so many routes is tried next. One that has worked gets every second try. */
    int nextRoutes(int routes) {
        return (reached ? (failures % 2 == 0 ? goodRoutes : failures / 2) : failures) % routes;
    }

    void onWorking(int routes) {
        reached = true;
        doubted = false;
        failures = 0;
        goodRoutes = routes;
    }

    void onFailed(String cause, long time) {
        failure = failures++ == 0 ? cause : failure;
        doubted = false;
        changedAt = time;
    }

    void onLost(long workedSince, long time) {
        relapses = time - workedSince < SHORT_LIFE ? relapses + 1 : 0;
        changedAt = time;
    }

    void doubt(long time) {
        doubted = true;
        changedAt = time;
    }

    /** What is known says nothing of a port that has changed. */
    void forgive() {
        doubted = false;
        failures = 0;
        relapses = 0;
    }

    /** Returns the time of the next try. A connection that lacks a rail tries more often. */
    long dueAt(int routes, boolean hasRail) {
        if (doubted) {
            return changedAt + KnownPaths.LIFETIME_NANOS;
        }
        int rounds = Math.max(0, failures - routes + 1);
        if (!reached) {
            return changedAt
                    + (hasRail
                            ? SLOWER_IF_UNKNOWN * pause(rounds, PAUSE_FOR_UNKNOWN / SLOWER_IF_UNKNOWN)
                            : pause(rounds, PAUSE_FOR_LOST));
        }
        return changedAt
                + Math.max(
                        pause(rounds, hasRail ? PAUSE_FOR_LOST : PAUSE_WITHOUT_RAILS),
                        pause(relapses, hasRail ? PAUSE_FOR_FLAKY : PAUSE_WITHOUT_RAILS));
    }

    private static long pause(int times, long longest) {
        return times == 0 ? 0 : Math.min(FIRST_PAUSE << Math.min(times - 1, Short.SIZE), longest);
    }
}
