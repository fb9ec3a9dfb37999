package io.verbs4j.bench.versus;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** A figure measured several times. The chart shows those that are a ratio of rates against C. */
record Finding(String label, List<Sample> samples, boolean charted) {
    /** One pair's figure, with the two readings that it came from; a reading that does not exist is NaN. */
    record Sample(double figure, double ours, double theirs) {
        static Sample ratio(double ours, double theirs) {
            return new Sample(ours / theirs, ours, theirs);
        }

        static Sample alone(double figure) {
            return new Sample(figure, Double.NaN, Double.NaN);
        }
    }

    static final String HEADING = "| Measure | verbs4j | Other | Median | Quartiles |\n|---|--:|--:|--:|--:|";

    double quantile(double share) {
        return quantile(Sample::figure, share);
    }

    private double quantile(ToDoubleFunction<Sample> part, double share) {
        double[] sorted = samples.stream().mapToDouble(part).sorted().toArray();
        double rank = share * (sorted.length - 1);
        return (sorted[(int) Math.floor(rank)] + sorted[(int) Math.ceil(rank)]) / 2;
    }

    /** A Markdown table row. */
    String row() {
        return "| "
                + String.join(
                        " | ",
                        label,
                        number(quantile(Sample::ours, 0.5)),
                        number(quantile(Sample::theirs, 0.5)),
                        number(quantile(0.5)),
                        samples.size() == 1 ? "" : number(quantile(0.25)) + " to " + number(quantile(0.75)))
                + " |";
    }

    private static String number(double value) {
        return Double.isNaN(value) ? "" : String.format(Locale.ROOT, "%.2f", value);
    }
}
