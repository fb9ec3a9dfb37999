package io.verbs4j.perf.page;

import static io.verbs4j.perf.page.InputJson.requireNumber;
import static io.verbs4j.perf.page.InputJson.requireObject;

import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.report.JsonReport;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The checked figures of a {@link ToolFile}, in fixed units. It has either rates or latencies, by ascending size. */
record StoredRun(String file, ToolFile.TestInfo info, List<Rate> rates, List<Times> latencies) {
    /** The directions are the local and the remote Gb/s. Only verbs4j stores them, and only under {@code -b}. */
    record Rate(long bytes, double gigabits, double mpps, List<Double> directions) {}

    /** The values are microseconds. perftest stores no percentiles for a timed run. */
    record Times(long bytes, double mean, SortedMap<Double, Double> percentiles) {}

    static StoredRun read(Path path) {
        try {
            return of(path.toString(), ToolFile.read(path));
        } catch (IOException failure) {
            String cause = failure instanceof NoSuchFileException
                    ? "there is no such file"
                    : failure instanceof AccessDeniedException ? "permission is denied" : InputJson.reason(failure);
            throw new ToolException(
                    "Cannot read " + path + ": " + cause + ". Give a file that --out_json wrote.", failure);
        }
    }

    String title() {
        String test = info.test();
        return file + ": " + (test == null ? "" : test.replace('_', ' '));
    }

    private static StoredRun of(String name, ToolFile file) throws IOException {
        ToolFile.TestInfo info = requireObject(file.testInfo(), "test_info");
        if (file.formatVersion() == null) {
            ToolFile.Results results = requireObject(file.results(), "results");
            return results.averageBandwidth() != null
                    ? new StoredRun(name, info, List.of(rate(results)), List.of())
                    : new StoredRun(name, info, List.of(), List.of(times(results)));
        }
        InputJson.requireKnownFormat(file.formatVersion(), JsonReport.FORMAT_VERSION);
        List<ToolFile.@Nullable Size> sizes = file.sizes();
        if (sizes == null || sizes.isEmpty()) {
            throw new IOException("it has no sizes");
        }
        List<Rate> rates = new ArrayList<>();
        List<Times> latencies = new ArrayList<>();
        for (ToolFile.Size each : sizes) {
            ToolFile.Size size = requireObject(each, "a size");
            if (size.averageGbps() != null) {
                rates.add(rate(size));
            } else {
                latencies.add(times(size));
            }
        }
        rates.sort(Comparator.comparingLong(Rate::bytes));
        latencies.sort(Comparator.comparingLong(Times::bytes));
        return new StoredRun(name, info, rates, latencies);
    }

    private static Rate rate(ToolFile.Size size) throws IOException {
        long bytes = bytes(size.bytes(), "bytes");
        List<Double> directions = size.local() == null && size.remote() == null
                ? List.of()
                : List.of(gigabits(size.local(), "local"), gigabits(size.remote(), "remote"));
        return new Rate(
                bytes,
                requireNumber(size.averageGbps(), "average_gbps"),
                requireNumber(size.mpps(), "mpps"),
                directions);
    }

    private static double gigabits(ToolFile.@Nullable Direction direction, String key) throws IOException {
        return requireNumber(requireObject(direction, key).averageGbps(), "average_gbps");
    }

    private static Times times(ToolFile.Size size) throws IOException {
        long bytes = bytes(size.bytes(), "bytes");
        SortedMap<Double, Double> percentiles = new TreeMap<>();
        for (Map.Entry<String, @Nullable Double> stored :
                requireObject(size.percentilesUsec(), "percentiles_usec").entrySet()) {
            String percent = stored.getKey();
            if (percent.matches("100|[0-9]{1,2}(\\.[0-9]{1,2})?")) {
                percentiles.put(Double.valueOf(percent), requireNumber(stored.getValue(), percent));
            }
        }
        return new Times(bytes, requireNumber(size.meanUsec(), "mean_usec"), percentiles);
    }

    /**
     * perftest does not store the unit of its bandwidth, but the message rate reveals it. The bandwidth has two
     * decimals and the message rate six, so the figure comes from whichever has more significant digits.
     */
    private static Rate rate(ToolFile.Results results) throws IOException {
        long bytes = bytes(results.bytes(), "MsgSize");
        double mpps = requireNumber(results.mpps(), "MsgRate");
        double average = requireNumber(results.averageBandwidth(), "BW_average");
        if (mpps == 0 && average > 0) {
            throw new IOException("its MsgRate is 0, so the unit of its BW_average cannot be told");
        }
        double bytesPerSecond = mpps * 1e6 * bytes;
        if (average / 1e-2 > mpps / 1e-6) {
            bytesPerSecond = average / Unit.thatGives(average, bytesPerSecond).of(1);
        }
        return new Rate(bytes, Unit.GIGABITS.of(bytesPerSecond), mpps, List.of());
    }

    private static Times times(ToolFile.Results results) throws IOException {
        long bytes = bytes(results.bytes(), "MsgSize");
        SortedMap<Double, Double> percentiles = new TreeMap<>();
        putIfStored(percentiles, 0, results.min(), "t_min");
        putIfStored(percentiles, 50, results.median(), "t_typical");
        putIfStored(percentiles, 99, results.p99(), "percentile_99");
        putIfStored(percentiles, 99.9, results.p999(), "percentile_99.9");
        putIfStored(percentiles, 100, results.max(), "t_max");
        return new Times(bytes, requireNumber(results.mean(), "t_avg"), percentiles);
    }

    private static void putIfStored(
            Map<Double, Double> percentiles, double percent, @Nullable Double micros, String key) throws IOException {
        if (micros != null) {
            percentiles.put(percent, requireNumber(micros, key));
        }
    }

    private static long bytes(@Nullable Double stored, String key) throws IOException {
        return Math.max(1, (long) requireNumber(stored, key));
    }
}
