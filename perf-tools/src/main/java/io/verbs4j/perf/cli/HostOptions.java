package io.verbs4j.perf.cli;

import io.verbs4j.Mtu;
import io.verbs4j.perf.host.CpuList;
import io.verbs4j.perf.net.ConnectionPlan;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.support.ToolException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the options that describe this host: its addresses, device, memory and cores. */
final class HostOptions {
    private static final int DEFAULT_PORT = 18515;
    private static final long DEFAULT_MEMORY_MIB = 1024;

    private HostOptions() {}

    static ConnectionPlan connectionPlan(Arguments arguments) {
        String host = host(arguments.operands());
        if (host != null && arguments.has(Flag.KEEP_SERVING)) {
            throw new ToolException("--keep-serving is for the server. Drop it, or the host.");
        }
        arguments.requireWith(Flag.MEMORY_LIMIT, Flag.KEEP_SERVING);
        Integer timeout = arguments.optional(Flag.TIMEOUT, 1, 86_400);
        return new ConnectionPlan(
                host,
                arguments.integer(Flag.TCP_PORT, 1, 65535, DEFAULT_PORT),
                arguments.has(Flag.CM_ALL)
                        ? ConnectionPlan.Carrier.CM_ALL
                        : arguments.has(Flag.CM_CONTROL)
                                ? ConnectionPlan.Carrier.CM_CONTROL
                                : ConnectionPlan.Carrier.TCP,
                arguments.text(Flag.SOURCE),
                arguments.has(Flag.IPV6_ADDRESS),
                timeout == null ? null : Duration.ofSeconds(timeout),
                arguments.has(Flag.KEEP_SERVING),
                arguments.number(Flag.MEMORY_LIMIT, 1, 1L << 30, DEFAULT_MEMORY_MIB) << 20);
    }

    private static @Nullable String host(List<String> operands) {
        if (operands.size() > 1) {
            throw new ToolException("'" + operands.get(0) + "' and '" + operands.get(1)
                    + "' cannot both be the host. Check for a value whose option is missing.");
        }
        if (!operands.isEmpty() && operands.getFirst().isBlank()) {
            throw new ToolException("The host is empty. Name the server, or leave the argument out to be the server.");
        }
        return operands.isEmpty() ? null : operands.getFirst();
    }

    static Link link(Arguments arguments) {
        arguments.requireWith(Flag.TYPE_OF_SERVICE, Flag.CM_ALL);
        Integer mtu = arguments.optional(Flag.MTU, 256, 4096);
        Link.Tuning defaults = Link.Tuning.DEFAULT;
        return new Link(
                arguments.text(Flag.DEVICE),
                arguments.optional(Flag.PORT, 1, 255),
                arguments.optional(Flag.GID_INDEX, 0, 255),
                arguments.has(Flag.IPV6_GID),
                mtu == null ? null : Mtu.ofBytes(mtu),
                arguments.optional(Flag.INLINE, 0, 1024),
                arguments.optional(Flag.OUTSTANDING_READS, 1, Integer.MAX_VALUE),
                new Link.Tuning(
                        arguments.integer(Flag.ACK_TIMEOUT, 0, 31, defaults.ackTimeout()),
                        arguments.integer(Flag.RETRY_COUNT, 0, 7, defaults.retryCount()),
                        arguments.integer(Flag.SERVICE_LEVEL, 0, 15, defaults.serviceLevel()),
                        arguments.integer(Flag.TRAFFIC_CLASS, 0, 255, defaults.trafficClass()),
                        arguments.integer(Flag.FLOW_LABEL, 0, 0xfffff, defaults.flowLabel()),
                        arguments.integer(Flag.PARTITION, 0, 0xffff, defaults.partitionKeyIndex()),
                        arguments.optional(Flag.TYPE_OF_SERVICE, 0, 255)));
    }

    static Memory memory(Tool tool, Mode mode, Arguments arguments) {
        arguments.refuseTogether(Flag.FILE, Flag.HUGE_PAGES);
        return new Memory(
                arguments.has(Flag.HUGE_PAGES),
                arguments.path(Flag.FILE),
                gpu(tool, mode, arguments),
                arguments.has(Flag.ON_DEMAND),
                arguments.has(Flag.REGION_EACH),
                !arguments.has(Flag.STRICT_ORDERING));
    }

    private static Memory.@Nullable OnGpu gpu(Tool tool, Mode mode, Arguments arguments) {
        arguments.refuseTogether(Flag.GPU, Flag.GPU_ADDRESS);
        Flag given = arguments.has(Flag.GPU_ADDRESS) ? Flag.GPU_ADDRESS : Flag.GPU;
        arguments.requireWith(Flag.GPU_DMA_BUF, given);
        arguments.requireWith(Flag.GPU_MEMORY_TYPE, given);
        if (!arguments.has(given)) {
            return null;
        }
        arguments.refuseTogether(given, Flag.FILE);
        arguments.refuseTogether(given, Flag.HUGE_PAGES);
        if (mode.verb().isAtomic()) {
            throw new ToolException("GPU memory is unsupported for atomics. Drop " + given + ".");
        }
        if (tool.pingPongs() && mode.verb() == Verb.WRITE) {
            throw new ToolException(
                    "The CPU cannot watch GPU memory for a write's arrival. Pass --write_with_imm to both sides.");
        }
        boolean managed = Set.of("1", "managed")
                .contains(arguments.choice(Flag.GPU_MEMORY_TYPE, "0", "0", "device", "1", "managed"));
        if (managed != arguments.has(Flag.ON_DEMAND) || (managed && arguments.has(Flag.GPU_DMA_BUF))) {
            throw new ToolException("Managed memory is registered only by --odp, and device memory never is. Pass"
                    + " '--cuda_mem_type managed --odp' without --use_cuda_dmabuf, or neither.");
        }
        return new Memory.OnGpu(
                arguments.integer(Flag.GPU, 0, 1023, 0),
                arguments.text(Flag.GPU_ADDRESS),
                arguments.has(Flag.GPU_DMA_BUF),
                managed);
    }

    static Cores cores(Arguments arguments, Load load) {
        arguments.refuseTogether(Flag.PIN_CORES, Flag.NUMA_NODE);
        arguments.refuseTogether(Flag.DISABLE_NUMA, Flag.NUMA_NODE);
        int threads = arguments.integer(Flag.THREADS, 1, 1024, 1);
        if (arguments.has(Flag.KEEP_SERVING)) {
            threads = Math.min(threads, load.queuePairs());
        } else if (threads > load.queuePairs()) {
            throw new ToolException(
                    "Each thread needs a queue pair of its own: pass -q " + threads + " to both sides.");
        }
        String list = arguments.text(Flag.PIN_CORES);
        List<Integer> pinned = list == null ? List.of() : CpuList.parse(list);
        if (list != null && pinned.size() < threads) {
            throw new ToolException(
                    threads + " threads need as many cores in " + Flag.PIN_CORES + ", not '" + list + "'.");
        }
        return new Cores(
                threads, pinned, arguments.optional(Flag.NUMA_NODE, 0, 1023), !arguments.has(Flag.DISABLE_NUMA));
    }
}
