package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.GpuMemory;
import io.verbs4j.HostMemory;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The bytes under a {@link VerbsMemory}, which outlive its registrations, and the way to register a part of them. */
sealed interface Backing {
    /** A registration, and what it takes to end it. */
    record Part(MemoryRegion region, Runnable close) {}

    long length();

    Part register(ProtectionDomain domain, long offset, long length, Access... access);

    void release();

    /** Memory that the CPU can address. */
    record Host(MemorySegment segment, Runnable onRelease) implements Backing {
        static Host allocate(long length) {
            HostMemory memory = HostMemory.allocate(length);
            return new Host(memory.segment(), memory::close);
        }

        @SuppressWarnings("MustBeClosedChecker") // The release closes the arena.
        static Host map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
            Arena arena = Arena.ofShared();
            try {
                return new Host(file.map(mode, offset, length, arena), arena::close);
            } catch (IOException | RuntimeException failure) {
                arena.close();
                throw failure;
            }
        }

        @Override
        public long length() {
            return segment.byteSize();
        }

        @Override
        public Part register(ProtectionDomain domain, long offset, long length, Access... access) {
            MemoryRegion region = domain.unsafeRegister(segment.asSlice(offset, length), access);
            return new Part(region, region::close);
        }

        @Override
        public void release() {
            onRelease.run();
        }
    }

    /** A GPU's memory, which the release closes. */
    final class OnGpu implements Backing {
        final GpuMemory memory;

        /** Closing a device closes its regions, but not the slices under them. */
        private final Set<GpuMemory> slices = ConcurrentHashMap.newKeySet();

        private final Runnable onRelease;

        OnGpu(GpuMemory memory, Runnable onRelease) {
            this.onRelease = onRelease;
            this.memory = memory;
        }

        @Override
        public long length() {
            return memory.length();
        }

        @Override
        public Part register(ProtectionDomain domain, long offset, long length, Access... access) {
            GpuMemory slice = memory.slice(offset, length);
            slices.add(slice);
            try {
                MemoryRegion region = domain.register(slice, access);
                return new Part(region, () -> {
                    region.close();
                    close(slice);
                });
            } catch (RuntimeException refused) {
                close(slice);
                throw refused;
            }
        }

        private void close(GpuMemory slice) {
            slice.close();
            slices.remove(slice);
        }

        @Override
        public void release() {
            slices.forEach(this::close);
            memory.close();
            onRelease.run();
        }
    }
}
