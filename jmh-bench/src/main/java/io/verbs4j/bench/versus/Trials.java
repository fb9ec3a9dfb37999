package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.BenchException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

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

    /** Prints the median ratio, with the lowest and the highest. */
    static void print(String subject, List<Pair<Double>> pairs) {
        List<Pair<Double>> sorted =
                pairs.stream().sorted(Comparator.comparingDouble(Trials::ratio)).toList();
        Pair<Double> median = sorted.get(sorted.size() / 2);
        System.out.printf(
                Locale.ROOT,
                "%s: %.2f (%.2f to %.2f); in the median pair %.0f and %.0f%n",
                subject,
                ratio(median),
                ratio(sorted.getFirst()),
                ratio(sorted.getLast()),
                median.ours(),
                median.theirs());
    }

    private static double ratio(Pair<Double> pair) {
        return pair.ours() / pair.theirs();
    }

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
