package io.verbs4j;

import static io.verbs4j.SendFlags.SIGNALED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Rdma.Required
class MemoryAliasTest extends TwoSides {
    private static final int LENGTH = 20_000;

    @Test
    void peerReachesTheMemoryOnlyAtTheSecretAddress() throws Exception {
        try (HostMemory memory = HostMemory.allocate(LENGTH + 3);
                MemoryAlias alias =
                        MemoryAlias.unsafeOf(far.domain, memory.segment().asSlice(3), Access.REMOTE_WRITE)) {
            byte[] data = near.fill(0, LENGTH, 1);
            near.queuePair.write(1, near.region, 0, LENGTH, alias.remoteView(), 0, SIGNALED);
            near.take(1);

            RemoteRegion guess = new RemoteRegion(
                    memory.segment().address() + 3, LENGTH, alias.remoteView().key());
            near.fill(0, LENGTH, 2);
            near.queuePair.write(2, near.region, 0, LENGTH, guess, 0, SIGNALED);
            assertThat(near.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
            assertThat(memory.segment().asSlice(3).toArray(JAVA_BYTE)).isEqualTo(data);
            assertThatThrownBy(() ->
                            MemoryAlias.unsafeOf(far.domain, memory.segment().asReadOnly(), Access.REMOTE_WRITE))
                    .hasMessageContaining("read-only");
        }
    }

    @Test
    @Tag(Rdma.STAND_IN_CUDA)
    void sliceOfAGpusMemoryGetsTheBytesAndKeepsItOpen() throws Exception {
        try (GpuMemory memory = Gpu.at(0).allocate(3 * LENGTH);
                GpuMemory slice = memory.slice(LENGTH, LENGTH);
                MemoryAlias alias =
                        MemoryAlias.of(far.domain, slice, GpuRegistration.PEER_MEMORY, Access.REMOTE_WRITE)) {
            byte[] data = near.fill(0, LENGTH, 1);
            near.queuePair.write(1, near.region, 0, LENGTH, alias.remoteView(), 0, SIGNALED);
            near.take(1);

            assertThat(GpuChecks.contents(memory, LENGTH, LENGTH)).isEqualTo(data);
            assertThatThrownBy(memory::close).hasMessageContaining("still registered");
            assertThatThrownBy(slice::close).hasMessageContaining("still registered");
        }
    }
}
