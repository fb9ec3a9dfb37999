package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.Device;
import io.verbs4j.GidEntry;
import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.MemoryLease;
import io.verbs4j.MemoryRegion;
import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.Port;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The host's RDMA ports that are active when it opens. */
public final class VerbsProvider implements Provider {
    private final List<VerbsNic> nics = new ArrayList<>();
    private final Set<VerbsMemory> memories = ConcurrentHashMap.newKeySet();

    /** Throws if no port can be used, with the reason for each. */
    public VerbsProvider(VerbsSettings settings) {
        List<String> names = settings.devices().isEmpty() ? Device.names() : settings.devices();
        if (names.isEmpty()) {
            Device.openFirst().close(); // This throws an exception that says why there is no device.
        }
        List<String> rejections = new ArrayList<>();
        try {
            names.forEach(name -> addPorts(name, settings, rejections));
            if (nics.isEmpty()) {
                throw new NoSuchDeviceException("No RDMA port can be used. " + String.join(" ", rejections));
            }
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
        if (settings.devices().isEmpty()) {
            nics.sort(Comparator.comparingDouble((VerbsNic nic) -> nic.gigabits).reversed());
        }
    }

    private void addPorts(String name, VerbsSettings settings, List<String> rejections) {
        try (Device device = Device.open(name)) {
            for (int number = 1; number <= device.attributes().portCount() && nics.size() < Hello.MAX_PORTS; number++) {
                Optional<String> flaw = flawOf(device.port(number));
                if (flaw.isPresent()) {
                    rejections.add(device.port(number) + " " + flaw.get() + ".");
                } else {
                    nics.add(new VerbsNic(name, number, settings));
                }
            }
        } catch (VerbsException failure) {
            if (!settings.devices().isEmpty()) {
                throw failure;
            }
            rejections.add(String.valueOf(failure.getMessage()));
        }
    }

    private static Optional<String> flawOf(Port port) {
        if (port.attributes().state() != PortState.ACTIVE) {
            return Optional.of("is not active: 'verbs4j doctor' says why");
        }
        if (!port.device().attributes().supportsWindows()) {
            return Optional.of("has no memory windows, which keep one peer out of another's memory");
        }
        return port.attributes().requiresGid()
                        && port.preferredGid().filter(GidEntry::usable).isEmpty()
                ? Optional.of("has no IP address in this network namespace")
                : Optional.empty();
    }

    @Override
    public List<Nic> nics() {
        return List.copyOf(nics);
    }

    @Override
    public Memory allocate(long length) {
        VerbsNic first = firstWorking();
        Access[] access = {Access.WINDOW_BIND, Access.RELAXED_ORDERING};
        return share(first, first.domain.allocate(length, access), access);
    }

    @Override
    public Memory map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
        // The kernel pins memory that takes windows for writing.
        Access[] access =
                mode.equals(FileChannel.MapMode.READ_ONLY) ? new Access[0] : new Access[] {Access.WINDOW_BIND};
        VerbsNic first = firstWorking();
        return share(first, first.domain.map(file, mode, offset, length, access), access);
    }

    /** The lease keeps the memory for the other ports, even if the first one's device fails. */
    private Memory share(VerbsNic first, MemoryRegion region, Access[] access) {
        MemoryLease lease = region.lease();
        return register(
                new VerbsMemory(region, lease, null, memories::remove),
                nic -> nic.equals(first) ? region : nic.domain.unsafeRegister(lease.segment(), access));
    }

    @Override
    public Memory allocate(Gpu gpu, long length) {
        GpuMemory onGpu = gpu.allocate(length);
        return register(
                new VerbsMemory(null, null, onGpu, memories::remove),
                nic -> nic.domain.register(onGpu, Access.WINDOW_BIND, Access.RELAXED_ORDERING));
    }

    private Memory register(VerbsMemory memory, Function<VerbsNic, MemoryRegion> registration) {
        memories.add(memory);
        try {
            for (VerbsNic nic : nics) {
                if (!nic.hasFailed()) {
                    memory.regions.put(nic, registration.apply(nic));
                }
            }
            return memory;
        } catch (RuntimeException failure) {
            memory.close();
            throw failure;
        }
    }

    private VerbsNic firstWorking() {
        return nics.stream()
                .filter(nic -> !nic.hasFailed())
                .findFirst()
                .orElseThrow(
                        () -> new NoSuchDeviceException("Every NIC has been reset or removed. Open a new transport."));
    }

    @Override
    public void close() {
        nics.forEach(VerbsNic::close);
        memories.forEach(VerbsMemory::close);
    }
}
