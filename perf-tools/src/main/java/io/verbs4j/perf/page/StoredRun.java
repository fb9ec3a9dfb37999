package io.verbs4j.perf.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.report.JsonReport;
import io.verbs4j.perf.support.Json;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One file of results, ours or perftest's. It has rates or latencies, by ascending size. */
public record StoredRun(String file, String test, Map<String, String> info, List<Rate> rates, List<Times> latencies) {
    private static final int MAX_BYTES = 16 << 20;

    /** The directions are there under -b, in our own files. */
    record Rate(long bytes, double gigabits, double millions, List<Double> directions) {}

    /** Microseconds by percentile. perftest's timed runs have none. */
    record Times(long bytes, double mean, TreeMap<Double, Double> percentiles) {}

    public static StoredRun read(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new IOException("it is far larger than any result");
            }
            return of(path.toString(), object(Json.read(quoted(bytes)), "the file"));
        } catch (IOException failure) {
            String cause = failure instanceof NoSuchFileException
                    ? "there is no such file"
                    : failure instanceof AccessDeniedException ? "permission is denied" : failure.getMessage();
            throw new ToolException(
                    "Cannot read " + path + ": " + cause + ". Give a file that --out_json wrote.", failure);
        }
    }

    /** Before 6.20, perftest quoted neither its keys nor most of its values. */
    private static byte[] quoted(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (!Pattern.compile("(?m)^\\s*test_info\\s*:").matcher(text).find()) {
            return bytes;
        }
        return text.replaceAll("(?m)^[ \\t]*([\\w.]+)[ \\t]*:", "\"$1\":")
                .replaceAll("(?m)\": *([A-Za-z][\\w ]*?)[ \\t]*(,?)[ \\t]*$", "\": \"$1\"$2")
                .getBytes(UTF_8);
    }

    private static StoredRun of(String file, Map<?, ?> root) throws IOException {
        Map<String, String> info = new LinkedHashMap<>();
        object(root.get("test_info"), "test_info")
                .forEach((key, value) -> info.put(
                        key.toString(),
                        value instanceof Double number ? Long.toString(number.longValue()) : value.toString()));
        List<Rate> rates = new ArrayList<>();
        List<Times> latencies = new ArrayList<>();
        if (root.containsKey("format_version")) {
            if (number(root, "format_version") > JsonReport.FORMAT_VERSION) {
                throw new IOException("its format is newer than this release of verbs4j");
            }
            if (!(root.get("sizes") instanceof List<?> sizes) || sizes.isEmpty()) {
                throw new IOException("it has no sizes");
            }
            for (Object size : sizes) {
                addOurs(object(size, "a size"), rates, latencies);
            }
        } else {
            addPerftests(object(root.get("results"), "results"), rates, latencies);
        }
        rates.sort(Comparator.comparingLong(Rate::bytes));
        latencies.sort(Comparator.comparingLong(Times::bytes));
        return new StoredRun(file, info.getOrDefault("test", "").replace('_', ' '), info, rates, latencies);
    }

    private static void addOurs(Map<?, ?> row, List<Rate> rates, List<Times> latencies) throws IOException {
        long bytes = size(row, "bytes");
        if (row.containsKey("average_gbps")) {
            List<Double> directions = new ArrayList<>();
            for (String side : row.containsKey("local") ? List.of("local", "remote") : List.<String>of()) {
                directions.add(number(object(row.get(side), side), "average_gbps"));
            }
            rates.add(new Rate(bytes, number(row, "average_gbps"), number(row, "mpps"), directions));
            return;
        }
        Map<?, ?> stored = object(row.get("percentiles_usec"), "percentiles_usec");
        TreeMap<Double, Double> percentiles = new TreeMap<>();
        for (Object key : stored.keySet()) {
            if (key.toString().matches("100|[0-9]{1,2}(\\.[0-9]{1,2})?")) {
                percentiles.put(Double.valueOf(key.toString()), number(stored, key.toString()));
            }
        }
        latencies.add(new Times(bytes, number(row, "mean_usec"), percentiles));
    }

    private static void addPerftests(Map<?, ?> row, List<Rate> rates, List<Times> latencies) throws IOException {
        long bytes = size(row, "MsgSize");
        if (row.containsKey("BW_average")) {
            // The file does not give its unit, but the message rate does. Take whichever has more digits.
            double millions = number(row, "MsgRate");
            double average = number(row, "BW_average");
            double bytesPerSecond = millions * 1e6 * bytes;
            if (millions == 0 && average > 0) {
                throw new IOException("its MsgRate is 0, so the unit of its BW_average cannot be told");
            }
            if (average / 1e-2 > millions / 1e-6) {
                bytesPerSecond =
                        average / Unit.thatGives(average, bytesPerSecond).of(1);
            }
            rates.add(new Rate(bytes, Unit.GIGABITS.of(bytesPerSecond), millions, List.of()));
            return;
        }
        TreeMap<Double, Double> percentiles = new TreeMap<>();
        for (Map.Entry<String, Double> key : Map.of(
                        "t_min", 0.0, "t_typical", 50.0, "percentile_99", 99.0, "percentile_99.9", 99.9, "t_max", 100.0)
                .entrySet()) {
            if (row.containsKey(key.getKey())) {
                percentiles.put(key.getValue(), number(row, key.getKey()));
            }
        }
        latencies.add(new Times(bytes, number(row, "t_avg"), percentiles));
    }

    static Map<?, ?> object(@Nullable Object value, String name) throws IOException {
        if (value instanceof Map<?, ?> map) {
            return map;
        }
        throw new IOException(name + " is missing, or is not an object");
    }

    private static long size(Map<?, ?> row, String key) throws IOException {
        return Math.max(1, (long) number(row, key));
    }

    static double number(Map<?, ?> row, String key) throws IOException {
        if (row.get(key) instanceof Double number && number >= 0 && number < 1e15) {
            return number;
        }
        throw new IOException(key + " is missing, or is not a possible number");
    }
}
