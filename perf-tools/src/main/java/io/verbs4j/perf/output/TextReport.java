package io.verbs4j.perf.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.LinkLayer;
import io.verbs4j.perf.figures.Bandwidth;
import io.verbs4j.perf.figures.BandwidthRow;
import io.verbs4j.perf.figures.Latency;
import io.verbs4j.perf.figures.LatencyRow;
import io.verbs4j.perf.figures.Row;
import io.verbs4j.perf.figures.Settings;
import io.verbs4j.perf.link.Multicast;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Reporting;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.protocol.Keys;
import io.verbs4j.tools.net.ConnectionPlan;
import java.io.OutputStream;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Standard output, in perftest's layout down to its tabs, since scripts parse it. */
public final class TextReport {
    private static final String RULE = "-".repeat(87);
    private static final int PRINTED_AT_ONCE = 1 << 14;

    private final Plan plan;
    private final PrintStream out;
    /** Takes everything but the one figure that {@code --output} asks for, and discards it if that flag is given. */
    private final PrintStream full;

    private final double latencyScale;

    public TextReport(Plan plan, PrintStream out) {
        this.plan = plan;
        this.out = out;
        full = plan.reporting().only() == null ? out : new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
        latencyScale = latencyScale(plan);
    }

    static double latencyScale(Plan plan) {
        return plan.reporting().samples().inCycles() ? CycleCounter.perMicrosecond() : 1;
    }

    static String title(Plan plan) {
        return plan.mode().verb().title()
                + (plan.mode().bidirectional() ? " Bidirectional" : "")
                + (plan.load().postList() > 1 ? " Post List" : "")
                + (plan.tool().measuresBandwidth() ? " BW" : " Latency")
                + (plan.mode().multicast() ? " Multicast Test" : " Test");
    }

    static String onOrOff(boolean on) {
        return on ? "ON" : "OFF";
    }

    static String linkType(Settings settings) {
        return settings.linkLayer() == LinkLayer.ETHERNET ? "Ethernet" : "IB";
    }

    static String exchangeMethod(Plan plan) {
        return plan.connectionPlan().carrier() == ConnectionPlan.Carrier.TCP ? "Ethernet" : "rdma_cm";
    }

    static boolean needsMoreDecimals(Unit unit, double average) {
        return unit == Unit.GIGABITS && average < 0.1;
    }

    public void waitingForClient() {
        String stars = "*".repeat(36);
        full.println("\n" + stars + "\n* Waiting for client to connect... *\n" + stars);
    }

    void settings(Settings settings) {
        Load load = plan.load();
        rule();
        full.println(" ".repeat(20) + title(plan));
        if (plan.mode().sleeps()) {
            full.println(" Test with events. Using " + settings.device() + "_comp"
                    + plan.link().overrides().completionVector());
        }
        if (plan.mode().multicast()) {
            full.println(" MultiCast runs on UD!");
        }
        full.println(
                " Dual-port       : " + onOrOff(plan.mode().dualPort()) + "\t\tDevice         : " + settings.device());
        full.println(" Number of qps   : " + load.queuePairs() + "\t\tTransport type : IB");
        full.println(" Connection type : " + plan.mode().transport() + "\t\tUsing SRQ      : "
                + onOrOff(load.receiving().shared()));
        full.println(" PCIe relax order: " + onOrOff(settings.relaxedOrdering()));
        full.println(" ibv_wr* API     : " + onOrOff(plan.mode().transport() == Transport.SRD));
        if (!plan.isServer() || plan.mode().bidirectional()) {
            full.println(" TX depth        : " + load.depth());
        }
        if (load.postList() > 1) {
            full.println(" Post List       : " + load.postList());
        }
        if (load.receiving().postList() > 1) {
            full.println(" Recv Post List  : " + load.receiving().postList());
        }
        if (plan.receives() && (plan.isServer() || plan.mode().bidirectional())) {
            full.println(" RX depth        : " + settings.receiveDepth());
        }
        if (plan.tool().measuresBandwidth()) {
            full.println(" CQ Moderation   : " + load.signalEvery());
        }
        full.println(" Mtu             : " + settings.mtu().bytes() + "[B]");
        full.println(" Link type       : " + linkType(settings));
        settings.gidIndex().ifPresent(index -> full.println(" GID index       : " + index));
        full.println(
                plan.mode().verb().fetches()
                        ? " Outstand reads  : " + settings.outstandingReads()
                        : " Max inline data : " + settings.inline() + "[B]");
        full.println(" rdma_cm QPs\t : " + onOrOff(plan.connectsThroughCm()));
        Integer typeOfService = plan.link().tuning().typeOfService();
        full.println(" Data ex. method : " + exchangeMethod(plan)
                + (typeOfService == null ? "" : " \tTOS    : " + typeOfService));
        rule();
    }

