package io.verbs4j.check.verify;

import io.verbs4j.Device;
import io.verbs4j.LockedMemory;
import io.verbs4j.VerbsException;
import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.checks.Host;
import io.verbs4j.check.checks.HostChecks;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PciePlacement;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.support.DriverTask;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** This host's part in a series of pair tests: its options, its ports, and what earlier tests taught it about them. */
public final class LocalHost implements AutoCloseable {
    private static final Duration CLOSING = Duration.ofSeconds(2);

    private final Offer offer;

    private final Map<String, PortWatch> watches = new HashMap<>();

    /** For each device whose driver did not return, the message that says so. Such a device is never called again. */
    final Map<String, String> stuckDevices = new ConcurrentHashMap<>();

    /**
     * The user's options on this side.
     *
     * @param gidIndex the value of -x, or -1
     */
    public record Options(Criteria criteria, Traffic traffic, int gidIndex, Selection selection, MemoryChoice memory) {
        /** Finds mistakes early, before a peer is waiting: a device or a GPU that was named and is not there. */
        public void check() {
            new DriverTask<>("This host's driver", Duration.ZERO, () -> {
                        memory.prepare();
                        selection.wanted().forEach(name -> Device.open(name).close());
                        return true;
                    })
                    .await();
        }
    }

    /** Takes the inventory. Call {@link Options#check} first. {@code sys} is where sysfs is mounted. */
    public LocalHost(Options options, Design design, Path sys) {
        Host host = Host.take(sys, Host.Demands.of(options.selection));
        Inventory inventory = host.inventory;
        if (inventory.usable().size() > Inventory.MAX_PORTS || inventory.ports().size() > Inventory.MAX_VISIBLE_PORTS) {
            throw new ToolException("This host has more than " + Inventory.MAX_PORTS + " usable ports, or more than "
                    + Inventory.MAX_VISIBLE_PORTS + " in all. Name those to test with -d.");
        }
        long lockable = LockedMemory.ofThisProcess().limit().orElse(Long.MAX_VALUE);
        inventory.usable().forEach(port -> watches.put(port.name(), new PortWatch(sys, port)));
        PciePlacement placement = new PciePlacement(
                sys,
                new DriverTask<>("This host's driver", Duration.ZERO, () -> openAll(inventory, options.criteria.gpu()))
                        .await());
        Map<String, MemoryChoice.Placed> placed = options.memory.forDevices(inventory.usable(), placement);
        Map<String, MemoryPath> paths = new TreeMap<>();
        Map<String, Integer> gpus = new TreeMap<>();
        placed.forEach((device, gpu) -> {
            gpus.put(device, gpu.index());
            paths.put(device, gpu.path());
        });
        offer = new Offer(
                inventory,
                HostChecks.examineBeforeTests(host),
                options.criteria,
                options.traffic,
                options.gidIndex,
                Runtime.getRuntime().availableProcessors(),
                Math.clamp(lockable >> 20, 0, Integer.MAX_VALUE),
                gpus,
                paths,
                design);
    }

    /** Starts to watch each port, and returns the devices' Data Direct functions if a GPU is to be used. */
    private Map<String, Path> openAll(Inventory inventory, boolean usesGpu) {
        Map<String, Path> dataDirect = new HashMap<>();
        for (PortInfo port : inventory.usable()) {
            Device device = watchOf(port).open();
            if (usesGpu) {
                device.dataDirectFunction().ifPresent(function -> dataDirect.put(port.device(), function));
            }
        }
        return dataDirect;
    }

    public Offer offer() {
        return offer;
    }

    Memory memoryFor(PortInfo port) {
        Integer gpu = offer.gpus().get(port.device());
        return gpu == null
                ? Memory.DEFAULT
                : offer.memoryPathOf(port) == MemoryPath.DATA_DIRECT
                        ? Memory.ofGpuByDataDirect(gpu)
                        : Memory.ofGpu(gpu);
    }

    private PortWatch watchOf(PortInfo port) {
        return Objects.requireNonNull(watches.get(port.name()));
    }

    PortWatch.Status statusOf(PortInfo port) {
        return watchOf(port).look();
    }

    /** A host may sit out the last rounds. A device that does not answer is passed over, since its last test has said what is known. */
    public LastLook takeLastLook() {
        Map<String, DriverTask<PortWatch.Status>> looks = new TreeMap<>();
        offer.inventory().usable().stream()
                .filter(port -> !stuckDevices.containsKey(port.device()))
                .forEach(port ->
                        looks.put(port.name(), new DriverTask<>(port.name(), Duration.ZERO, () -> statusOf(port))));
        Map<String, LastLook.Growth> ports = new TreeMap<>();
        looks.forEach((port, look) -> {
            try {
                PortWatch.Status status = look.awaitAmong(List.copyOf(looks.values()));
                status.growth().keySet().removeIf(name -> !CableErrors.counts(name));
                ports.put(port, new LastLook.Growth(status.growth(), status.seconds()));
            } catch (DriverTask.StuckException | VerbsException silent) {
                // The other ports still count.
            }
        });
        return new LastLook(ports);
    }

    /** Returns the Gb/s that the port carries during this time. */
    double trafficOf(PortInfo port, Duration time) {
        return watchOf(port).trafficDuring(time);
    }

    /** Waits only briefly for the devices to close, since a driver may be stuck. */
    @Override
    public void close() {
        Thread closer = Thread.ofPlatform()
                .daemon()
                .name("verbs4j-driver")
                .start(() -> watches.values().forEach(PortWatch::close));
        try {
            closer.join(stuckDevices.isEmpty() ? CLOSING : Duration.ZERO);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
