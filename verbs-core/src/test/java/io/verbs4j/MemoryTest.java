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
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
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
    void deviceThatTakesNoIoAddressNeverOffersAnAddressTwice() {
        standIn.set("FAIL", "iova:22");
        try (Device device = Device.openFirst();
                HostMemory memory = HostMemory.allocate(100)) {
            ProtectionDomain domain = device.createProtectionDomain();
            domain.register(memory, Access.REMOTE_WRITE).close();

            assertThatThrownBy(() -> domain.register(memory, Access.REMOTE_WRITE))
                    .hasMessageContaining("register the memory in a new protection domain");
            device.createProtectionDomain()
                    .register(memory, Access.REMOTE_WRITE)
                    .close();
        }
    }
}
