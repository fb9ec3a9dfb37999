package io.verbs4j.check.verify;

import io.verbs4j.Gpu;
import io.verbs4j.GpuVendor;
import io.verbs4j.internal.ports.PcieDistance;
import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.tools.host.PciePlacement;
import io.verbs4j.tools.host.PortInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Where this side's buffers are, as {@code --use_cuda} or {@code --use_rocm} chooses. */
public sealed interface MemoryChoice {
    /** Ordinary host memory. */
    record Host() implements MemoryChoice {}

    /** One GPU for all rails, by its vendor's number for it. */
    record OneGpu(GpuVendor vendor, int ordinal) implements MemoryChoice {}

    /** For each rail a GPU of its own, as close to its NIC on the PCIe tree as can be. */
    record ClosestGpu(GpuVendor vendor) implements MemoryChoice {}

    /** Loads the GPU's driver if one is needed, and fails if the GPU is missing. */
    default void prepare() {
        switch (this) {
            case Host _ -> {}
            case OneGpu one ->
                Buffers.prepareFor(Memory.ofGpu(Gpu.at(one.vendor, one.ordinal).index()));
            case ClosestGpu closest ->
                Buffers.prepareFor(Memory.ofGpu(Gpu.at(closest.vendor, 0).index()));
        }
    }

    /** A GPU by its index among all, with the way to it from one NIC. */
    record Placed(int index, MemoryPath path) {
        static Placed of(int index, String gpuAddress, String nic, PciePlacement placement) {
            boolean isBeside = placement.between(gpuAddress, nic) == PcieDistance.SAME_SWITCH;
            return new Placed(
                    index,
                    !isBeside
                            ? MemoryPath.THROUGH_CPU
                            : placement.dataDirect().containsKey(nic) ? MemoryPath.DATA_DIRECT : MemoryPath.BESIDE_GPU);
        }
    }

    /** Returns the GPU for each device of these ports, or nothing for host memory. */
    default Map<String, Placed> forDevices(List<PortInfo> ports, PciePlacement placement) {
        Map<String, Placed> chosen = new HashMap<>();
        if (this instanceof Host) {
            return chosen;
        }
        List<Gpu> gpus = this instanceof OneGpu one
                ? List.of(Gpu.at(one.vendor, one.ordinal))
                : Gpu.list(((ClosestGpu) this).vendor);
        // Ports are served rate by rate, so that a storage port takes no GPU from a compute port.
        for (List<PortInfo> alike :
                ports.stream().collect(Collectors.groupingBy(PortInfo::rate)).values()) {
            List<String> nics = alike.stream().map(PortInfo::device).distinct().toList();
            int[] gpuOfNic =
                    placement.assignGpus(gpus.stream().map(Gpu::pciAddress).toList(), nics);
            for (int nic = 0; nic < nics.size(); nic++) {
                Gpu gpu = gpus.get(gpuOfNic[nic]);
                chosen.put(nics.get(nic), Placed.of(gpu.index(), gpu.pciAddress(), nics.get(nic), placement));
            }
        }
        return chosen;
    }
}
