package io.verbs4j.perf.fabric;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.verify.Both;
import io.verbs4j.perf.verify.Figures;
import io.verbs4j.perf.verify.RailJudgement;
import io.verbs4j.perf.verify.RailMeasurement;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What rank 0 knows of one planned pair. It is stored in the JSON file as it is, so its components are the keys.
 *
 * @param problem the first failure that is on no rail, or null
 */
@JsonInclude(JsonInclude.Include.ALWAYS)
record PairOutcome(
        @JsonFormat(shape = JsonFormat.Shape.ARRAY) Rounds.Pair ranks,
        Status status,

        @JsonSerialize(nullsUsing = EmptyText.class) @Nullable
        String problem,

        List<OnRail> rails) {
    enum Status {
        @JsonProperty("passed")
        PASSED,
        @JsonProperty("failed")
        FAILED,
        /** One of the two ranks never joined, or was lost. */
        @JsonProperty("not run")
        NOT_RUN
    }

    /** The devices of the lower and of the higher rank. */
    record Devices(String low, String high) {}

    /**
     * The outcome on one rail. A figure is 0 if its check failed or never ran.
     *
     * @param problem the rail's first failure, or null
     * @param counters those that grew at the lower and at the higher rank; empty if none did
     */
    @JsonInclude(JsonInclude.Include.ALWAYS)
    record OnRail(
            String rail,
            @JsonFormat(shape = JsonFormat.Shape.ARRAY) Devices devices,

            @JsonSerialize(nullsUsing = EmptyText.class) @Nullable
            String problem,

            @JsonSerialize(using = FourDecimals.class) double writeGbps,
            @JsonSerialize(using = FourDecimals.class) double readGbps,
            @JsonSerialize(using = FourDecimals.class) double writeUsec,
            @JsonSerialize(using = FourDecimals.class) double readUsec,
            @JsonSerialize(using = FourDecimals.class) double reverseWriteGbps,
            @JsonSerialize(using = FourDecimals.class) double reverseReadGbps,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Map<String, Long>> counters,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> warnings) {
        static OnRail of(RailJudgement rail, @Nullable String problem, List<String> warnings) {
            Figures figures = rail.figures();
            Both<Map<String, Long>> counters = rail.measured().ends().map(RailMeasurement.End::counters);
            return new OnRail(
                    rail.name(),
                    new Devices(
                            rail.ports().server().device(),
                            rail.ports().client().device()),
                    problem,
                    orZero(figures.writeGbps()),
                    orZero(figures.readGbps()),
                    orZero(figures.writeUsec()),
                    orZero(figures.readUsec()),
                    orZero(figures.reverseWriteGbps()),
                    orZero(figures.reverseReadGbps()),
                    counters.client().isEmpty() && counters.server().isEmpty()
                            ? List.of()
                            : List.of(counters.server(), counters.client()),
                    warnings);
        }

        private static double orZero(@Nullable Double figure) {
            return figure == null ? 0 : figure;
        }
    }

    /** The outcome of a pair that ran. It passes if at least one rail was tested and nothing failed. */
    static PairOutcome of(Rounds.Pair ranks, @Nullable String problem, List<OnRail> rails) {
        boolean passed = problem == null && !rails.isEmpty() && rails.stream().allMatch(rail -> rail.problem == null);
        return new PairOutcome(ranks, passed ? Status.PASSED : Status.FAILED, problem, rails);
    }

    static PairOutcome notRun(Rounds.Pair ranks) {
        return new PairOutcome(ranks, Status.NOT_RUN, null, List.of());
    }

    /** The file's format has an empty text where there is no problem. */
    static final class EmptyText extends JsonSerializer<Object> {
        @Override
        public void serialize(@Nullable Object absent, JsonGenerator json, SerializerProvider provider)
                throws IOException {
            json.writeString("");
        }
    }

    static final class FourDecimals extends JsonSerializer<Double> {
        @Override
        public void serialize(Double figure, JsonGenerator json, SerializerProvider provider) throws IOException {
            json.writeNumber(Decimals.rounded(figure, 4));
        }
    }
}
