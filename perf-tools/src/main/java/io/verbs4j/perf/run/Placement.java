package io.verbs4j.perf.run;

import io.verbs4j.perf.host.CpuList;
import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.support.ToolException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * Where the posting threads run. The JVM's own threads stay free, so that they do not compete. Buffers follow, since
 * the kernel places a page on the node of the thread that pins it.
 */
public final class Placement implements AutoCloseable {
    private static final Path SYSTEM = Path.of("/sys/devices/system");

    private final BitSet original = Linux.affinity();
    private final BitSet cores;
    private final List<Integer> coreOfThread;

    /** Moves nothing yet. */
    public Placement(Cores wish, OptionalInt deviceNode, Consumer<String> warnings) {
        cores = choose(wish, deviceNode, original, SYSTEM, warnings);
        coreOfThread = wish.threads() > 1 ? wish.pinned() : List.of();
        if (cores.cardinality() < wish.threads()) {
            warnings.accept(wish.threads() + " spinning threads will share " + cores.cardinality()
                    + " core(s), which lowers the figures.");
        }
    }

    static BitSet choose(Cores wish, OptionalInt deviceNode, BitSet allowed, Path system, Consumer<String> warnings) {
        if (!wish.pinned().isEmpty()) {
            for (int core : wish.pinned()) {
                if (!allowed.get(core)) {
                    throw new ToolException(
                            "--pin_cores names core " + core + ", but this process may use only " + allowed + ".");
                }
            }
            return setOf(wish.pinned());
        }
        Integer wanted = wish.numaNode();
        if (wanted == null && (!wish.followDevice() || deviceNode.isEmpty())) {
            return allowed;
        }
        int node = wanted == null ? deviceNode.getAsInt() : wanted;
        String list = Linux.read(system.resolve("node/node" + node + "/cpulist"));
        BitSet near = list.isEmpty() ? new BitSet() : setOf(CpuList.parse(list));
        near.and(allowed);
        if (!near.isEmpty()) {
            return near;
        }
        if (wanted != null) {
            throw new ToolException("NUMA node " + node + " has no core that this process may use. The nodes are "
                    + Linux.read(system.resolve("node/online")) + ", and the usable cores " + allowed + ".");
        }
        warnings.accept(
                "The device is on NUMA node " + node + ", where this process may use no core; figures may be low.");
        return allowed;
    }

    /** Moves the calling thread to where the given posting thread belongs. */
    public void enter(int thread) {
        BitSet place = coreOfThread.isEmpty() ? cores : setOf(List.of(coreOfThread.get(thread)));
        if (!place.equals(Linux.affinity()) && !Linux.setAffinity(place)) {
            throw new ToolException(
                    "The kernel refused to move us to cores " + place + ". Pass --disable_numa, and no --pin_cores.");
        }
    }

    private static BitSet setOf(List<Integer> cores) {
        BitSet set = new BitSet();
        for (int core : cores) {
            set.set(core);
        }
        return set;
    }

    @Override
    public void close() {
        Linux.setAffinity(original);
    }
}
