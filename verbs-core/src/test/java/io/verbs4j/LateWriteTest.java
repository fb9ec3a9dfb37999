package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A write that names a closed region must not land in the next one over the same addresses, even with that one's key. */
@Rdma.Required
class LateWriteTest extends TwoSides {
    private static final int LENGTH = 20_000;

    @Test
    void hostMemory() throws Exception {
        try (HostMemory memory = HostMemory.allocate(LENGTH)) {
            refusesLateWrite(() -> far.domain.register(memory, Access.REMOTE_WRITE), () -> bytes(memory.segment()));
        }
    }

    @Test
    void ownSegment() throws Exception {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment memory = arena.allocate(LENGTH + 3).asSlice(3);
            refusesLateWrite(() -> far.domain.unsafeRegister(memory, Access.REMOTE_WRITE), () -> bytes(memory));
        }
    }

    @Test
    void leasedMemory() throws Exception {
        MemoryRegion first = far.domain.allocate(LENGTH, Access.REMOTE_WRITE);
        try (MemoryLease lease = first.lease()) {
            refusesLateWrite(
                    first,
                    () -> far.domain.unsafeRegister(lease.segment(), Access.REMOTE_WRITE),
                    () -> bytes(lease.segment()));
        }
    }

    /** Linux gives a new mapping the addresses of one that has just gone. */
    @Test
    void file(@TempDir Path work) throws Exception {
        Path path = Files.write(work.resolve("file"), new byte[LENGTH]);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemoryRegion[] latest = new MemoryRegion[1];
            refusesLateWrite(
                    () -> latest[0] = far.domain.map(file, FileChannel.MapMode.PRIVATE, 0, LENGTH, Access.REMOTE_WRITE),
                    () -> bytes(latest[0].segment()));
        }
    }

    @Test
    @Tag(Rdma.STAND_IN_GPU)
    void gpuMemory() throws Exception {
        try (GpuMemory memory = Gpu.at(0).allocate(LENGTH)) {
            refusesLateWrite(
                    () -> far.domain.register(memory, Access.REMOTE_WRITE),
                    () -> GpuChecks.contents(memory, 0, LENGTH));
        }
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void onDemandMemory() throws Exception {
        try (HostMemory memory = HostMemory.allocate(LENGTH)) {
            refusesLateWrite(
                    () -> {
                        MemoryRegion region = far.domain.register(memory, Access.REMOTE_WRITE, Access.ON_DEMAND);
                        region.prefetch(0, LENGTH, true);
                        return region;
                    },
                    () -> bytes(memory.segment()));
        }
    }

    private void refusesLateWrite(Callable<MemoryRegion> register, Supplier<byte[]> contents) throws Exception {
        refusesLateWrite(register.call(), register, contents);
    }

    private void refusesLateWrite(MemoryRegion first, Callable<MemoryRegion> register, Supplier<byte[]> contents)
            throws Exception {
        long oldAddress = first.remoteView().address();
        first.close();
        try (MemoryRegion next = register.call()) {
            byte[] data = near.fill(0, LENGTH, 1);
            near.queuePair.write(1, near.region, 0, LENGTH, next.remoteView(), 0, SIGNALED);
            near.take(1);

            // This is the key that mlx5 repeats. Naming it makes the test as hard on a device that does not.
            RemoteRegion stale =
                    new RemoteRegion(oldAddress, LENGTH, next.remoteView().key());
            near.fill(0, LENGTH, 2);
            near.queuePair.write(2, near.region, 0, LENGTH, stale, 0, SIGNALED);
            assertThat(near.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
            assertThat(contents.get()).isEqualTo(data);
        }
    }

    private static byte[] bytes(MemorySegment memory) {
        return memory.toArray(JAVA_BYTE);
    }

    /** Registers the memory twice, so that the second region has an I/O address. */
    private MemoryRegion withIoAddress(HostMemory memory, Access... access) {
        far.domain.register(memory, Access.REMOTE_READ).close();
        MemoryRegion region = far.domain.register(memory, access);
        assertThat(region.remoteView().address()).isNotEqualTo(memory.segment().address());
        return region;
    }

    @Test
    void memoryKeepsItsOwnAddressUntilPeersHaveHadIt() {
        try (HostMemory memory = HostMemory.allocate(LENGTH)) {
            far.domain.register(memory).close();
            for (Side side : new Side[] {far, near}) {
                try (MemoryRegion region = side.domain.register(memory, Access.REMOTE_WRITE)) {
                    assertThat(region.remoteView().address())
                            .isEqualTo(memory.segment().address());
                }
            }
        }
    }

    @Test
    void regionWithAnIoAddressSendsAndReceives() throws Exception {
        try (HostMemory memory = HostMemory.allocate(4 * LENGTH);
                MemoryRegion region = withIoAddress(memory, Access.REMOTE_READ)) {
            byte[] data = near.fill(0, LENGTH, 1);
            far.queuePair.receive(1, region, 0, 16);
            ReceiveBatch receives = far.queuePair.newReceiveBatch(2);
            receives.receive(2, region, 16, 8).and(region, 24, 8);
            receives.receive(3, region, 32, LENGTH - 32);
            receives.post();
            near.queuePair.send(4, near.region, 0, 16, SendFlags.NONE);
            near.queuePair.send(5, near.region, 16, 16, SendFlags.NONE);
            near.queuePair.send(6, near.region, 32, LENGTH - 32, SendFlags.NONE);
            assertThat(far.take(3)).containsExactly(1L, 2L, 3L);
            assertThat(bytes(memory.segment().asSlice(0, LENGTH))).isEqualTo(data);

            RemoteRegion back = near.region.remoteView().slice(LENGTH, LENGTH);
            far.queuePair.write(7, region, 0, 16, back, 0, SendFlags.INLINE);
            far.batch.write(8, region, 16, 8, back, 16).and(region, 24, 8).inline();
            far.batch.write(9, region, 32, 68, back, 32);
            far.batch.post();
            far.queuePair.write(10, region, 100, LENGTH - 100, back, 100, SendFlags.NONE);
            far.queuePair.read(11, region, 2 * LENGTH, LENGTH, back, 0, SIGNALED);
            far.take(1);
            assertThat(near.bytes(LENGTH, LENGTH)).isEqualTo(data);
            assertThat(bytes(memory.segment().asSlice(2 * LENGTH, LENGTH))).isEqualTo(data);
        }
    }

    @Test
    void regionWithAnIoAddressTakesAtomicsAndWindows() throws Exception {
        try (HostMemory memory = HostMemory.allocate(LENGTH);
                MemoryRegion region = withIoAddress(memory, Access.REMOTE_ATOMIC, Access.WINDOW_BIND);
                MemoryWindow window = far.domain.createWindow()) {
            near.queuePair.fetchAndAdd(1, near.region, 0, region.remoteView(), 4104, 42, SIGNALED);
            near.take(1);
            assertThat(memory.segment().get(JAVA_LONG, 4104)).isEqualTo(42);

            far.queuePair.bind(2, window, region, 5000, 6000, SIGNALED, Access.REMOTE_WRITE);
            far.take(1);
            byte[] data = near.fill(0, 6000, 1);
            near.queuePair.write(3, near.region, 0, 6000, window.remoteView(), 0, SIGNALED);
            near.take(1);
            assertThat(bytes(memory.segment().asSlice(5000, 6000))).isEqualTo(data);
        }
    }
}
