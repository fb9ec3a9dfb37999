package io.verbs4j;

import static io.verbs4j.AddressSpace.HUGE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The kinds of memory that Soft-RoCE lacks, and how long each stays valid. */
class MemoryTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @BeforeEach
    void beStrict() {
        standIn.set("STRICT", 1);
    }

    private final AddressSpace addresses = new AddressSpace();

    @Test
    void fileBeyondFourGibIsMappedWhole(@TempDir Path work) throws IOException {
        try (Side side = Side.connectedToItself();
                FileChannel file = FileChannel.open(
                        work.resolve("sparse"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE)) {
            file.write(ByteBuffer.wrap(new byte[] {42}), HUGE);
            MemoryRegion region = side.domain.map(file, FileChannel.MapMode.READ_ONLY, 1, HUGE, Access.REMOTE_READ);
            RemoteRegion remote = region.remoteView();

            assertThat(standIn.calls("reg_mr").getLast().number("length")).isEqualTo(HUGE);
            assertThat(region.segment().get(JAVA_BYTE, HUGE - 1)).isEqualTo((byte) 42);
            assertThat(region.segment().isReadOnly()).isTrue();
            assertThat(side.queuePair.write(1, region, HUGE - 8, 8, remote, HUGE - 8, SendFlags.NONE))
                    .isTrue();
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.queuePair.send(1, region, HUGE - 7, 8, SendFlags.NONE));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.receive(1, region, 0, 8))
                    .withMessageContaining("read-only");
            assertThatIllegalArgumentException().isThrownBy(() -> side.batch.read(1, region, 0, 8, remote, 0));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.send(1, region, 0, 8, SendFlags.INLINE));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.domain.map(file, FileChannel.MapMode.READ_ONLY, 0, 1, Access.REMOTE_WRITE));
            assertThatThrownBy(() -> side.domain.map(file, FileChannel.MapMode.READ_WRITE, -1, 8))
                    .isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void lateReceiveCannotChangeAFileWhoseRegionIsClosed(@TempDir Path work) throws IOException {
        Path path = Files.writeString(work.resolve("text"), "kept");
        try (Side side = Side.connectedToItself();
                FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemoryRegion region = side.domain.map(file, FileChannel.MapMode.READ_WRITE, 1, 3);
            side.queuePair.receive(1, region, 0, 3);
            side.queuePair.send(2, side.region, 0, 3, SendFlags.NONE);
            region.close();
            assertThat(side.queue.poll(side.done)).isOne();
        }
        assertThat(path).hasContent("kept");
    }

    @Test
    void onDemandMemoryMayExceedTheMachine() {
        try (Side side = Side.create()) {
            assertThat(side.domain.allocate(1L << 40, Access.ON_DEMAND).length())
                    .isEqualTo(1L << 40);
            assertThat(standIn.calls("reg_mr").getLast().number("access") & Access.ON_DEMAND.flag)
                    .isPositive();
        }
    }

    @Test
    void dmaBufIsNeverTouchedByTheCpu() {
        standIn.set("DEVICES", "name=mlx5_0,vendor=0x02c9");
        try (Side side = Side.connectedToItself()) {
            MemoryRegion region = side.domain.registerDmaBuf(7, 4099, HUGE, Access.REMOTE_WRITE);

            assertThat(standIn.calls("dmabuf").getFirst().fields()).isEqualTo(Map.of("fd", "7", "offset", "4099"));
            assertThat(region.isHostMemory()).isFalse();
            assertThatExceptionOfType(UnsupportedOperationException.class).isThrownBy(region::segment);
            assertThatIllegalArgumentException()
                    .isThrownBy(side.batch.send(1, side.region, 0, 8).and(region, 0, 8)::inline);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.receive(1, region, 0, 8))
                    .withMessageContaining("MLX5_SCATTER_TO_CQE=0");
            side.queuePair.read(1, region, HUGE - 80, 80, side.region.remoteView(), 0, SendFlags.SIGNALED);
            assertThat(side.queue.poll(side.done)).isOne();
            assertThatThrownBy(() -> side.domain.registerDmaBuf(-1, 0, 8)).hasMessageContaining("open dma-buf");
        }
    }

    @Test
    void registrationKeepsTheCallersMemoryFromTheCollector() {
        try (Side side = Side.create()) {
            MemorySegment memory = Arena.ofAuto().allocate(4096);
            WeakReference<MemorySegment.Scope> scope = new WeakReference<>(memory.scope());
            side.domain.unsafeRegister(memory, Access.REMOTE_WRITE);
            memory = null;
            System.gc();

            assertThat(scope.get()).isNotNull();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.domain.unsafeRegister(MemorySegment.ofArray(new byte[8])));
        }
    }

    @Test
    void pendingReceiveKeepsOnlyItsOwnRegionMapped() throws IOException {
        try (Side side = Side.connectedToItself()) {
            long before = addresses.hugeMappings();
            MemoryRegion target = side.domain.allocate(HUGE);
            ReceiveBatch receives = side.queuePair.newReceiveBatch(1);
            receives.receive(1, side.region, 0, 8).and(target, 0, 8);
            receives.post();
            side.domain.allocate(HUGE).close();
            target.close();
            assertThat(addresses.hugeMappings()).isEqualTo(before + 1);

            side.queuePair.send(2, side.region, 0, 16, SendFlags.NONE);
            assertThat(side.queue.poll(side.done)).isOne();
            side.domain.allocate(1);
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void sharedQueueKeepsItsRegionsMappedUntilItCloses() throws IOException {
        try (Side side = Side.create()) {
            long before = addresses.hugeMappings();
            SharedReceiveQueue shared = side.domain.createSharedReceiveQueue(4, 1);
            try (MemoryRegion target = side.domain.allocate(HUGE)) {
                shared.receive(1, target, 0, 8);
            }
            try (RcQueuePair queuePair =
                    side.domain.createRcQueuePair(side.options().sharedReceives(shared))) {
                queuePair.connect(queuePair.localAddress());
                queuePair.send(2, side.region, 0, 8, SendFlags.NONE);
                assertThat(side.queue.poll(side.done)).isOne();
            }
            shared.close();
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }
}
