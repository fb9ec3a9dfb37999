package io.verbs4j.perf.options;

import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import java.util.EnumSet;
import java.util.Set;
import picocli.CommandLine.Model.OptionSpec;

/** The tools' options, under perftest's names. */
enum Flag {
    SIZE("-s", "--size", "BYTES", Scope.ALL, "Message size; K and M multiply by 1024 and 1048576 (default: {size})"),
    ALL_SIZES("-a", "--all", "", Scope.ALL, "Run every size from 2 bytes to 8 MiB"),
    ITERATIONS("-n", "--iters", "N", Scope.ALL, "Messages for each queue pair, at least 5 (default: {iterations})"),
    DURATION("-D", "--duration", "SECONDS", Scope.ALL, "Run for this long instead of counting messages"),
    MARGIN("-f", "--margin", "SECONDS", Scope.ALL, "Uncounted time at each end of -D (default: a quarter of it)"),
    ENDLESS("", "--run_infinitely", "", Scope.BANDWIDTH, "Run until stopped, with a row every -D seconds (default: 5)"),
    TRANSPORT("-c", "--connection", "TYPE", Scope.ALL, "RC, UC, UD or SRD (default: RC, and SRD on EFA)"),
    BIDIRECTIONAL("-b", "--bidirectional", "", Scope.BANDWIDTH, "Both sides post, and print the sum"),
    DUAL_PORT("-O", "--dualport", "", Scope.BANDWIDTH, "Add as many queue pairs again on port 2 of the device"),
    MULTICAST("-g", "--mcg", "", Scope.SEND, "Send datagrams to a multicast group; RoCE only"),
    REVERSED("", "--reversed", "", Scope.ALL, "Swap the server's and the client's parts in the test"),
    IMMEDIATE("", "--write_with_imm", "", Scope.WRITE, "Write with immediate data, which the peer receives"),
    UNSOLICITED("", "--unsolicited_write", "", Scope.WRITE, "On SRD, let such a write take no receive"),
    SEND_IMMEDIATE("", "--send_with_imm", "", Scope.SEND, "Send with immediate data"),
    ATOMIC("-A", "--atomic_type", "TYPE", Scope.ATOMIC, "CMP_AND_SWAP or FETCH_AND_ADD (default: FETCH_AND_ADD)"),
    QUEUE_PAIRS("-q", "--qp", "N", Scope.BANDWIDTH, "Queue pairs (default: 1)"),
    DEPTH("-t", "--tx-depth", "N", Scope.ALL, "Send queue depth (default: {depth})"),
    RECEIVE_DEPTH("-r", "--rx-depth", "N", Scope.ALL, "Receive queue depth, where there is one (default: 512)"),
    SIGNAL_EVERY("-Q", "--cq-mod", "N", Scope.BANDWIDTH, "Signal one request in N (default: 100; 1 above 8192 bytes)"),
    POST_LIST("-l", "--post_list", "N", Scope.BANDWIDTH, "Post N requests in each call (default: 1)"),
    RECEIVE_LIST("", "--recv_post_list", "N", Scope.BANDWIDTH, "Post N receives in each call (default: 1)"),
    SHARED_RECEIVES("", "--use-srq", "", Scope.SEND, "Receive through a shared queue"),
    INLINE("-I", "--inline_size", "BYTES", Scope.PUSH, "Send messages up to this size inline (default: {inline})"),
    OUTSTANDING_READS("-o", "--outs", "N", Scope.FETCH, "Reads or atomics in flight (default: the device's limit)"),
    EVENTS("-e", "--events", "", Scope.ALL, "Sleep until each completion instead of polling"),
    VECTOR("-X", "--vector", "N", Scope.ALL, "Completion vector, which chooses the interrupt under -e (default: 0)"),
    POLL_SIZE("", "--cqe_poll", "N", Scope.ALL, "Most completions that one poll takes (default: 16)"),
    GAP("", "--latency_gap", "MICROSECONDS", Scope.LATENCY, "Pause before each post; the samples include it"),
    NO_PEAK("-N", "--noPeak", "", Scope.BANDWIDTH, "Do not measure peak bandwidth"),
    PRIME(
            "",
            "--perform_warm_up",
            "",
            Scope.ALL,
            "Before a one-sided bandwidth run, post one uncounted queue of requests"),
    RATE_LIMIT("", "--rate_limit", "RATE", Scope.BANDWIDTH, "Post no faster than this, in --rate_units"),
    RATE_UNITS(
            "",
            "--rate_units",
            "UNIT",
            Scope.BANDWIDTH,
            "g for Gb/s, M for MiB/s or p for messages a second (default: g)"),
    BURST("", "--burst_size", "N", Scope.BANDWIDTH, "Messages that go together under --rate_limit (default: -t)"),
    RATE_LIMIT_TYPE(
            "", "--rate_limit_type", "TYPE", Scope.BANDWIDTH, "Only SW, pacing in software, which is the default"),
    VALIDATE("", "--data_validation", "", Scope.ALL, "Check the bytes after each size; needs verbs4j on both sides"),
    CM_ALL("-R", "--rdma_cm", "", Scope.ALL, "Connect everything through rdma_cm"),
    CM_CONTROL("-z", "--comm_rdma_cm", "", Scope.ALL, "Exchange keys through rdma_cm instead of TCP"),
    TCP_PORT("-p", "--port", "N", Scope.ALL, "Port for exchanging keys (default: 18515)"),
    SOURCE("", "--bind_source_ip", "ADDRESS", Scope.ALL, "Local address to listen on or connect from"),
    IPV6_ADDRESS("", "--ipv6-addr", "", Scope.ALL, "Prefer the IPv6 address of a host that has both"),
    TIMEOUT(
            "",
            "--timeout",
            "SECONDS",
            Scope.ALL,
            "Limit for each step of the set-up and for a stall (default: 120 and 30)"),
    KEEP_SERVING(
            "", "--keep-serving", "", Scope.ALL, "Serve one client after another, with each verbs4j client's options"),
    MEMORY_LIMIT(
            "", "--memory-limit", "MIB", Scope.ALL, "Most memory for one client under --keep-serving (default: 1024)"),
    TIME_LIMIT(
            "",
            "--time-limit",
            "SECONDS",
            Scope.ALL,
            "Most time for one client under --keep-serving (default: no limit)"),
    DESTROY_DELAY("", "--wait_destroy", "SECONDS", Scope.ALL, "Keep the queue pairs for this long after the test"),
    DEVICE(
            "-d",
            "--ib-dev",
            "NAME",
            Scope.ALL,
            "RDMA device (default: the one that we are reached on, or the fastest)"),
    PORT("-i", "--ib-port", "N", Scope.ALL, "Port of the device (default: as for the device)"),
    GID_INDEX(
            "-x",
            "--gid-index",
            "N",
            Scope.ALL,
            "GID index (default: RoCE v2, routing to the peer; on InfiniBand, LIDs)"),
    IPV6_GID("", "--ipv6", "", Scope.ALL, "Choose an IPv6 GID"),
    MTU("-m", "--mtu", "BYTES", Scope.ALL, "MTU: 256, 512, 1024, 2048 or 4096 (default: the port's)"),
    ACK_TIMEOUT(
            "-u", "--qp-timeout", "N", Scope.ALL, "Send again after 4.096 microseconds times 2 to the N (default: 14)"),
    RETRY_COUNT("", "--retry_count", "N", Scope.ALL, "How often to send again (default: 7)"),
    SERVICE_LEVEL("-S", "--sl", "N", Scope.ALL, "Service level (default: 0)"),
    TYPE_OF_SERVICE("-T", "--tos", "N", Scope.ALL, "Type of service, with -R"),
    TRAFFIC_CLASS("", "--tclass", "N", Scope.ALL, "Traffic class: the DSCP times 4 (default: 0)"),
    FLOW_LABEL(
            "",
            "--flow_label",
            "LIST",
            Scope.ALL,
            "Flow labels, such as 1,2,3, which the queue pairs take in turn (default: 0)"),
    HOP_LIMIT("", "--hop_limit", "N", Scope.ALL, "Most routers that a packet may pass (default: 255)"),
    DESTINATION_LID("", "--dlid", "N", Scope.ALL, "Send to this LID instead of the one that the peer names"),
    MULTICAST_GROUP("-M", "--MGID", "GID", Scope.ALL, "With -g, the group: 16 numbers with colons between them"),
    PARTITION("", "--pkey_index", "N", Scope.ALL, "Partition key index (default: 0)"),
    REGION_EACH("", "--mr_per_qp", "", Scope.ALL, "Register each queue pair's memory apart"),
    HUGE_PAGES("", "--use_hugepages", "", Scope.ALL, "Use reserved huge pages"),
    ON_DEMAND("", "--odp", "", Scope.ALL, "Use on-demand paging instead of pinning"),
    FILE("", "--mmap", "FILE", Scope.ALL, "Use this file as the buffers; the test overwrites it"),
    FILE_OFFSET("", "--mmap-offset", "BYTES", Scope.ALL, "Where the buffers start in that file (default: 0)"),
    NULL_REGION(
            "",
            "--use-null-mr",
            "",
            Scope.WRITE_AND_READ,
            "Use no memory: the NIC discards what arrives, and sends zeros"),
    PAYLOAD("", "--payload_file_path", "FILE", Scope.ALL, "Send this pattern of words, such as 0xaabbccdd,0x11223344"),
    GPU("", "--use_cuda", "N", Scope.ALL, "Use the memory of CUDA's GPU N; not for atomics"),
    GPU_ADDRESS("", "--use_cuda_bus_id", "ADDRESS", Scope.ALL, "The same, for the GPU at this PCI address"),
    GPU_DMA_BUF(
            "",
            "--use_cuda_dmabuf",
            "",
            Scope.ALL,
            "Register it only as a dma-buf (default: that, else as peer memory)"),
    GPU_PCIE_MAPPING("", "--use_cuda_pcie_mapping", "", Scope.ALL, "Map that dma-buf through the GPU's PCIe window"),
    GPU_DATA_DIRECT(
            "", "--use_data_direct", "", Scope.ALL, "Reach that dma-buf through the NIC's Data Direct function"),
    GPU_MEMORY_TYPE(
            "", "--cuda_mem_type", "TYPE", Scope.ALL, "0 or device; or 1 or managed, with --odp (default: device)"),
    AMD_GPU("", "--use_rocm", "N", Scope.ALL, "Use the memory of ROCm's GPU N; not for atomics"),
    AMD_DMA_BUF(
            "",
            "--use_rocm_dmabuf",
            "",
            Scope.ALL,
            "Register it only as a dma-buf (default: that, else as peer memory)"),
    STRICT_ORDERING("", "--disable_pcie_relaxed", "", Scope.ALL, "Register without relaxed PCIe ordering"),
    THREADS("", "--threads", "N", Scope.BANDWIDTH, "Spread the queue pairs over N threads (default: 1)"),
    PIN_CORES("", "--pin_cores", "LIST", Scope.ALL, "Run on these cores, such as 2 or 0-3,8"),
    NUMA_NODE("", "--numa_node", "N", Scope.ALL, "Run on this NUMA node (default: the device's)"),
    DISABLE_NUMA("", "--disable_numa", "", Scope.ALL, "Do not move to the device's NUMA node"),
    GIGABITS("", "--report_gbits", "", Scope.ALL, "Print bandwidth in Gb/sec instead of MiB/sec"),
    REPORT_BOTH("", "--report-both", "", Scope.BANDWIDTH, "With -b, also print each direction"),
    REPORT_PER_PORT("", "--report-per-port", "", Scope.BANDWIDTH, "With -O and -D, also print each port's share"),
    COUNTERS(
            "-W",
            "--report-counters",
            "LIST",
            Scope.ALL,
            "Print the growth of these counters, such as counters/port_xmit_data"),
    ONLY("", "--output", "FIGURE", Scope.ALL, "Print only this: bandwidth, message_rate or latency"),
    CYCLES("-C", "--report-cycles", "", Scope.LATENCY, "Print times in cycles of the CPU's time counter"),
    SORTED("-H", "--report-histogrm", "", Scope.LATENCY, "List every sample, sorted"),
    UNSORTED("-U", "--report-unsorted", "", Scope.LATENCY, "List every sample, in order"),
    CPU_USE("", "--cpu_util", "", Scope.ALL, "With -D, add the whole machine's CPU use"),
    LEAST_BANDWIDTH("-w", "--limit_bw", "RATE", Scope.BANDWIDTH, "Fail if the largest size's average is below this"),
    LEAST_RATE(
            "-y", "--limit_msgrate", "MPPS", Scope.BANDWIDTH, "Fail if the largest size's message rate is below this"),
    JSON("", "--out_json", "", Scope.ALL, "Also write the results as JSON"),
    JSON_FILE("", "--out_json_file", "FILE", Scope.ALL, "Where to write that (default: perftest_out.json)"),
    HISTOGRAM_LOG("", "--hdr", "FILE", Scope.LATENCY, "Also write an HdrHistogram log"),
    CPU_FREQUENCY("-F", "--CPU-freq", "", Scope.ALL, "Has no effect: our clock does not depend on the CPU's frequency"),
    OLD_POST(
            "",
            "--use_old_post_send",
            "",
            Scope.ALL,
            "Post through ibv_post_send, and not straight to a ConnectX's queues"),
    NO_REORDERING(
            "", "--no_enhanced_reorder", "", Scope.ALL, "Says that a C peer has it too: we always place data in order"),
    NO_DIRECT_PLACEMENT("", "--no_ddp", "", Scope.ALL, "The older name of --no_enhanced_reorder"),
    FIXED_POLLING("", "--disable_dynamic_polling", "", Scope.ALL, "Has no effect: our polls always have one size"),
    NO_LOCK("", "--no_lock", "", Scope.ALL, "Has no effect: we always post without locks where the device allows it"),
    LINK_LAYER("", "--force-link", "TYPE", Scope.ALL, "Has no effect: we ask the port for its link layer"),
    VALIDATION_DEBUG(
            "",
            "--data_validation_debug",
            "",
            Scope.ALL,
            "Has no effect: a failed validation always says what is wrong"),
    VERSION("-V", "--version", "", Scope.ALL, "Print the version"),
    HELP("-h", "--help", "", Scope.ALL, "Print this help");

