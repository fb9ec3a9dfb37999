package io.verbs4j.bench.compare;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbs4j.bench.support.BenchException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One benchmark's result.
 *
 * @param error half the width of JMH's 99.9% confidence interval
 * @param forks how many JVMs ran it
 * @param allocated bytes for each operation; NaN if it was not profiled
 */
record Score(double value, double error, int forks, String unit, boolean higherIsBetter, double allocated) {
    private static final String HOW = " Write one with 'benchmarks.jar -rf json -rff FILE'.";

    /** Reads a JMH result file, keyed by benchmark, mode and parameters. */
    static Map<String, Score> readAll(Path file) {
        JsonNode results;
        try {
            results = new ObjectMapper()
                    .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(file.toFile());
        } catch (JacksonException malformed) {
            String place = malformed.getLocation() == null
                    ? ""
                    : " at line " + malformed.getLocation().getLineNr();
            throw new BenchException(file + " is not valid JSON" + place + "." + HOW, malformed);
        } catch (IOException unreadable) {
            throw new BenchException("Cannot read " + unreadable.getMessage() + "." + HOW, unreadable);
        }
        if (!results.isArray() || results.isEmpty()) {
            throw new BenchException(file + " holds no JMH results." + HOW);
        }
        Map<String, Score> scores = new LinkedHashMap<>();
        for (JsonNode result : results) {
            String name = nameOf(result);
            if (scores.put(name, of(result, name, file)) != null) {
                throw new BenchException(file + " has two results for " + name + "." + HOW);
            }
        }
        return scores;
    }

    private static String nameOf(JsonNode result) {
        Map<String, String> parameters = new TreeMap<>();
        for (Map.Entry<String, JsonNode> parameter : result.path("params").properties()) {
            if (!parameter.getValue().asText().isEmpty()) {
                parameters.put(parameter.getKey(), parameter.getValue().asText());
            }
        }
        String mode = result.path("mode").asText();
        int threads = result.path("threads").asInt(1);
        return result.path("benchmark").asText().replace("io.verbs4j.bench.micro.", "")
                + (mode.equals("avgt") ? "" : " " + mode)
                + (threads == 1 ? "" : " " + threads + " threads")
                + (parameters.isEmpty() ? "" : " " + parameters);
    }

    private static Score of(JsonNode result, String name, Path file) {
        JsonNode primary = result.path("primaryMetric");
        if (!result.path("benchmark").isTextual()
                || !primary.path("score").isNumber()
                || primary.path("score").asDouble() <= 0) {
            throw new BenchException(file + " has an entry without a benchmark name or a positive score." + HOW);
        }
        if (!primary.path("scoreError").isNumber()) {
            throw new BenchException(name + " in " + file + " has too few iterations to tell noise from change."
                    + " Run it with at least three.");
        }
        return new Score(
                primary.path("score").asDouble(),
                primary.path("scoreError").asDouble(),
                result.path("forks").asInt(),
                primary.path("scoreUnit").asText(),
                result.path("mode").asText().equals("thrpt"),
                result.path("secondaryMetrics")
                        .path("gc.alloc.rate.norm")
                        .path("score")
                        .asDouble(Double.NaN));
    }

    /** Returns why the score says nothing about a change. One fork's interval misses how JVMs differ from each other. */
    Optional<String> doubt() {
        return forks < 2
                ? Optional.of("one fork")
                : 2 * error > value ? Optional.of("the interval is wider than the score") : Optional.empty();
    }
}
