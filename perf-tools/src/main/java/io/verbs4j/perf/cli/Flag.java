package io.verbs4j.perf.cli;

import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Verb;
import picocli.CommandLine.Model.OptionSpec;

/** The tools' options, under perftest's names. Built by hand: picocli's annotations would delay listening. */
enum Flag {
    DEVICE("-d", "--ib-dev", "NAME", Scope.ALL, "RDMA device (default: the first of the fastest active ones)"),
    PORT("-i", "--ib-port", "N", Scope.ALL, "Port of the device (default: the first of the fastest active ones)"),
    GID_INDEX(
            "-x",
            "--gid-index",
            "N",
            Scope.ALL,
            "GID index (default: RoCE v2, routing to the peer; on InfiniBand, LIDs)"),
    TCP_PORT("-p", "--port", "N", Scope.ALL, "TCP port for exchanging keys (default: 18515)"),
    SIZE("-s", "--size", "BYTES", Scope.ALL, "Message size; K and M multiply by 1024 and 1048576 (default: {size})"),
    ALL_SIZES("-a", "--all", "", Scope.ALL, "Run every size from 2 bytes to 8 MiB"),
    ITERATIONS("-n", "--iters", "N", Scope.ALL, "Messages for each queue pair, at least 5 (default: {iterations})"),
    DURATION("-D", "--duration", "SECONDS", Scope.ALL, "Run for this long instead of counting messages"),
    MARGIN("-f", "--margin", "SECONDS", Scope.ALL, "Uncounted time at each end of -D (default: a quarter of it)"),
    QUEUE_PAIRS("-q", "--qp", "N", Scope.BANDWIDTH, "Queue pairs (default: 1)"),
    DEPTH("-t", "--tx-depth", "N", Scope.ALL, "Send queue depth (default: {depth})"),
    MTU("-m", "--mtu", "BYTES", Scope.ALL, "MTU: 256, 512, 1024, 2048 or 4096 (default: the port's)"),
    INLINE("-I", "--inline_size", "BYTES", Scope.WRITE, "Send messages up to this size inline (default: {inline})"),
    SIGNAL_EVERY("-Q", "--cq-mod", "N", Scope.BANDWIDTH, "Signal one request in N (default: 100; 1 above 8192 bytes)"),
    POST_LIST("-l", "--post_list", "N", Scope.BANDWIDTH, "Post N requests in each call (default: 1)"),
    OUTSTANDING_READS("-o", "--outs", "N", Scope.READ, "Reads in flight (default: the device's limit)"),
    NO_PEAK("-N", "--noPeak", "", Scope.BANDWIDTH, "Do not measure peak bandwidth"),
    GIGABITS("", "--report_gbits", "", Scope.ALL, "Print bandwidth in Gb/sec instead of MiB/sec"),
    CPU_FREQUENCY("-F", "--CPU-freq", "", Scope.ALL, "Has no effect: our clock does not depend on the CPU's frequency"),
    THREADS("", "--threads", "N", Scope.BANDWIDTH, "Spread the queue pairs over N threads (default: 1)"),
    PIN_CORES("", "--pin_cores", "LIST", Scope.ALL, "Run on these cores, such as 2 or 0-3,8"),
    NUMA_NODE("", "--numa_node", "N", Scope.ALL, "Run on this NUMA node (default: the device's)"),
    DISABLE_NUMA("", "--disable_numa", "", Scope.ALL, "Do not move to the device's NUMA node"),
    HELP("-h", "--help", "", Scope.ALL, "Print this help");

    private enum Scope {
        ALL,
        BANDWIDTH,
        WRITE,
        READ
    }

    private final String shortName;
    final String longName;
    private final String parameter;
    private final Scope scope;
    private final String description;

    Flag(String shortName, String longName, String parameter, Scope scope, String description) {
        this.shortName = shortName;
        this.longName = longName;
        this.parameter = parameter;
        this.scope = scope;
        this.description = description;
    }

    boolean appliesTo(Tool tool) {
        if (scope == Scope.BANDWIDTH) {
            return tool.measuresBandwidth();
        }
        return scope == Scope.ALL || (scope == Scope.READ) == (tool.verb() == Verb.READ);
    }

    String audience() {
        return scope == Scope.BANDWIDTH ? "bandwidth" : scope == Scope.READ ? "read" : "write";
    }

    OptionSpec specFor(Tool tool) {
        String[] names = shortName.isEmpty() ? new String[] {longName} : new String[] {shortName, longName};
        String text = description
                .replace("{size}", Integer.toString(tool.defaultSize()))
                .replace("{iterations}", Integer.toString(tool.defaultIterations()))
                .replace("{depth}", Integer.toString(tool.defaultDepth()))
                .replace("{inline}", Integer.toString(tool.defaultInline()));
        OptionSpec.Builder option = OptionSpec.builder(names).description(text).hidden(!appliesTo(tool));
        return (parameter.isEmpty()
                        ? option.type(boolean.class)
                        : option.type(String.class).paramLabel(parameter))
                .build();
    }

    @Override
    public String toString() {
        return shortName.isEmpty() ? longName : shortName + " (" + longName + ")";
    }
}