    /** A peer may set these, so none of them may name a file, a device or an address of this host. */
    private static final Set<Flag> OF_THE_TEST = EnumSet.of(
            SIZE,
            ALL_SIZES,
            ITERATIONS,
            DURATION,
            MARGIN,
            ENDLESS,
            TRANSPORT,
            BIDIRECTIONAL,
            DUAL_PORT,
            MULTICAST,
            REVERSED,
            IMMEDIATE,
            UNSOLICITED,
            SEND_IMMEDIATE,
            REPORT_PER_PORT,
            ATOMIC,
            QUEUE_PAIRS,
            DEPTH,
            RECEIVE_DEPTH,
            SIGNAL_EVERY,
            POST_LIST,
            RECEIVE_LIST,
            SHARED_RECEIVES,
            INLINE,
            OUTSTANDING_READS,
            EVENTS,
            NO_PEAK,
            PRIME,
            RATE_LIMIT,
            RATE_UNITS,
            BURST,
            RATE_LIMIT_TYPE,
            VALIDATE,
            CM_ALL);

    private enum Scope {
        ALL(""),
        BANDWIDTH("bandwidth"),
        LATENCY("latency"),
        WRITE("write"),
        SEND("send"),
        ATOMIC("atomic"),
        WRITE_AND_READ("write and read"),
        PUSH("send and write"),
        FETCH("atomic and read");

