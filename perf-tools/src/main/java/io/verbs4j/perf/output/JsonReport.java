package io.verbs4j.perf.output;

import static io.verbs4j.tools.support.Decimals.rounded;

import io.verbs4j.GpuVendor;
import io.verbs4j.perf.figures.Bandwidth;
import io.verbs4j.perf.figures.BandwidthRow;
import io.verbs4j.perf.figures.Hosts;
import io.verbs4j.perf.figures.Latency;
import io.verbs4j.perf.figures.LatencyRow;
import io.verbs4j.perf.figures.Row;
import io.verbs4j.perf.figures.Settings;
import io.verbs4j.perf.output.ToolDocument.BandwidthResults;
import io.verbs4j.perf.output.ToolDocument.BandwidthSize;
import io.verbs4j.perf.output.ToolDocument.LatencyResults;
import io.verbs4j.perf.output.ToolDocument.LatencySize;
import io.verbs4j.perf.output.ToolDocument.Results;
import io.verbs4j.perf.output.ToolDocument.Size;
import io.verbs4j.perf.output.ToolDocument.TestInfo;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Reporting;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.RunInfo;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Turns a test's rows into the {@link ToolDocument} that {@code --out_json} writes. */
public final class JsonReport {
    public static final int FORMAT_VERSION = 1;

    /** The percentiles of a latency that are stored, beside the least and the greatest. */
    public static final List<String> PERCENTILES = List.of("50", "75", "90", "95", "99", "99.9", "99.99");

    private JsonReport() {}

    static byte[] of(
            Plan plan,
            Settings settings,
            List<Row> rows,
            ToolDocument.@Nullable CountedWindow window,
            RunInfo run,
            Hosts hosts,
            Inventory inventory) {
        Results last = switch (rows.getLast()) {
            case BandwidthRow row -> results(row, plan.reporting());
            case LatencyRow row ->
                results(row, TextReport.latencyScale(plan), plan.reporting().only() != null);
        };
        List<Size> sizes =
                rows.stream().map(row -> size(row, plan.reporting().perPort())).toList();
        return Documents.pretty(new ToolDocument(
                FORMAT_VERSION,
                testInfo(plan, settings),
                settings.direct() ? "direct" : "provider",
                last,
                sizes,
                window,
                run,
                hosts,
                inventory));
    }

    private static TestInfo testInfo(Plan plan, Settings settings) {
        Load load = plan.load();
        boolean fetches = plan.mode().verb().fetches();
        Memory.OnGpu onGpu = plan.memory().gpu();
        return new TestInfo(
                TextReport.title(plan).replace(' ', '_'),
                TextReport.onOrOff(plan.mode().dualPort()),
                settings.device(),
                load.queuePairs(),
                /* transportType= */ "IB",
                plan.mode().transport().name(),
                TextReport.onOrOff(load.receiving().shared()),
                TextReport.onOrOff(settings.relaxedOrdering()),
                /* workRequestApi= */ "OFF",
                plan.posts() ? load.depth() : null,
                load.postList() > 1 ? load.postList() : null,
                load.receiving().postList() > 1 ? load.receiving().postList() : null,
                plan.receives() ? settings.receiveDepth() : null,
                plan.tool().measuresBandwidth() ? load.signalEvery() : null,
                settings.mtu().bytes(),
                TextReport.linkType(settings),
                settings.gidIndex().isPresent() ? settings.gidIndex().getAsInt() : null,
                fetches ? settings.outstandingReads() : null,
                fetches ? null : settings.inline(),
                TextReport.onOrOff(plan.connectsThroughCm()),
                onGpu == null || onGpu.vendor() == GpuVendor.AMD
                        ? null
                        : onGpu.find().ordinal(),
                TextReport.onOrOff(onGpu != null && onGpu.vendor() == GpuVendor.AMD),
                /* musaMemory= */ "OFF",
                TextReport.exchangeMethod(plan));
    }

    private static BandwidthResults results(BandwidthRow row, Reporting reporting) {
        Unit unit = reporting.unit();
        Bandwidth total = row.total();
        double average = unit.of(total.averageBytesPerSecond());
        int decimals = TextReport.needsMoreDecimals(unit, average) ? 6 : 2;
        return new BandwidthResults(
                total.size(),
                total.messages(),
                rounded(unit.of(total.peakBytesPerSecond()), decimals),
                rounded(average, decimals),
                rounded(total.averageRate() / 1e6, 6),
                reporting.only() == Reporting.Figure.BANDWIDTH ? rounded(average, 6) : null,
                reporting.only() == Reporting.Figure.MESSAGE_RATE ? rounded(total.averageRate() / 1e6, 6) : null,
                ifMeasured(row.cpuPercent()));
    }

    private static LatencyResults results(LatencyRow row, double scale, boolean onlyMean) {
        Latency summary = row.summary();
        return new LatencyResults(
                row.size(),
                row.iterations(),
                rounded(summary.min() * scale, 2),
                rounded(summary.max() * scale, 2),
                rounded(summary.median() * scale, 2),
                rounded(row.meanMicros() * scale, 2),
                rounded(summary.deviation() * scale, 2),
                rounded(summary.p99() * scale, 2),
                rounded(summary.p999() * scale, 2),
                onlyMean ? rounded(row.meanMicros() * scale, 6) : null,
                ifMeasured(row.perSecond()),
                ifMeasured(row.cpuPercent()));
    }

    private static @Nullable BigDecimal ifMeasured(OptionalDouble figure) {
        return figure.isPresent() ? rounded(figure.getAsDouble(), 2) : null;
    }

    private static Size size(Row row, boolean perPort) {
        return switch (row) {
            case BandwidthRow bandwidth -> bandwidthSize(bandwidth, perPort);
            case LatencyRow latency -> latencySize(latency);
        };
    }

    private static BandwidthSize bandwidthSize(BandwidthRow row, boolean perPort) {
        Bandwidth remote = row.remote();
        return remote == null
                ? bandwidthSize(row.total(), perPort, null, null)
                : bandwidthSize(
                        row.total(),
                        perPort,
                        bandwidthSize(row.local(), perPort, null, null),
                        bandwidthSize(remote, perPort, null, null));
    }

    private static BandwidthSize bandwidthSize(
            Bandwidth figures, boolean perPort, @Nullable BandwidthSize local, @Nullable BandwidthSize remote) {
        return new BandwidthSize(
                figures.size(),
                figures.messages(),
                rounded(Unit.GIGABITS.of(figures.peakBytesPerSecond()), 9),
                rounded(Unit.GIGABITS.of(figures.averageBytesPerSecond()), 9),
                rounded(figures.averageRate() / 1e6, 9),
                perPort
                        ? figures.portRates().stream()
                                .map(rate -> rounded(Unit.GIGABITS.of(rate * figures.size()), 9))
                                .toList()
                        : null,
                local,
                remote);
    }

    private static LatencySize latencySize(LatencyRow row) {
        Map<String, BigDecimal> percentiles = new LinkedHashMap<>();
        percentiles.put("0", rounded(row.summary().min(), 3));
        for (String percent : PERCENTILES) {
            percentiles.put(percent, rounded(row.microsAt(Double.parseDouble(percent)), 3));
        }
        percentiles.put("100", rounded(row.summary().max(), 3));
        return new LatencySize(row.size(), row.iterations(), rounded(row.meanMicros(), 3), percentiles);
    }
}
