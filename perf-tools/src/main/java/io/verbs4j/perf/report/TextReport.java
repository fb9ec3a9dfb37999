package io.verbs4j.perf.report;

import io.verbs4j.LinkLayer;
import io.verbs4j.perf.connect.Keys;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.result.Bandwidth;
import io.verbs4j.perf.result.Latency;
import io.verbs4j.perf.result.Settings;
import io.verbs4j.perf.result.TimedLatency;
import java.io.PrintStream;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** Standard output, in perftest's layout down to its tabs, since scripts parse it. */
public final class TextReport {
    private static final String RULE = "-".repeat(87);

    private final Plan plan;
    private final PrintStream out;

    public TextReport(Plan plan, PrintStream out) {
        this.plan = plan;
        this.out = out;
    }

    public void waitingForClient() {
        String stars = "*".repeat(36);
        out.println("\n" + stars + "\n* Waiting for client to connect... *\n" + stars);
    }

    public void settings(Settings settings) {
        Load load = plan.load();
        boolean bandwidth = plan.tool().measuresBandwidth();
        rule();
        out.println(" ".repeat(20)
                + plan.tool().verb().title()
                + (load.postList() > 1 ? " Post List" : "")
                + (bandwidth ? " BW Test" : " Latency Test"));
        out.println(" Dual-port       : OFF\t\tDevice         : " + settings.device());
        out.println(" Number of qps   : " + load.queuePairs() + "\t\tTransport type : IB");
        out.println(" Connection type : RC\t\tUsing SRQ      : OFF");
        out.println(" PCIe relax order: " + (settings.relaxedOrdering() ? "ON" : "OFF"));
        out.println(" ibv_wr* API     : OFF");
        if (!plan.isServer()) {
            out.println(" TX depth        : " + load.depth());
        }
        if (load.postList() > 1) {
            out.println(" Post List       : " + load.postList());
        }
        if (bandwidth) {
            out.println(" CQ Moderation   : " + load.signalEvery());
        }
        out.println(" Mtu             : " + settings.mtu().bytes() + "[B]");
        out.println(" Link type       : " + (settings.linkLayer() == LinkLayer.ETHERNET ? "Ethernet" : "IB"));
        if (settings.gidIndex() != null) {
            out.println(" GID index       : " + settings.gidIndex());
        }
        out.println(
                plan.tool().verb() == Verb.READ
                        ? " Outstand reads  : " + settings.outstandingReads()
                        : " Max inline data : " + settings.inline() + "[B]");
        out.println(" rdma_cm QPs\t : OFF");
        out.println(" Data ex. method : Ethernet");
        rule();
    }

    public void addresses(String side, List<Keys> all) {
        for (Keys keys : all) {
            out.println(" " + side + " address: LID " + hex(keys.lid(), 4) + " QPN " + hex(keys.queuePair(), 6)
                    + " PSN "
                    + hex(keys.psn(), 6) + (plan.tool().verb() == Verb.READ ? " OUT " + hex(keys.reads(), 4) : "")
                    + " RKey " + hex(Integer.toUnsignedLong(keys.key()), 8) + " VAddr " + hex(keys.address(), 16));
            if (keys.gid() != null) {
                StringJoiner decimal = new StringJoiner(":", " GID: ", "");
                for (byte part : keys.gid().toBytes()) {
                    decimal.add(padded(Integer.toString(Byte.toUnsignedInt(part)), 2));
                }
                out.println(decimal);
            }
        }
    }

    public void heading() {
        rule();
        if (plan.tool().measuresBandwidth()) {
            String unit = plan.unit().label();
            out.println(" #bytes     #iterations    BW peak[" + unit + "]    BW average[" + unit + "]   MsgRate[Mpps]");
        } else if (plan.load().isTimed()) {
            out.println(" #bytes        #iterations       t_avg[usec]    tps average");
        } else {
            out.println(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]   "
                    + " t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] ");
        }
    }

    public void row(Bandwidth row) {
        double peak = plan.unit().of(row.peakBytesPerSecond());
        double average = plan.unit().of(row.averageBytesPerSecond());
        double millions = row.averageRate() / 1e6;
        out.println(String.format(
                Locale.ROOT,
                plan.unit() == Unit.GIGABITS && average < 0.1
                        ? " %-7d    %d           %-7.6f            %-7.6f            %-7.6f"
                        : " %-7d    %-10d       %-7.2f            %-7.2f\t\t     %-7.6f",
                row.size(),
                row.messages(),
                peak,
                average,
                millions));
    }

    public void row(Latency row) {
        out.println(String.format(
                Locale.ROOT,
                " %-7d %d          %-7.2f        %-7.2f      %-7.2f  \t       %-7.2f     \t%-7.2f\t\t%-7.2f \t\t%-7.2f",
                row.size(),
                row.iterations(),
                row.min(),
                row.max(),
                row.median(),
                row.mean(),
                row.deviation(),
                row.p99(),
                row.p999()));
    }

    public void row(TimedLatency row) {
        out.println(String.format(
                Locale.ROOT,
                " %-7d       %d            %-7.2f        %-7.2f",
                row.size(),
                row.iterations(),
                row.meanMicros(),
                row.perSecond()));
    }

    public void rule() {
        out.println(RULE);
    }

    /** As C's {@code %#0Nx}, which gives zero no prefix. */
    private static String hex(long value, int width) {
        return value == 0 ? "0".repeat(width) : "0x" + padded(Long.toHexString(value), width - 2);
    }

    private static String padded(String digits, int width) {
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }
}