        final String audience;

        Scope(String audience) {
            this.audience = audience;
        }
    }

    final String shortName;
    final String longName;
    final String parameter;
    private final Scope scope;
    private final String description;

    Flag(String shortName, String longName, String parameter, Scope scope, String description) {
        this.shortName = shortName;
        this.longName = longName;
        this.parameter = parameter;
        this.scope = scope;
        this.description = description;
    }

    /** Whether a verbs4j peer is told of it, and may set it on a server that keeps serving. */
    boolean describesTest() {
        return OF_THE_TEST.contains(this);
    }

    boolean appliesTo(Tool tool) {
        Verb verb = tool.defaultVerb();
        return switch (scope) {
            case ALL -> true;
            case BANDWIDTH -> tool.measuresBandwidth();
            case LATENCY -> !tool.measuresBandwidth();
            case WRITE -> verb == Verb.WRITE;
            case SEND -> verb == Verb.SEND;
            case ATOMIC -> verb.isAtomic();
            case WRITE_AND_READ -> verb == Verb.WRITE || verb == Verb.READ;
            case PUSH -> !verb.fetches();
            case FETCH -> verb.fetches();
        };
    }

    String audience() {
        return scope.audience;
    }

    String describe(Tool tool) {
        return description.indexOf('{') < 0
                ? description
                : description
                        .replace("{size}", Integer.toString(tool.defaultSize()))
                        .replace("{iterations}", Integer.toString(tool.defaultIterations()))
                        .replace("{depth}", Integer.toString(tool.defaultDepth()))
                        .replace("{inline}", Integer.toString(tool.defaultInline(Transport.RC)));
    }

    OptionSpec specFor(Tool tool) {
        String[] names = shortName.isEmpty() ? new String[] {longName} : new String[] {shortName, longName};
        OptionSpec.Builder option =
                OptionSpec.builder(names).description(describe(tool)).hidden(!appliesTo(tool));
        return (parameter.isEmpty()
                        ? option.type(boolean.class).arity("0")
                        : option.type(String.class).paramLabel(parameter))
                .build();
    }

    @Override
    public String toString() {
        return shortName.isEmpty() ? longName : shortName + " (" + longName + ")";
    }
}
