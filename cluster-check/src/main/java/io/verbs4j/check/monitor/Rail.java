package io.verbs4j.check.monitor;

import io.verbs4j.check.verify.Both;

/**
 * One of this host's ports, as the client, and one of a peer's.
 *
 * @param hasTwins whether the two have the same place on hosts of one kind
 * @param isPortDead whether this host's port should have been answered by now, and never was
 */
record Rail(
        Both<Announcement.Entry> ends,
        RailMemory memory,
        RailMemory.Wiring wiring,
        boolean hasTwins,
        boolean isPortDead) {
    boolean isGuess() {
        return !hasTwins && !memory.hasAnswered(wiring);
    }

    /** Returns whether an unanswered probe shows a fault, and not just a wrong guess. */
    boolean countsLoss() {
        return !isGuess() || (isPortDead && !memory.hasCounterpart(wiring.ours()));
    }

    void noteAnswer() {
        memory.noteAnswer(wiring);
    }

    void noteMiss() {
        if (!hasTwins) {
            memory.noteMiss(wiring);
        }
    }
}
