package io.verbs4j.perf.stored;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.verbs4j.perf.support.Phrases;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One benchmark in the JSON that JMH writes. */
record JmhFile(
        String benchmark,
        String mode,
        int threads,
        int forks,
        Map<String, String> params,
        @JsonProperty("primaryMetric") Metric metric) {
    /** A key that tells such a file from other lists. */
    static final String MARK = "\"primaryMetric\"";

    /** The error is half the confidence interval, or the text "NaN" after too few iterations. */
    record Metric(
            double score,
            @JsonProperty("scoreError") Object error,
            @JsonProperty("scoreUnit") String unit) {}

    /** One fork's interval misses how JVMs differ from each other. */
    private boolean isUncertain() {
        return forks < 2 || !(metric.error instanceof Number error && 2 * error.doubleValue() <= metric.score);
    }

    static ToolResult read(String name, Source source) throws IOException {
        List<ToolResult.Score> scores = Stream.of(source.read(InputJson.STRICT, JmhFile[].class))
                .map(each -> new ToolResult.Score(
                        each.benchmark + ", " + each.mode + ", " + Phrases.count(each.threads, "thread")
                                + (each.params.isEmpty() ? "" : " " + new TreeMap<>(each.params)),
                        each.metric.score,
                        each.metric.unit,
                        !each.mode.equals("thrpt"),
                        each.isUncertain()))
                .toList();
        return new ToolResult(name, "JMH benchmarks", null, Map.of(), List.of(), List.of(), scores);
    }
}
