package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.GpuMemory;
import io.verbs4j.HostMemory;
import io.verbs4j.MemoryAlias;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.RemoteRegion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** The bytes under a {@link VerbsMemory}, which outlive its registrations, and the ways to register a part of them. */
sealed interface Backing {
    /** A registration, and what it takes to end it. */
    record Part(MemoryRegion region, Runnable close) {}

    long length();

    Part register(ProtectionDomain domain, long offset, long length, Access... access);

    /** The region is one that this memory has in the domain. */
    Nic.Alias alias(ProtectionDomain domain, MemoryRegion region, long offset, long length, Access... access);

    void release();

    /** An alias, and what it takes to end it. */
    record Aliased(RemoteRegion remote, Runnable end) implements Nic.Alias {
        @Override
        public void close() {
            end.run();
        }
    }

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
        public Nic.Alias alias(
                ProtectionDomain domain, MemoryRegion region, long offset, long length, Access... access) {
            MemoryAlias alias = MemoryAlias.unsafeOf(domain, segment.asSlice(offset, length), access);
            return new Aliased(alias.remoteView(), alias::close);
        }

        @Override
        public void release() {
            onRelease.run();
        }
    }

    /** A GPU's memory, which the release closes. A slice is closed with what it was cut for, even if its device closed that first. */
    final class OnGpu implements Backing {
        final GpuMemory memory;
        private final Set<GpuMemory> slices = ConcurrentHashMap.newKeySet();

        OnGpu(GpuMemory memory) {
            this.memory = memory;
        }

        @Override
        public long length() {
            return memory.length();
        }

        private <T> T onSlice(long offset, long length, BiFunction<GpuMemory, Runnable, T> user) {
            GpuMemory slice = memory.slice(offset, length);
            slices.add(slice);
            Runnable close = () -> {
                slice.close();
                slices.remove(slice);
            };
            try {
                return user.apply(slice, close);
            } catch (RuntimeException refused) {
                close.run();
                throw refused;
            }
        }

        @Override
        public Part register(ProtectionDomain domain, long offset, long length, Access... access) {
            return onSlice(offset, length, (slice, closeSlice) -> {
                MemoryRegion region = domain.register(slice, access);
                return new Part(region, () -> {
                    region.close();
                    closeSlice.run();
                });
            });
        }

        @Override
        public Nic.Alias alias(
                ProtectionDomain domain, MemoryRegion region, long offset, long length, Access... access) {
            return onSlice(offset, length, (slice, closeSlice) -> {
                MemoryAlias alias =
                        MemoryAlias.of(domain, slice, region.gpuRegistration().orElseThrow(), access);
                return new Aliased(alias.remoteView(), () -> {
                    alias.close();
                    closeSlice.run();
                });
            });
        }

        @Override
        public void release() {
            slices.forEach(GpuMemory::close);
            memory.close();
        }
    }
}
