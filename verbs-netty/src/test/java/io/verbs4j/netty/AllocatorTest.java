package io.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.verbs4j.transport.Transport;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AllocatorTest {
    @Test
    void aBurstOfOneSizeLeavesRegisteredMemoryForAnother() {
        try (Transport transport = Transport.inProcess();
                RdmaByteBufAllocator allocator = new RdmaByteBufAllocator(transport, 4 << 20)) {
            List<ByteBuf> burst = Stream.generate(() -> allocator.directBuffer(64 << 10))
                    .limit(70)
                    .toList();
            assertThat(allocator.fallbacks()).isEqualTo(6);
            assertThat(allocator.bytesInUse())
                    .isEqualTo(allocator.metric().usedDirectMemory())
                    .isEqualTo(4 << 20);
            burst.forEach(ByteBuf::release);

            ByteBuf large = allocator.directBuffer(3 << 19).writeZero(3 << 19);
            assertThat(allocator.locate(large)).isNotNull();
            assertThat(allocator.metric().usedDirectMemory()).isEqualTo(4 << 20);
            allocator.close();
            assertThat(allocator.metric().usedDirectMemory()).isEqualTo(2 << 20);
            assertThat(large.setByte(7, 9).getByte(7)).isEqualTo((byte) 9);
            large.release();
            assertThat(allocator.metric().usedDirectMemory()).isZero();
        }
    }
}
