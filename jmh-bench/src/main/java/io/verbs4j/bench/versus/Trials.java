package io.verbs4j.bench.versus;

import io.verbs4j.bench.versus.Contender.Run;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs two things in turn. A shared machine changes speed from second to second, so only neighbours are compared. */
record Trials(String device, int gidIndex, int pairs, boolean standIn) {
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

    List<Pair<Run>> againstPerftest(String commandLine, Map<String, String> environment)
            throws IOException, InterruptedException {
        return alternate(
                () -> ours(environment).run(commandLine),
                () -> new Contender(false, device, environment, List.of()).run(commandLine));
    }

    Contender ours(Map<String, String> environment) {
        return new Contender(true, device, environment, List.of());
    }

    /** Targets are set for the stand-in, and do not apply to a real device. */
    <T> Finding finding(String label, List<T> results, Function<T, Finding.Sample> sample, Finding.Target target) {
        return new Finding(label, results.stream().map(sample).toList(), standIn ? target : Finding.Target.NONE);
    }
}
