package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.BenchException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs two things in turn. A shared machine changes speed from second to second, so only neighbours are compared. */
record Trials(int pairs) {
    Trials {
        if (pairs < 1) {
            throw new BenchException("--pairs must be at least 1, not " + pairs + ".");
        }
    }

    /** Something to run. */
    interface Trial<T> {
        T run() throws IOException, InterruptedException;
    }

    /** The results of neighbouring runs. */
    record Pair<T>(T ours, T theirs) {}

    /** Who goes first alternates too. */
    <T> List<Pair<T>> alternate(Trial<T> ours, Trial<T> theirs) throws IOException, InterruptedException {
        List<Pair<T>> results = new ArrayList<>();
        for (int pair = 0; pair < pairs; pair++) {
            boolean oursFirst = pair % 2 == 0;
            T first = (oursFirst ? ours : theirs).run();
            T second = (oursFirst ? theirs : ours).run();
            results.add(oursFirst ? new Pair<>(first, second) : new Pair<>(second, first));
        }
        return results;
    }
}
