package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.PacketLoss;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bytes go through each kind of memory. */
@Rdma.Required
class MemoryKindsTest extends TwoSides {
    private static final int LENGTH = 200_000;

    @Tag(SoftRoce.GUEST)
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void hugePagesAndTheOtherKindsWithOrWithoutLoss(boolean lossy) throws Exception {
        assertThatThrownBy(() -> far.domain.allocateHugePages(1L << 36)).hasMessageContaining("vm.nr_hugepages");
        SoftRoce.inGuest("sysctl vm.nr_hugepages=1");
        try (PacketLoss _ = lossy ? new PacketLoss() : null) {
            writeAndReadBack(far.domain.allocateHugePages(LENGTH, Access.REMOTE_READ, Access.REMOTE_WRITE), 1);
            useFileAndOwnMemory();
        }
    }

    @Test
    void mappedFilesAndTheCallersOwn() throws Exception {
        useFileAndOwnMemory();
    }

    private void useFileAndOwnMemory() throws Exception {
        Path path = Files.createTempFile(Path.of("/dev/shm"), "mapped", "");
        try (Arena arena = Arena.ofConfined();
                FileChannel file = FileChannel.open(
                        path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            writeAndReadBack(
                    far.domain.unsafeRegister(arena.allocate(LENGTH), Access.REMOTE_READ, Access.REMOTE_WRITE), 2);
            byte[] data = writeAndReadBack(
                    far.domain.map(
                            file, FileChannel.MapMode.READ_WRITE, 123, LENGTH, Access.REMOTE_READ, Access.REMOTE_WRITE),
                    3);
            ByteBuffer stored = ByteBuffer.allocate(LENGTH);
            file.read(stored, 123);
            assertThat(stored.array()).isEqualTo(data);

            MemoryRegion readOnly = near.domain.map(file, FileChannel.MapMode.READ_ONLY, 123, LENGTH);
            near.queuePair.write(1, readOnly, 0, LENGTH, remote, 0, SIGNALED);
            expect(near, 1, Operation.WRITE);
            assertThat(far.bytes(0, LENGTH)).isEqualTo(data);
        }
    }

    private byte[] writeAndReadBack(MemoryRegion target, int seed) throws InterruptedException {
        try (target) {
            byte[] data = near.fill(0, LENGTH, seed);
            near.queuePair.write(1, near.region, 0, LENGTH, target.remoteView(), 0, SendFlags.NONE);
            near.queuePair.read(2, near.region, LENGTH, LENGTH, target.remoteView(), 0, SIGNALED);
            expect(near, 2, Operation.READ);
            assertThat(target.segment().toArray(JAVA_BYTE)).isEqualTo(data).isEqualTo(near.bytes(LENGTH, LENGTH));
            return data;
        }
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void onDemandMemory() throws Exception {
        writeAndReadBack(far.domain.allocate(LENGTH, Access.ON_DEMAND, Access.REMOTE_READ, Access.REMOTE_WRITE), 1);
    }

    @Test
    @Tag(SoftRoce.ONLY)
    void whatSoftRoceLacksIsUnsupportedAndPinsNothing() throws Exception {
        long pinned = Footprint.now().pinnedKib();
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> near.domain.allocate(LENGTH, Access.ON_DEMAND));
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> near.domain.registerDmaBuf(0, 0, LENGTH));
        assertThatThrownBy(() -> near.domain.createRcQueuePair(near.options().maxInline(1 << 16)))
                .hasMessageContaining("ask for less");
        assertThat(Footprint.now().pinnedKib()).isEqualTo(pinned).isPositive();
    }
}
