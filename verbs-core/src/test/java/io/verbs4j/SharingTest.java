package io.verbs4j;

import static io.verbs4j.AddressSpace.isMapped;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.verbs4j.testing.Rdma;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Memory that several devices, or another library, use. */
@Rdma.Required
class SharingTest extends TwoSides {
    @Test
    void oneMemoryServesTwoDevicesAndOutlivesThem() throws Exception {
        try (HostMemory memory = HostMemory.allocate(8192)) {
            MemoryRegion here = near.domain.register(memory);
            MemoryRegion there = far.domain.register(memory, Access.REMOTE_WRITE);
            byte[] data = GpuChecks.random(4000, 1);
            memory.segment().copyFrom(MemorySegment.ofArray(data));
            near.queuePair.write(1, here, 0, 4000, there.remoteView().slice(4096, 4000), 0, SIGNALED);
            near.take(1);

            near.close();
            assertThatIllegalStateException().isThrownBy(memory::close).withMessageContaining("1 region(s)");
            far.close();
            assertThatIllegalStateException().isThrownBy(() -> here.segment().get(JAVA_BYTE, 0));
            assertThat(memory.segment().asSlice(4096, 4000).toArray(JAVA_BYTE)).isEqualTo(data);
        }
    }

    @Test
    void closedMemoryIsRefused() {
        HostMemory memory = HostMemory.allocate(1);
        MemorySegment segment = memory.segment();
        memory.close();
        memory.close();
        assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(() -> near.domain.register(memory));
    }

    /** The recipe of docs/library.md. */
    private static ByteBuf toNetty(MemoryRegion region) {
        MemoryLease lease = region.lease();
        return new CompositeByteBuf(
                UnpooledByteBufAllocator.DEFAULT,
                true,
                1,
                Unpooled.wrappedBuffer(lease.segment().asByteBuffer())) {
            @Override
            protected void deallocate() {
                super.deallocate();
                lease.close();
            }
        };
    }

    @Test
    void nettyBufferOutlivesItsRegionAndItsDevice() throws Exception {
        MemoryRegion region = far.domain.allocate(1 << 16, Access.REMOTE_WRITE);
        byte[] data = near.fill(0, 1 << 16, 1);
        near.queuePair.write(1, near.region, 0, 1 << 16, region.remoteView(), 0, SIGNALED);
        near.take(1);
        ByteBuf buffer = toNetty(region);
        long address = region.remoteView().address();
        far.close();

        byte[] read = new byte[1 << 16];
        buffer.readBytes(read);
        assertThat(read).isEqualTo(data);
        assertThat(isMapped(address)).isTrue();
        buffer.release();
        assertThat(isMapped(address)).isFalse();
        assertThatIllegalStateException().isThrownBy(region::lease);
    }

    @Test
    void readOnlyFileWithWindowsGetsACureThatWorks(@TempDir Path work) throws IOException {
        Path path = Files.write(work.resolve("file"), new byte[4096]);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            assertThatThrownBy(() -> near.domain.map(file, FileChannel.MapMode.READ_ONLY, 0, 4096, Access.WINDOW_BIND))
                    .hasMessageContaining("MapMode.PRIVATE");
            assertThat(near.domain
                            .map(file, FileChannel.MapMode.PRIVATE, 0, 4096, Access.WINDOW_BIND)
                            .length())
                    .isEqualTo(4096);
        }
    }
}
