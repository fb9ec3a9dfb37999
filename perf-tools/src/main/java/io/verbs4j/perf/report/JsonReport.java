package io.verbs4j.perf.report;

import io.verbs4j.perf.net.ConnectionPlan;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.result.Bandwidth;
import io.verbs4j.perf.result.BandwidthRow;
import io.verbs4j.perf.result.Latency;
import io.verbs4j.perf.result.LatencyRow;
import io.verbs4j.perf.result.Row;
import io.verbs4j.perf.result.Settings;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * --out_json. {@code test_info} and {@code results} are perftest's, and hold the last size. {@code sizes} is ours, and
 * holds them all, under other keys, since scripts expect each of perftest's to appear once.
 */
public final class JsonReport {
    public static final int FORMAT_VERSION = 1;

    private static final List<String> PERCENTILES = List.of("50", "75", "90", "95", "99", "99.9", "99.99");

    private JsonReport() {}

    static byte[] of(Plan plan, Settings settings, List<Row> rows) {
        Map<String, Object> root = new LinkedHashMap<>();
        root.put("format_version", FORMAT_VERSION);
        root.put("test_info", info(plan, settings));
        Map<String, Object> last = rows.getLast() instanceof BandwidthRow row
                ? perftests(row.total(), plan.reporting().unit())
                : perftests((LatencyRow) rows.getLast(), TextReport.latencyScale(plan));
        rows.getLast().cpuPercent().ifPresent(percent -> last.put("CPU_util", Decimals.rounded(percent, 2)));
        root.put("results", last);
        root.put(
                "sizes",
                rows.stream()
                        .map(row -> row instanceof BandwidthRow rate ? ours(rate) : ours((LatencyRow) row))
                        .toList());
        return Json.write(root);
    }

    private static Map<String, Object> info(Plan plan, Settings settings) {
        Load load = plan.load();
        Map<String, Object> info = new LinkedHashMap<>();
        info.put("test", TextReport.title(plan).replace(' ', '_'));
        info.put("Dual_port", "OFF");
        info.put("Device", settings.device());
        info.put("Number_of_qps", load.queuePairs());
        info.put("Transport_type", "IB");
        info.put("Connection_type", plan.mode().transport().name());
        info.put("Using_SRQ", TextReport.onOrOff(load.receiving().shared()));
        info.put("PCIe_relax_order", TextReport.onOrOff(settings.relaxedOrdering()));
        info.put("ibv_wr_API", "OFF");
        if (plan.posts()) {
            info.put("TX_depth", load.depth());
        }
        if (load.postList() > 1) {
            info.put("Post_List", load.postList());
        }
        if (load.receiving().postList() > 1) {
            info.put("Recv_Post_List", load.receiving().postList());
        }
        if (plan.receives()) {
            info.put("RX_depth", settings.receiveDepth());
        }
        if (plan.tool().measuresBandwidth()) {
            info.put("CQ_Moderation", load.signalEvery());
        }
        info.put("Mtu", settings.mtu().bytes());
        info.put("Link_type", TextReport.linkType(settings));
        settings.gidIndex().ifPresent(index -> info.put("GID_index", index));
        if (plan.mode().verb().fetches()) {
            info.put("Outstand_reads", settings.outstandingReads());
        } else {
            info.put("Max_inline_data", settings.inline());
        }
        info.put("rdma_cm_QPs", TextReport.onOrOff(plan.connectionPlan().carrier() == ConnectionPlan.Carrier.CM_ALL));
        Memory.OnGpu onGpu = plan.memory().gpu();
        if (onGpu != null) {
            info.put("cuda_device", onGpu.find().index());
        }
        info.put("Use_ROCm_memory", "OFF");
        info.put("Use_MUSA_memory", "OFF");
        info.put("Data_ex_method", TextReport.exchangeMethod(plan));
        return info;
    }

    private static Map<String, Object> perftests(Bandwidth row, Unit unit) {
        double average = unit.of(row.averageBytesPerSecond());
        int decimals = TextReport.needsMoreDecimals(unit, average) ? 6 : 2;
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put("MsgSize", row.size());
        keys.put("n_iterations", row.messages());
        keys.put("BW_peak", Decimals.rounded(unit.of(row.peakBytesPerSecond()), decimals));
        keys.put("BW_average", Decimals.rounded(average, decimals));
        keys.put("MsgRate", Decimals.rounded(row.averageRate() / 1e6, 6));
        return keys;
    }

    private static Map<String, Object> perftests(LatencyRow row, double scale) {
        Latency summary = row.summary();
        Map<String, Object> keys = new LinkedHashMap<>();
        BiConsumer<String, Double> time = (key, micros) -> keys.put(key, Decimals.rounded(micros * scale, 2));
        keys.put("MsgSize", row.size());
        keys.put("n_iterations", row.iterations());
        time.accept("t_min", summary.min());
        time.accept("t_max", summary.max());
        time.accept("t_typical", summary.median());
        time.accept("t_avg", row.meanMicros());
        time.accept("t_stdev", summary.deviation());
        time.accept("percentile_99", summary.p99());
        time.accept("percentile_99.9", summary.p999());
        row.perSecond().ifPresent(rate -> keys.put("tps_average", Decimals.rounded(rate, 2)));
        return keys;
    }

    private static Map<String, Object> ours(BandwidthRow row) {
        Map<String, Object> keys = ours(row.total());
        Bandwidth remote = row.remote();
        if (remote != null) {
            keys.put("local", ours(row.local()));
            keys.put("remote", ours(remote));
        }
        return keys;
    }

    private static Map<String, Object> ours(Bandwidth row) {
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put("bytes", row.size());
        keys.put("messages", row.messages());
        keys.put("peak_gbps", Decimals.rounded(Unit.GIGABITS.of(row.peakBytesPerSecond()), 9));
        keys.put("average_gbps", Decimals.rounded(Unit.GIGABITS.of(row.averageBytesPerSecond()), 9));
        keys.put("mpps", Decimals.rounded(row.averageRate() / 1e6, 9));
        return keys;
    }

    private static Map<String, Object> ours(LatencyRow row) {
        Map<String, Object> percentiles = new LinkedHashMap<>();
        percentiles.put("0", Decimals.rounded(row.summary().min(), 3));
        for (String percent : PERCENTILES) {
            percentiles.put(percent, Decimals.rounded(row.microsAt(Double.parseDouble(percent)), 3));
        }
        percentiles.put("100", Decimals.rounded(row.summary().max(), 3));
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put("bytes", row.size());
        keys.put("messages", row.iterations());
        keys.put("mean_usec", Decimals.rounded(row.meanMicros(), 3));
        keys.put("percentiles_usec", percentiles);
        return keys;
    }
}
