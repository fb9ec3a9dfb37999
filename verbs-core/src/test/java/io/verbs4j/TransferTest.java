package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Rdma;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Moves real bytes, through plain downcalls and through the critical ones that real NICs get. */
@Rdma.Required
@ParameterizedClass
@ValueSource(strings = {"auto", "always"})
class TransferTest {
    @Parameter
    String criticalCalls;

    private Side near;
    private Side far;
    private RemoteRegion remote;

    @BeforeEach
    void connect() {
        System.setProperty("verbs4j.criticalCalls", criticalCalls);
        near = new Side(Device.open(Rdma.device()), options -> options);
        far = new Side(Device.open(Rdma.peerDevice()), options -> options);
        assertThat(near.device.criticalCalls)
                .isEqualTo(criticalCalls.equals("always")
                        || near.device.attributes().kernelBypass());

        near.queuePair.connect(QpAddress.fromBytes(far.queuePair.localAddress().toBytes()));
        far.queuePair.moveToInit();
        far.queuePair.moveToReadyToReceive(near.queuePair.localAddress());
        far.queuePair.moveToReadyToSend();
        remote = RemoteRegion.fromBytes(far.region.remoteView().toBytes());
    }

    @AfterEach
    void close() {
        System.clearProperty("verbs4j.criticalCalls");
        near.close();
        far.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 4096, 4097, 300_000})
    void writeChangesExactlyItsRange(int length) throws Exception {
        byte[] data = fill(near.region, 3, length);
        near.batch.write(-7, near.region, 3, length, remote, 11).signaled();

        Completions done = near.postAndAwait();

        assertThat(done.status()).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(done.id()).isEqualTo(-7);
        assertThat(done.queuePairNumber())
                .isEqualTo(near.queuePair.localAddress().number());
        assertHoldsOnly(far.region, 11, data);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 32, 4097, 300_000})
    void readChangesExactlyItsRange(int length) throws Exception {
        byte[] data = fill(far.region, 5, length);
        near.batch.read(1, near.region, 9, length, remote, 5).signaled();

        near.postAndAwait().requireSuccess();

        assertHoldsOnly(near.region, 9, data);
    }

    @Test
    void inlineWriteTakesItsBytesDuringThePost() throws Exception {
        byte[] data = fill(near.region, 0, 64);
        near.batch.write(1, near.region, 0, 64, remote, 100).inline().signaled();
        near.batch.post();
        near.region.close();

        near.postAndAwait().requireSuccess();

        assertHoldsOnly(far.region, 100, data);
    }

    @Test
    void singleRequestsWriteInlineOrNotAndReadBack() throws Exception {
        byte[] data = fill(near.region, 0, 9064);

        assertThat(near.queuePair.write(1, near.region, 0, 9000, remote, 7, SendFlags.NONE))
                .isTrue();
        assertThat(near.queuePair.write(2, near.region, 9000, 64, remote, 9007, SendFlags.INLINE))
                .isTrue();
        assertThat(near.queuePair.read(3, near.region, 20_000, 9064, remote, 7, SendFlags.SIGNALED))
                .isTrue();
        near.postAndAwait().requireSuccess();

        assertThat(near.done.id()).isEqualTo(3);
        assertHoldsOnly(far.region, 7, data);
        assertThat(near.region.segment().asSlice(20_000, 9064).toArray(JAVA_BYTE))
                .isEqualTo(data);
    }

    @Test
    void listSignalsOnlyWhatAskedAndCanBePostedAgain() throws Exception {
        for (int part = 0; part < 7; part++) {
            near.batch.write(part, near.region, part * 1000L, 1000, remote, part * 1000L);
        }
        near.batch.read(7, near.region, 10_000, 7000, remote, 0).signaled();
        for (int pass = 0; pass < 20; pass++) {
            byte[] data = fill(near.region, 0, 7000 - pass);
            near.batch.rewind();

            assertThat(near.postAndAwait().id()).isEqualTo(7);
            near.done.requireSuccess();

            assertThat(near.done.next()).isFalse();
            assertThat(near.region.segment().asSlice(10_000, data.length).toArray(JAVA_BYTE))
                    .isEqualTo(data);
        }
    }

    @Test
    void listMixesInlineEmptyAndGatheredRequests() throws Exception {
        byte[] data = fill(near.region, 0, 300);

        near.batch.write(1, near.region, 0, 100, remote, 0).and(near.region, 100, 100);
        near.batch
                .write(2, near.region, 999, 0, remote, 200)
                .and(near.region, 200, 30)
                .inline()
                .and(near.region, 230, 20);
        near.batch.write(3, near.region, 250, 50, remote, 250).signaled();
        near.postAndAwait().requireSuccess();

        assertHoldsOnly(far.region, 0, data);
    }

    @Test
    void relaxedOrderingRegisters() throws Exception {
        MemoryRegion relaxed = far.domain.allocate(4096, Access.REMOTE_WRITE, Access.RELAXED_ORDERING);
        byte[] data = fill(near.region, 0, 4096);
        near.batch.write(1, near.region, 0, 4096, relaxed.remoteView(), 0).signaled();

        near.postAndAwait().requireSuccess();

        assertHoldsOnly(relaxed, 0, data);
    }

    @Test
    void accessThatWasNotGrantedFailsAndChangesNothing() throws Exception {
        MemoryRegion readOnly = far.domain.allocate(4096, Access.REMOTE_READ);
        fill(near.region, 0, 64);
        near.batch.write(1, near.region, 0, 64, readOnly.remoteView(), 0);

        assertThatThrownBy(near.postAndAwait()::requireSuccess)
                .isInstanceOf(FailedCompletionException.class)
                .hasMessageContaining("REMOTE_ACCESS_ERROR");
        assertHoldsOnly(readOnly, 0, new byte[0]);
    }

    @Test
    void writeToAClosedQueuePairFails() throws Exception {
        far.queuePair.close();
        near.batch.write(1, near.region, 0, 64, remote, 0).signaled();

        assertThat(near.postAndAwait().status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED);
    }

    @Test
    @Tag(Rdma.ROCE)
    void portDescribesItself() throws Exception {
        Port port = near.device.port(1);
        GidEntry preferred = port.preferredGid().orElseThrow();

        assertThat(port.attributes().state()).isEqualTo(PortState.ACTIVE);
        assertThat(port.attributes().linkLayer()).isEqualTo(LinkLayer.ETHERNET);
        assertThat(port.attributes().activeMtu().bytes()).isGreaterThanOrEqualTo(1024);
        assertThat(preferred.gid()).isEqualTo(Gid.of(InetAddress.ofLiteral(Rdma.address())));
        assertThat(preferred.type()).isEqualTo(GidType.ROCE_V2);
        assertThat(port.gids())
                .hasSizeGreaterThan(1)
                .allMatch(entry -> entry.netdev().isPresent());
    }

    private static byte[] fill(MemoryRegion region, long offset, int length) {
        byte[] data = new byte[length];
        new Random(length).nextBytes(data);
        region.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(data));
        return data;
    }

    private static void assertHoldsOnly(MemoryRegion region, int offset, byte[] data) {
        byte[] expected = new byte[(int) region.length()];
        System.arraycopy(data, 0, expected, offset, data.length);
        assertThat(region.segment().mismatch(MemorySegment.ofArray(expected)))
                .as("first wrong byte")
                .isEqualTo(-1);
    }
}
