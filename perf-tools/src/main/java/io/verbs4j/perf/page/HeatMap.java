package io.verbs4j.perf.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.support.Json;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A fabric run as a square of hosts by hosts. Many hosts share a cell, which then shows the worst of their pairs. */
public final class HeatMap {
    private static final int MAX_CELLS = 100;
    private static final int MAX_HOSTS = 10_000;
    private static final int MAX_LABELS = 32;
    private static final int MARGIN = 190;
    private static final int SIDE = 700;
    private static final String FAILED = "#d55e00";
    private static final String NOT_RUN = "#8b949c";

    /** Later ones are worse. */
    private enum State {
        UNPLANNED,
        PASSED,
        NOT_RUN,
        FAILED
    }

    private List<String> hosts = List.of();
    private int cells;
    private State[] states = {};
    private double[] slowest = {};

    private HeatMap() {}

    /** Whether the file is a fabric run's, which starts with its hosts. */
    public static boolean fits(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            return new String(in.readNBytes(1024), UTF_8).contains("\"hosts\"");
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** Reads one round at a time, since a large cluster's file is hundreds of megabytes. */
    public static String draw(Path path) {
        HeatMap map = new HeatMap();
        try (InputStream in = Files.newInputStream(path)) {
            Map<String, Object> root = Json.readInTurn(in, "rounds", map::add);
            map.start(root);
            return map.html(path.toString(), root);
        } catch (IOException failure) {
            throw new ToolException(
                    "Cannot read " + path + ": " + failure.getMessage()
                            + ". Give a file that 'verbs4j fabric --json' wrote.",
                    failure);
        }
    }

    private void start(Map<String, Object> root) throws IOException {
        if (cells == 0) {
            if (StoredRun.number(root, "format_version") > Json.DOCUMENT_VERSION) {
                throw new IOException("its format is newer than this release of verbs4j");
            }
            hosts = list(root.get("hosts")).stream().map(String::valueOf).toList();
            if (hosts.size() < 2 || hosts.size() > MAX_HOSTS) {
                throw new IOException("its list of hosts is impossible");
            }
            cells = Math.min(hosts.size(), MAX_CELLS);
            states = new State[cells * cells];
            slowest = new double[cells * cells];
            Arrays.fill(states, State.UNPLANNED);
            Arrays.fill(slowest, Double.MAX_VALUE);
        }
    }

    private void add(Map<String, Object> rootSoFar, Object round) throws IOException {
        start(rootSoFar);
        for (Object each : list(StoredRun.object(round, "a round").get("pairs"))) {
            Map<?, ?> pair = StoredRun.object(each, "a pair");
            List<?> ranks = list(pair.get("ranks"));
            if (ranks.size() != 2) {
                throw new IOException("a pair has not two ranks");
            }
            State state = "passed".equals(pair.get("status"))
                    ? State.PASSED
                    : "failed".equals(pair.get("status")) ? State.FAILED : State.NOT_RUN;
            double least = Double.MAX_VALUE;
            for (Object rail : list(pair.get("rails"))) {
                least = Math.min(least, StoredRun.number(StoredRun.object(rail, "a rail"), "write_gbps"));
            }
            int one = cellOf(ranks.get(0));
            int other = cellOf(ranks.get(1));
            for (int at : List.of(one * cells + other, other * cells + one)) {
                states[at] = state.compareTo(states[at]) > 0 ? state : states[at];
                slowest[at] = Math.min(slowest[at], least);
            }
        }
    }

    private int cellOf(@Nullable Object rank) throws IOException {
        if (rank instanceof Double number && number >= 0 && number < hosts.size()) {
            return number.intValue() * cells / hosts.size();
        }
        throw new IOException("a pair names a rank that has no host");
    }

    private static List<?> list(@Nullable Object value) throws IOException {
        if (value instanceof List<?> list) {
            return list;
        }
        throw new IOException("one of its lists is missing");
    }

    private String label(int cell) {
        int first = Math.ceilDiv(cell * hosts.size(), cells);
        int last = Math.ceilDiv((cell + 1) * hosts.size(), cells) - 1;
        return first == last ? first + " " + hosts.get(first) : "ranks " + first + " to " + last;
    }

    private String html(String file, Map<String, Object> root) throws IOException {
        StringBuilder html = new StringBuilder("<h2>Fabric: " + Html.escaped(file) + "</h2>\n<p>"
                + Html.escaped(String.valueOf(
                        root.getOrDefault("verdict", "The run was cut short; these are its finished rounds.")))
                + "</p>\n<ul>\n");
        for (String key : List.of("absent", "suspects")) {
            for (Object each : list(root.getOrDefault(key, List.of()))) {
                html.append("<li>" + (key.equals("absent") ? "Absent: " : "Suspect: ")
                        + Html.escaped(
                                String.valueOf(StoredRun.object(each, key).get("text"))) + "</li>\n");
            }
        }
        DoubleSummaryStatistics range = IntStream.range(0, states.length)
                .filter(at -> states[at] == State.PASSED && slowest[at] < Double.MAX_VALUE)
                .mapToDouble(at -> slowest[at])
                .summaryStatistics();
        int size = Math.min(SIDE / cells, 60);
        html.append("</ul>\n<svg viewBox=\"0 0 900 " + (size * cells + 30)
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
                                : key(
                                        shade(1),
                                        "Passed; darker is faster. The slowest rail's writes: "
                                                + Html.number(range.getMin()) + " to " + Html.number(range.getMax())
                                                + " Gb/s"))
                .append(key(FAILED, "Failed"))
                .append(key(NOT_RUN, "Did not run"))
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

    private static String shade(double share) {
        return "hsl(202,100%," + Math.round(85 - 50 * Math.clamp(share, 0, 1)) + "%)";
    }

    private static String key(String colour, String text) {
        return "<li><span style=\"background:" + colour + "\"></span>" + text + "</li>\n";
    }
}
