package io.verbs4j.check.checks;

import io.verbs4j.Gpu;
import io.verbs4j.GpuVendor;
import io.verbs4j.VerbsException;
import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.baseline.RailCount;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.InventoryReader;
import io.verbs4j.tools.host.PciePlacement;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.support.DriverTask;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The host that is being checked, with what the earlier checks have found. */
public final class Host {
    /**
     * What the user asks of the host.
     *
     * @param needsGpu whether it is a failure, not a warning, if GPUDirect cannot be checked
     */
    public record Demands(Selection selection, boolean needsGpu, RailCount rails, Design design) {
        public static final Demands NONE = of(Selection.ALL);

        public static Demands of(Selection selection) {
            return new Demands(selection, false, RailCount.ANY, Design.NONE);
        }
    }

    private static final Path NO_SYSFS = Path.of("/dev/null");

    /** Where sysfs is mounted. */
    final Path sys;

    public final Inventory inventory;
    public final PciePlacement placement;
    final Demands demands;
    final Remembered remembered;
    final List<Finding> findings = new ArrayList<>();

    /** Why a vendor has no GPU, once {@link #gpus} has looked. */
    final Map<GpuVendor, RuntimeException> whyNoGpu = new EnumMap<>(GpuVendor.class);

    private @Nullable List<Gpu> gpus;

    Host(Path sys, Inventory inventory, Demands demands, Remembered remembered) {
        this.remembered = remembered;
        this.sys = sys;
        this.inventory = inventory;
        this.demands = demands;
        placement = new PciePlacement(sys);
    }

    /** Takes this host's inventory. The path is where sysfs is mounted. */
    public static Host take(Path sys, Demands demands) {
        Inventory found = new InventoryReader(sys, demands.selection).take();
        Remembered remembered = Remembered.read(MonitorState.directory(), sys, Instant.now());
        return new Host(
                sys, CheckedInventory.of(found, remembered.state(), sys, demands.selection), demands, remembered);
    }

    /** Returns a host of which only the inventory is known. */
    public static Host of(Inventory inventory) {
        return new Host(NO_SYSFS, inventory, Demands.NONE, Remembered.NOTHING);
    }

    boolean isLocal() {
        return !sys.equals(NO_SYSFS);
    }

    /** Returns what a check finds of each port, with that port as the subject. */
    List<Finding> eachPort(Function<PortInfo, Optional<Finding>> check) {
        return inventory.ports().stream()
                .flatMap(port -> check.apply(port).map(finding -> finding.about(port)).stream())
                .toList();
    }

    boolean hasFailed(String check) {
        return findings.stream().anyMatch(finding -> finding.check().equals(check) && finding.isFault());
    }

    /** Returns whether {@code --expect} has a machine of its model. */
    public boolean isDeclared() {
        return demands.design.covers(inventory);
    }

    /** Returns whether jobs would have only a slow port, such as the one for management. */
    public boolean lacksFastPorts() {
        return hasFailed(FastPortsCheck.NAME);
    }

    /** Returns the ports that have passed their transfer. */
    public List<PortInfo> workingPorts() {
        return inventory.usable().stream()
                .filter(port -> findings.stream()
                        .anyMatch(finding -> finding.check().equals(TransferCheck.NAME)
                                && !finding.isFault()
                                && finding.about(port).equals(finding)))
                .toList();
    }

    /** Starts CUDA and HIP the first time. */
    public List<Gpu> gpus() {
        if (gpus == null) {
            gpus = Stream.of(GpuVendor.values())
                    .flatMap(vendor -> gpusOf(vendor).stream())
                    .toList();
        }
        return gpus;
    }

    private List<Gpu> gpusOf(GpuVendor vendor) {
        // Listing AMD's GPUs counts NVIDIA's too, and would wait for that driver again.
        if (whyNoGpu.values().stream().anyMatch(DriverTask.StuckException.class::isInstance)) {
            return List.of();
        }
        try {
            return new DriverTask<>("The GPU driver", Duration.ZERO, () -> {
                        Gpu.at(vendor, 0); // This throws an exception that says why there is no GPU.
                        return Gpu.list(vendor);
                    })
                    .await();
        } catch (VerbsException | DriverTask.StuckException failure) {
            whyNoGpu.put(vendor, failure);
            return List.of();
        }
    }

    /** Returns, by the PCI address of each GPU, the working device that is closest to it. */
    Map<String, String> devicesOfGpus() {
        Map<String, String> devices = new LinkedHashMap<>();
        List<PortInfo> working = workingPorts();
        gpus().forEach(gpu ->
                placement.closestPort(working, gpu).ifPresent(port -> devices.put(gpu.pciAddress(), port.device())));
        return devices;
    }
}
