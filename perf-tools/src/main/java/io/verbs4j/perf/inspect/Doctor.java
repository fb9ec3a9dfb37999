package io.verbs4j.perf.inspect;

import io.verbs4j.LockedMemory;
import io.verbs4j.perf.compare.Baseline;
import io.verbs4j.perf.compare.RailCount;
import io.verbs4j.perf.host.Cgroup;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.InventoryReader;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.host.Selection;
import io.verbs4j.perf.result.Finding;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * {@code verbs4j doctor}: checks what RDMA needs on this host or pod, from the libraries up to a real transfer.
 *
 * @param sys where sysfs is mounted
 * @param needsGpu whether it is a failure, not a warning, if GPUDirect cannot be checked
 * @param expected the inventory of a good host, if the user gave one
 * @param strict whether a warning fails the host
 */
public record Doctor(
        Path sys,
        Selection selection,
        boolean needsGpu,
        RailCount rails,
        @Nullable Inventory expected,
        boolean strict) {
    /**
     * Runs every check, and hands over each finding as soon as it is known. A cause is checked before its effects, so the
     * first failure is the one to cure.
     */
    public Diagnosis examine(Consumer<Finding> onFinding) {
        List<Finding> findings = new ArrayList<>();
        Consumer<Finding> report = onFinding.andThen(findings::add);
        Inventory inventory = new InventoryReader(sys, selection).take();
        new DeviceChecks(inventory, selection).run().forEach(report);
        new LockedMemoryChecks(LockedMemory.ofThisProcess()).run().forEach(report);
        new CgroupChecks(Cgroup.withAncestors(sys)).run().forEach(report);
        if (expected != null) {
            compareWithExpected(expected, inventory).forEach(report);
        }
        new PortChecks(inventory).run().forEach(report);
        rails.check(inventory).ifPresent(report);
        List<PortInfo> working = new TransferChecks(inventory).run(report);
        PciePlacement placement = new PciePlacement(sys);
        List<String> gpus = new GpuChecks(placement, working, needsGpu).run(report);
        return new Diagnosis(
                inventory, List.copyOf(findings), NcclAdvice.of(inventory, working, gpus, placement), strict);
    }

    private static List<Finding> compareWithExpected(Inventory expected, Inventory inventory) {
        List<Finding> differences = Baseline.differences(expected, inventory);
        return differences.isEmpty()
                ? List.of(Finding.pass(
                        "expected", "This host has every usable port of the expected one, and none is worse."))
                : differences;
    }
}
