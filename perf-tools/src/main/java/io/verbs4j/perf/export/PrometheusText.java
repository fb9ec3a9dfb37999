package io.verbs4j.perf.export;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.RunInfo;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Writes a result in Prometheus's text format. Every series has the label {@code command}, so several files can be served together. */
public final class PrometheusText {
    private static final double BYTES_PER_GIGABIT = 1e9 / Byte.SIZE;

    /** The names follow the prefix {@code verbs4j_check_}. Users' queries depend on them. */
    private enum Metric {
        PASSED("1 if the last run passed, and otherwise 0."),
        EXIT_STATUS("0 if the last run passed, 1 if a check failed, and 2 if it could not check."),
        START_TIMESTAMP_SECONDS("When the last run started."),
        WARNINGS("How many warnings the last run gave."),
        FAULT("1 for each fault that the last run found."),
        PORT_ACTIVE("1 if the port was active, and otherwise 0."),
        PORT_RATE_BYTES_PER_SECOND("The nominal rate of the port's link."),
        BANDWIDTH_BYTES_PER_SECOND("The best bandwidth that the device reached."),
        LATENCY_SECONDS("The lowest median latency that the device reached.");

        private final String help;

        Metric(String help) {
            this.help = help;
        }
    }

    private final String command;
    private final Map<Metric, Map<Labels, Double>> series = new EnumMap<>(Metric.class);

    private PrometheusText(String command) {
        this.command = command;
    }

    public static byte[] of(String command, RunInfo run, CheckSummary summary) {
        PrometheusText text = new PrometheusText(command);
        text.set(Metric.PASSED, summary.status() == ExitStatus.PASSED ? 1 : 0);
        text.set(Metric.EXIT_STATUS, summary.status().code);
        text.set(
                Metric.START_TIMESTAMP_SECONDS,
                (double) Instant.parse(run.date()).getEpochSecond(),
                "version",
                run.version());
        text.addChecks(summary.checks());
        summary.inventories().forEach(text::addPorts);
        for (CheckSummary.DeviceFigures figures : summary.figures()) {
            text.addFigures(figures, "write", figures.writeGbps(), figures.writeUsec());
            text.addFigures(figures, "read", figures.readGbps(), figures.readUsec());
        }
        return text.write();
    }

    private void addChecks(List<CheckSummary.Check> checks) {
        int warnings = 0;
        for (CheckSummary.Check check : checks) {
            Finding finding = check.finding();
            warnings += finding.status() == Finding.Status.WARN ? 1 : 0;
            if (finding.status() == Finding.Status.FAIL) {
                set(Metric.FAULT, 1, "host", check.host(), "device", check.device(), "cause", finding.check());
            }
        }
        set(Metric.WARNINGS, warnings);
    }

    private void addPorts(String host, Inventory inventory) {
        for (PortInfo port : inventory.ports()) {
            String[] labels = {"host", host, "device", port.device(), "port", Integer.toString(port.port())};
            set(Metric.PORT_ACTIVE, port.isActive() ? 1 : 0, labels);

            set(Metric.PORT_RATE_BYTES_PER_SECOND, port.bytesPerSecond(), labels);
        }
    }

    private void addFigures(CheckSummary.DeviceFigures of, String verb, double gbps, double usec) {
        String[] labels = {"host", of.host(), "device", of.device(), "verb", verb};
        if (gbps > 0) {
            set(Metric.BANDWIDTH_BYTES_PER_SECOND, Math.rint(gbps * BYTES_PER_GIGABIT), labels);
        }
        if (usec > 0) {
            set(Metric.LATENCY_SECONDS, usec / 1e6, labels);
        }
    }

    private void set(Metric metric, double value, String... labels) {
        series.computeIfAbsent(metric, _ -> new HashMap<>())
                .put(Labels.of(labels).add("command", command), value);
    }

    private byte[] write() {
        MetricSnapshots.Builder all = MetricSnapshots.builder();
        series.forEach((metric, values) -> {
            GaugeSnapshot.Builder gauge = GaugeSnapshot.builder()
                    .name("verbs4j_check_" + metric.name().toLowerCase(Locale.ROOT))
                    .help(metric.help);
            values.forEach((labels, value) -> gauge.dataPoint(
                    GaugeDataPointSnapshot.builder().labels(labels).value(value).build()));
            all.metricSnapshot(gauge.build());
        });
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(bytes, all.build());
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }
}
