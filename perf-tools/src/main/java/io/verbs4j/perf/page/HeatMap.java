package io.verbs4j.perf.page;

import static io.verbs4j.perf.page.InputJson.requireNumber;
import static io.verbs4j.perf.page.InputJson.requireObject;

import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Draws a fabric run as a square of hosts by hosts. In a large cluster several hosts share a cell, which then shows the
 * worst of their pairs.
 */
public final class HeatMap {
    private static final int MAX_CELLS = 100;
    private static final int MAX_HOSTS = 10_000;
    private static final int MAX_LABELS = 32;
    private static final int MARGIN = 190;
    private static final int SIDE = 700;
    private static final String FAILED = "#d55e00";
    private static final String NOT_RUN = "#8b949c";

    /** What became of a cell's pairs, from best to worst. */
    private enum State {
        UNPLANNED,
        PASSED,
        NOT_RUN,
        FAILED
    }

    private final List<String> hosts;
    private final int cells;
    private final State[] states;
    private final double[] slowest;

    private HeatMap(List<String> hosts) {
        this.hosts = hosts;
        cells = Math.min(hosts.size(), MAX_CELLS);
        states = new State[cells * cells];
        slowest = new double[cells * cells];
        Arrays.fill(states, State.UNPLANNED);
        Arrays.fill(slowest, Double.MAX_VALUE);
    }

    /** Returns the HTML for a file that {@code fabric --json} wrote. */
    public static String draw(Path path) {
        try {
            FabricFile file = FabricFile.read(path);
            InputJson.requireKnownFormat(file.formatVersion(), Documents.VERSION);
            HeatMap map = new HeatMap(hostsOf(file));
            FabricFile.forEachRound(path, map::add);
            return summary(path, file) + map.chart();
        } catch (IOException failure) {
            throw new ToolException(
                    "Cannot read " + path + ": " + InputJson.reason(failure)
                            + ". Give a file that 'verbs4j fabric --json' wrote.",
                    failure);
        }
    }

    private static List<String> hostsOf(FabricFile file) throws IOException {
        List<@Nullable String> hosts = requireList(file.hosts());
        if (hosts.size() < 2 || hosts.size() > MAX_HOSTS) {
            throw new IOException("its list of hosts is impossible");
        }
        return hosts.stream().map(String::valueOf).toList();
    }

    private void add(FabricFile.Round round) throws IOException {
        for (FabricFile.Pair each : requireList(round.pairs())) {
            FabricFile.Pair pair = requireObject(each, "a pair");
            List<@Nullable Double> ranks = requireList(pair.ranks());
            if (ranks.size() != 2) {
                throw new IOException("a pair has not two ranks");
            }
            State state = "passed".equals(pair.status())
                    ? State.PASSED
                    : "failed".equals(pair.status()) ? State.FAILED : State.NOT_RUN;
            double least = Double.MAX_VALUE;
            for (FabricFile.Rail rail : requireList(pair.rails())) {
                least = Math.min(
                        least, requireNumber(requireObject(rail, "a rail").writeGbps(), "write_gbps"));
            }
            int one = cellOf(ranks.get(0));
            int other = cellOf(ranks.get(1));
            for (int at : List.of(one * cells + other, other * cells + one)) {
                states[at] = state.compareTo(states[at]) > 0 ? state : states[at];
                slowest[at] = Math.min(slowest[at], least);
            }
        }
    }

    private int cellOf(@Nullable Double rank) throws IOException {
        if (rank != null && rank >= 0 && rank < hosts.size()) {
            return rank.intValue() * cells / hosts.size();
        }
        throw new IOException("a pair names a rank that has no host");
    }

    private static <L extends List<?>> L requireList(@Nullable L list) throws IOException {
        if (list == null) {
            throw new IOException("one of its lists is missing");
        }
        return list;
    }

    private String label(int cell) {
        int first = Math.ceilDiv(cell * hosts.size(), cells);
        int last = Math.ceilDiv((cell + 1) * hosts.size(), cells) - 1;
        return first == last ? first + " " + hosts.get(first) : "ranks " + first + " to " + last;
    }

