package io.verbs4j.transport.internal.engine;

import io.verbs4j.internal.ports.PortPairing;
import io.verbs4j.transport.internal.wire.Frame;

/** One link that a client has offered, from then until it is lost. */
final class Trial {
    private static final long NOT_YET = -1;

    /** Why a pair is tried. */
    enum Reason {
        /** The two ports belong together, so no other pair is tried on them while this may still succeed. */
        LIKELY,
        /** They might reach each other, or need one more link. */
        POSSIBLE,
        /** A GPU wants them. Such a rail shares its cables with the others. */
        WANTED
    }

    final Rail rail;
    final PortPairing.Pair pair;
    final RailSearch.Routes routes;

    Reason reason;

    private final Clock clock;
    private long testedFrom = NOT_YET;
    private long passedAt = NOT_YET;

    Trial(Clock clock, Rail rail, PortPairing.Pair pair, RailSearch.Routes routes, Reason reason) {
        this.clock = clock;
        this.rail = rail;
        this.pair = pair;
        this.routes = routes;
        this.reason = reason;
    }

    /** Connects the link, and reads through it. The action runs if that works. */
    void test(Frame.LinkEnd peer, Runnable then) {
        rail.connect(peer, () -> {
            testedFrom = clock.time();
            rail.probe((succeeded, _, _, _) -> {
                if (succeeded) {
                    passedAt = clock.time();
                    then.run();
                }
            });
        });
    }

    boolean hasPassed() {
        return passedAt != NOT_YET;
    }

    long passedAt() {
        return passedAt;
    }

    /** Returns how long a healthy path takes at most, if no packet is lost. */
    private long usualAnswer() {
        return rail.limits.patienceNanos() / 4;
    }

    private boolean isUnansweredAfter(long nanos) {
        return !hasPassed() && testedFrom != NOT_YET && clock.hasPassed(testedFrom, nanos);
    }

    /** Returns whether it is expected to pass at any moment. */
    boolean isHopeful() {
        return reason == Reason.LIKELY && !hasPassed() && !isUnansweredAfter(usualAnswer());
    }

    /** Returns whether it has waited long enough for other trials to pass too. */
    boolean isTiredOfWaiting() {
        return hasPassed() && clock.hasPassed(passedAt, usualAnswer());
    }

    /** Returns whether it has failed by our own clock, which is much sooner than a NIC gives up. */
    boolean isOverdue() {
        return isUnansweredAfter(rail.limits.patienceNanos() + usualAnswer());
    }
}
