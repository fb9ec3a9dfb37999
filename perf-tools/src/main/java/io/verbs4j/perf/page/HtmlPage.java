package io.verbs4j.perf.page;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One self-contained page for any number of stored runs, with charts that compare them and tables of their figures. */
public final class HtmlPage {
    private static final List<Double> TABULATED = List.of(0.0, 50.0, 99.0, 99.9, 100.0);

    private HtmlPage() {}

    /** Draws a heat map for each file of {@code fabric}, and then the charts for all the tools' files. */
    public static String of(List<Path> files) {
        StringBuilder heatMaps = new StringBuilder();
        List<Path> toolFiles = new ArrayList<>();
        for (Path file : files) {
            if (FabricFile.isFabricFile(file)) {
                heatMaps.append(HeatMap.draw(file));
            } else {
                toolFiles.add(file);
            }
        }
        List<StoredRun> runs = toolFiles.stream().map(StoredRun::read).toList();
        return Html.page("RDMA test results", heatMaps + chartsAndTables(runs));
    }

    private static String chartsAndTables(List<StoredRun> runs) {
        LineChart bandwidth = new LineChart("Message size", "Average, Gb/s", false);
        LineChart percentiles = new LineChart("Percentile", "Microseconds", true);
        LineChart medians = new LineChart("Message size", "Median, microseconds", true);
        StringBuilder tables = new StringBuilder(runs.isEmpty() ? "" : "<h2>Figures</h2>\n");
        for (StoredRun run : runs) {
            String name = run.title();
            bandwidth.add(
                    name,
                    run.rates().stream()
                            .map(rate -> bySize(rate.bytes(), rate.gigabits()))
                            .toList());
            if (!run.latencies().isEmpty()) {
                StoredRun.Times smallest = run.latencies().getFirst();
                percentiles.add(
                        name + ", " + Html.bytes(smallest.bytes()),
                        smallest.percentiles().entrySet().stream()
                                .map(each -> new LineChart.Point(
                                        nines(each.getKey()), label(each.getKey()), each.getValue()))
                                .toList());
            }
            if (run.latencies().size() > 1) {
                medians.add(
                        name,
                        run.latencies().stream()
                                .map(times -> bySize(
                                        times.bytes(), times.percentiles().getOrDefault(50.0, 0.0)))
                                .toList());
            }
            tables.append(details(run, name));
        }
        return bandwidth.draw("Bandwidth by size")
                + percentiles.draw("Latency percentiles")
                + medians.draw("Latency by size")
                + tables;
    }

    private static LineChart.Point bySize(long bytes, double value) {
        return new LineChart.Point(Math.log((double) bytes), Html.bytes(bytes), value);
    }

    /** Places a percentile on the axis, with 90%, 99% and 99.9% one step apart, and the extremes at the two ends. */
    private static double nines(double percent) {
        return percent == 0 ? -0.2 : percent == 100 ? 4.7 : -Math.log10(1 - percent / 100);
    }

    private static String label(double percent) {
        return percent == 0 ? "min" : percent == 100 ? "max" : Html.number(percent) + "%";
    }

    private static String settings(ToolFile.TestInfo info) {
        return Stream.of(
                        setting("Device", info.device()),
                        setting("Link type", info.linkType()),
                        setting("Connection type", info.connectionType()),
                        setting("Number of qps", info.queuePairs()),
                        setting("Mtu", info.mtu()))
                .flatMap(Optional::stream)
                .collect(Collectors.joining(", "));
    }

    private static Optional<String> setting(String label, @Nullable String value) {
        return value == null ? Optional.empty() : Optional.of(label + " " + value);
    }

    private static String details(StoredRun run, String name) {
        List<List<String>> rows = new ArrayList<>();
        for (StoredRun.Rate rate : run.rates()) {
            if (rows.isEmpty()) {
                rows.add(List.of("Size", "Gb/s", "Mpps", "Local Gb/s", "Remote Gb/s")
                        .subList(0, 3 + rate.directions().size()));
            }
            rows.add(cells(
                    rate.bytes(),
                    Stream.concat(Stream.of(rate.gigabits(), rate.mpps()), rate.directions().stream())
                            .map(Html::number)));
        }
        if (!run.latencies().isEmpty()) {
            rows.add(Stream.concat(
                            Stream.of("Size", "Mean, µs"), TABULATED.stream().map(HtmlPage::label))
                    .toList());
        }
        for (StoredRun.Times times : run.latencies()) {
            Stream<String> known = TABULATED.stream()
                    .map(percent -> Optional.ofNullable(times.percentiles().get(percent))
                            .map(Html::number)
                            .orElse(""));
            rows.add(cells(times.bytes(), Stream.concat(Stream.of(Html.number(times.mean())), known)));
        }
        StringBuilder html = new StringBuilder("<details" + (rows.size() <= 2 ? " open" : "") + "><summary>"
                + Html.escaped(name) + "</summary>\n<p>" + Html.escaped(settings(run.info())) + "</p>\n<table>\n");
        for (int index = 0; index < rows.size(); index++) {
            String cell = index == 0 ? "<th>" : "<td>";
            html.append("<tr>" + cell + String.join(cell, rows.get(index)) + "\n");
        }
        return html.append("</table></details>\n").toString();
    }

    private static List<String> cells(long bytes, Stream<String> figures) {
        return Stream.concat(Stream.of(Html.bytes(bytes)), figures).toList();
    }
}