    private static String summary(Path path, FabricFile file) throws IOException {
        String verdict = file.verdict();
        boolean cutShort = verdict == null && file.absent() == null && file.suspects() == null;
        String remarks = cutShort
                ? ""
                : items("Absent: ", file.absent(), "absent")
                        + items("Suspect: ", file.suspects(), "suspects")
                        + items(
                                "Isolated failure: ",
                                Objects.requireNonNullElse(file.isolated(), List.of()),
                                "isolated")
                        + items("Not judged: ", Objects.requireNonNullElse(file.notJudged(), List.of()), "not_judged")
                        + items("Warning: ", Objects.requireNonNullElse(file.warnings(), List.of()), "warnings")
                        + items("Note: ", Objects.requireNonNullElse(file.notes(), List.of()), "notes");
        return "<h2>Fabric: " + Html.escaped(path.toString()) + "</h2>\n<p>"
                + (verdict == null ? "The run was cut short; these are its finished rounds." : Html.escaped(verdict))
                + "</p>\n<ul>\n" + remarks + "</ul>\n";
    }

    private static String items(String label, @Nullable List<FabricFile.@Nullable Remark> remarks, String key)
            throws IOException {
        StringBuilder html = new StringBuilder();
        for (FabricFile.Remark remark : requireList(remarks)) {
            String text = String.valueOf(requireObject(remark, key).text());
            html.append("<li>" + label + Html.escaped(text) + "</li>\n");
        }
        return html.toString();
    }

    private String chart() {
        DoubleSummaryStatistics range = IntStream.range(0, states.length)
                .filter(at -> states[at] == State.PASSED && slowest[at] < Double.MAX_VALUE)
                .mapToDouble(at -> slowest[at])
                .summaryStatistics();
        int size = Math.min(SIDE / cells, 60);
        StringBuilder html = new StringBuilder("<svg viewBox=\"0 0 900 " + (size * cells + 30)
                + "\" role=\"img\" aria-label=\"Heat map of pairs\">\n");
        for (int row = 0; row < cells; row++) {
            if (row % Math.ceilDiv(cells, MAX_LABELS) == 0) {
                String name = label(row);
                html.append("<text x=\"" + (MARGIN - 8) + "\" y=\"" + (24 + row * size + size / 2 + 4)
                                + "\" text-anchor=\"end\">"
                                + Html.escaped(name.length() > 24 ? name.substring(0, 23) + "…" : name) + "</text>\n")
                        .append("<text x=\"" + (MARGIN + row * size + size / 2) + "\" y=\"16\" text-anchor=\"middle\">"
                                + Math.ceilDiv(row * hosts.size(), cells) + "</text>\n");
            }
            for (int column = 0; column < cells; column++) {
                html.append(cell(row, column, size, range));
            }
        }
        return html.append("</svg>\n<ul>\n")
                .append(
                        range.getCount() == 0
                                ? ""
                                : legend(
                                        shade(1),
                                        "Passed; darker is faster. The slowest rail's writes: "
                                                + Html.number(range.getMin()) + " to " + Html.number(range.getMax())
                                                + " Gb/s"))
                .append(legend(FAILED, "Failed"))
                .append(legend(NOT_RUN, "Did not run"))
                .append("</ul>\n")
                .toString();
    }

    private String cell(int row, int column, int size, DoubleSummaryStatistics range) {
        State state = states[row * cells + column];
        double figure = slowest[row * cells + column];
        if (state == State.UNPLANNED) {
            return "";
        }
        // The lightest shade is half of the best, so that noise among healthy pairs does not look like a pattern.
        String colour = state == State.FAILED
                ? FAILED
                : state == State.NOT_RUN ? NOT_RUN : shade(range.getMax() > 0 ? 2 * figure / range.getMax() - 1 : 1);
        return "<rect x=\"" + (MARGIN + column * size) + "\" y=\"" + (24 + row * size) + "\" width=\"" + (size - 1)
                + "\" height=\"" + (size - 1) + "\" fill=\"" + colour + "\"><title>"
                + Html.escaped(label(row) + " with " + label(column)) + ": "
                + state.name().toLowerCase(Locale.ROOT).replace('_', ' ')
                + (figure < Double.MAX_VALUE ? ", " + Html.number(figure) + " Gb/s" : "") + "</title></rect>\n";
    }

    private static String shade(double fraction) {
        return "hsl(202,100%," + Math.round(85 - 50 * Math.clamp(fraction, 0, 1)) + "%)";
    }

    private static String legend(String colour, String text) {
        return "<li><span style=\"background:" + colour + "\"></span>" + text + "</li>\n";
    }
}
