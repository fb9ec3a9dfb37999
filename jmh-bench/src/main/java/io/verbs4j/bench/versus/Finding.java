package io.verbs4j.bench.versus;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** A figure measured several times, and how it stands against its target. */
record Finding(String label, List<Sample> samples, Target target) {
    /** One pair's figure, with the two readings that it came from; a reading that does not exist is NaN. */
    record Sample(double figure, double ours, double theirs) {
        static Sample ratio(double ours, double theirs) {
            return new Sample(ours / theirs, ours, theirs);
        }

        static Sample alone(double figure) {
            return new Sample(figure, Double.NaN, Double.NaN);
        }
    }

    /** A bound on a figure; NaN for none. */
    record Target(double bound, boolean isLeast) {
        static final Target NONE = new Target(Double.NaN, true);

        static Target atLeast(double bound) {
            return new Target(bound, true);
        }

        static Target atMost(double bound) {
            return new Target(bound, false);
        }

        boolean admits(double figure) {
            return isLeast ? figure >= bound : figure <= bound;
        }
    }

    static final String HEADING =
            "| Measure | verbs4j | Other | Median | Quartiles | Target | |\n|---|--:|--:|--:|--:|--:|---|";

    double quantile(double share) {
        return quantile(Sample::figure, share);
    }

    private double quantile(ToDoubleFunction<Sample> part, double share) {
        double[] sorted = samples.stream().mapToDouble(part).sorted().toArray();
        double rank = share * (sorted.length - 1);
        return (sorted[(int) Math.floor(rank)] + sorted[(int) Math.ceil(rank)]) / 2;
    }

    String verdict() {
        if (Double.isNaN(target.bound())) {
            return "";
        }
        if (target.admits(quantile(0.5))) {
            return "met";
        }
        return target.admits(quantile(0.25)) || target.admits(quantile(0.75)) ? "within spread" : "MISSED";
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
                        samples.size() == 1 ? "" : number(quantile(0.25)) + " to " + number(quantile(0.75)),
                        Double.isNaN(target.bound()) ? "" : (target.isLeast() ? ">= " : "<= ") + number(target.bound()),
                        verdict())
                + " |";
    }

    private static String number(double value) {
        return Double.isNaN(value) ? "" : String.format(Locale.ROOT, "%.2f", value);
    }
}