    /** Also prints the heading, on a side that will have rows. */
    public void addresses(List<Keys> local, List<Keys> remote) {
        local.forEach(keys -> address("local", keys));
        remote.forEach(keys -> address("remote", keys));
        if (plan.posts() || plan.tool().measuresBandwidth()) {
            heading();
        }
    }

    private void address(String side, Keys keys) {
        Verb verb = plan.mode().verb();
        String memory = " RKey " + hex(Integer.toUnsignedLong(keys.key()), 8) + " VAddr " + hex(keys.address(), 16);
        full.println(" " + side + " address: LID " + hex(keys.lid(), 4) + " QPN " + hex(keys.queuePair(), 6) + " PSN "
                + hex(keys.psn(), 6) + (verb == Verb.READ ? " OUT " + hex(keys.reads(), 4) : "")
                + (verb.sends() || verb.isAtomic() ? "" : memory));
        if (keys.gid() != null) {
            StringJoiner decimal =
                    new StringJoiner(":", keys.queuePair() == Multicast.MEMBERS ? " MGID: " : " GID: ", "");
            for (byte part : keys.gid().toBytes()) {
                decimal.add(padded(Integer.toString(Byte.toUnsignedInt(part)), 2));
            }
            full.println(decimal);
        }
    }

    private void heading() {
        rule();
        if (plan.tool().measuresBandwidth()) {
            String unit = plan.reporting().unit().label();
            full.print(" #bytes     #iterations    BW peak[" + unit + "]    BW average[" + unit + "]   MsgRate[Mpps]");
            for (int port = 1; port <= 2 && plan.reporting().perPort(); port++) {
                full.print("   BW Port" + port + "[" + unit + "]   MsgRate Port" + port + "[Mpps]");
            }
        } else if (plan.load().isTimed()) {
            full.print(" #bytes        #iterations       t_avg[usec]    tps average");
        } else {
            full.print(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]   "
                    + " t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] ");
        }
        full.println(plan.reporting().cpuUse() && (plan.posts() || plan.receives()) ? "    CPU_Util[%]" : "");
    }

    void row(Row row) {
        String cpu = row.cpuPercent().isEmpty()
                ? ""
                : String.format(Locale.ROOT, "\t    %-3.2f", row.cpuPercent().getAsDouble());
        if (row instanceof BandwidthRow rates) {
            bandwidth(rates, cpu);
        } else {
            latency((LatencyRow) row, cpu);
        }
    }

    private void bandwidth(BandwidthRow row, String cpu) {
        Bandwidth total = row.total();
        full.println(columns(total) + cpu);
        only(
                plan.reporting().only() == Reporting.Figure.MESSAGE_RATE
                        ? total.averageRate() / 1e6
                        : plan.reporting().unit().of(total.averageBytesPerSecond()));
        Bandwidth remote = row.remote();
        if (plan.reporting().bothDirections()
                && remote != null
                && !plan.load().sizes().all()) {
            direction("Local", row.local(), cpu);
            direction("Remote", remote, cpu);
        }
    }

    private void direction(String side, Bandwidth row, String cpu) {
        rule();
        full.println("\n " + side + " results: ");
        heading();
        full.println(columns(row) + cpu);
    }

    private String columns(Bandwidth row) {
        Unit unit = plan.reporting().unit();
        double average = unit.of(row.averageBytesPerSecond());
        return String.format(
                        Locale.ROOT,
                        needsMoreDecimals(unit, average)
                                ? " %-7d    %d           %-7.6f            %-7.6f            %-7.6f"
                                : " %-7d    %-10d       %-7.2f            %-7.2f\t\t     %-7.6f",
                        row.size(),
                        row.messages(),
                        unit.of(row.peakBytesPerSecond()),
                        average,
                        row.averageRate() / 1e6)
                + (plan.reporting().perPort() ? portColumns(row) : "");
    }

    private String portColumns(Bandwidth row) {
        return row.portRates().stream()
                .map(rate -> String.format(
                        Locale.ROOT,
                        "        %-7.2f            %-7.6f",
                        plan.reporting().unit().of(rate * row.size()),
                        rate / 1e6))
                .collect(Collectors.joining());
    }

    void counters(Map<String, BigInteger> growth) {
        if (!growth.isEmpty()) {
            growth.forEach((name, value) -> out.println("\t" + name + "=" + value));
            out.println();
        }
    }

    public void waitingToRelease(int seconds) {
        full.println(" Waiting " + seconds + " seconds before releasing resources...");
    }

    private void latency(LatencyRow row, String cpu) {
        listSamples(row);
        Latency times = row.summary();
        double mean = row.meanMicros() * latencyScale;
        if (row.perSecond().isPresent()) {
            full.println(String.format(
                            Locale.ROOT,
                            " %-7d       %d            %-7.2f        %-7.2f",
                            row.size(),
                            row.iterations(),
                            mean,
                            row.perSecond().getAsDouble())
                    + cpu);
        } else {
            full.println(String.format(
                    Locale.ROOT,
                    " %-7d %d          %-7.2f        %-7.2f      %-7.2f  \t       %-7.2f     \t%-7.2f\t\t%-7.2f \t\t%-7.2f",
                    row.size(),
                    row.iterations(),
                    times.min() * latencyScale,
                    times.max() * latencyScale,
                    times.median() * latencyScale,
                    mean,
                    times.deviation() * latencyScale,
                    times.p99() * latencyScale,
                    times.p999() * latencyScale));
        }
        only(mean);
    }

    private void listSamples(LatencyRow row) {
        Reporting.Samples samples = plan.reporting().samples();
        if (samples.inOrder()) {
            list(row.inOrder(), row.trips());
        }
        if (samples.sorted()) {
            Arrays.sort(row.inOrder().array(), 0, row.inOrder().limit());
            list(row.inOrder(), row.trips());
        }
        if (samples.listed()) {
            heading();
        }
    }

    /** Six significant digits, as C's {@code %g}. */
    private void list(LongBuffer nanos, int trips) {
        out.println("#, " + (plan.reporting().samples().inCycles() ? "cycles" : "usec"));
        StringBuilder lines = new StringBuilder();
        for (int index = 0; index < nanos.limit(); index++) {
            BigDecimal sample = new BigDecimal(nanos.get(index) * latencyScale / 1000 / trips, new MathContext(6));
            lines.append(index + 1)
                    .append(", ")
                    .append(sample.stripTrailingZeros().toPlainString())
                    .append('\n');
            // Standard output makes a system call for each print.
            if (lines.length() > PRINTED_AT_ONCE) {
                out.print(lines);
                lines.setLength(0);
            }
        }
        out.print(lines);
    }

    private void only(double figure) {
        if (plan.reporting().only() != null) {
            out.println(String.format(Locale.ROOT, "%f", figure));
        }
    }

    public void rule() {
        full.println(RULE);
    }

    /** As C's {@code %#0Nx}, which gives zero no prefix. */
    private static String hex(long value, int width) {
        return value == 0 ? "0".repeat(width) : "0x" + padded(Long.toHexString(value), width - 2);
    }

    private static String padded(String digits, int width) {
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }
}
