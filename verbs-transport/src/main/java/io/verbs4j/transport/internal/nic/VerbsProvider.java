package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.Device;
import io.verbs4j.GidEntry;
import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.LockedMemory;
import io.verbs4j.MemoryLease;
import io.verbs4j.MemoryRegion;
import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.Port;
import io.verbs4j.PortState;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.GrantKeys;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The host's RDMA ports that are active when it opens. */
public final class VerbsProvider implements Provider {
    private static final Access[] BINDABLE = {Access.WINDOW_BIND, Access.RELAXED_ORDERING};

    private final Map<Integer, Memory> gpuMarkers = new ConcurrentHashMap<>();
    private final Memory scratch;
    private final List<VerbsNic> nics = new ArrayList<>();
    private final Set<VerbsMemory> memories = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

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
            // It has no relaxed ordering, so a read of it cannot pass the writes before it.
            scratch = share(
                    null,
                    (domain, access) -> domain.allocate(GrantKeys.FLUSH_BYTES, access),
                    Access.REMOTE_READ,
                    Access.REMOTE_WRITE);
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
                    nics.add(new VerbsNic(nics.size(), name, number, settings));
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
    public boolean favoursSpinning() {
        return nics.stream().anyMatch(nic -> nic.device.attributes().kernelBypass());
    }

    @Override
    public long pinnableBytes() {
        // The kernel counts memory once for each port that registers it.
        return LockedMemory.ofThisProcess().limit().orElse(Long.MAX_VALUE) / nics.size();
    }

    @Override
    public Memory scratch() {
        return scratch;
    }

    @Override
    public Memory allocate(long length) {
        return share(scratch, (domain, access) -> domain.allocate(length, access), BINDABLE);
    }

    @Override
    public Memory map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
        // The kernel pins memory that takes windows for writing.
        Access[] wanted =
                mode.equals(FileChannel.MapMode.READ_ONLY) ? new Access[0] : new Access[] {Access.WINDOW_BIND};
        return share(scratch, (domain, access) -> domain.map(file, mode, offset, length, access), wanted);
    }

    private interface Mapper<E extends Exception> {
        MemoryRegion map(ProtectionDomain domain, Access[] access) throws E;
    }

    /** Maps host memory on the first port that works, and registers it on the others. */
    private <E extends Exception> Memory share(@Nullable Memory marker, Mapper<E> mapper, Access... access) throws E {
        for (VerbsNic first : nics) {
            MemoryRegion region;
            try {
                region = mapper.map(first.domain, access);
            } catch (VerbsException refusal) {
                first.requireGone(refusal);
                continue;
            }
            MemoryLease lease = region.lease();
            VerbsMemory memory = new VerbsMemory(nics.size(), lease, null, marker, memories::remove);
            memory.regions[first.index] = region;
            return register(memory, domain -> domain.unsafeRegister(lease.segment(), access));
        }
        throw new NoSuchDeviceException("Every NIC has been reset or removed. Open a new transport.");
    }

    @Override
    public Memory allocate(Gpu gpu, long length) {
        Memory marker = gpuMarkers.computeIfAbsent(
                gpu.index(), _ -> allocate(gpu, GrantKeys.FLUSH_BYTES, null, Access.REMOTE_READ));
        return allocate(gpu, length, marker, BINDABLE);
    }

    private Memory allocate(Gpu gpu, long length, @Nullable Memory marker, Access... access) {
        GpuMemory onGpu = gpu.allocate(length);
        return register(
                new VerbsMemory(nics.size(), null, onGpu, marker, memories::remove),
                domain -> domain.register(onGpu, access));
    }

    /** A port that fails meanwhile is left out, so that the others go on. */
    private Memory register(VerbsMemory memory, Function<ProtectionDomain, MemoryRegion> registration) {
        memories.add(memory);
        try {
            for (VerbsNic nic : nics) {
                try {
                    if (memory.regions[nic.index] == null && !nic.hasFailed()) {
                        memory.regions[nic.index] = registration.apply(nic.domain);
                    }
                } catch (VerbsException refusal) {
                    nic.requireGone(refusal);
                }
            }
            if (closed) {
                throw new IllegalStateException("The transport is closed.");
            }
            return memory;
        } catch (RuntimeException | OutOfMemoryError failure) {
            memory.close();
            throw failure;
        }
    }

    @Override
    public void close() {
        closed = true;
        nics.forEach(nic -> nic.device.close());
        memories.forEach(VerbsMemory::close);
    }
}
