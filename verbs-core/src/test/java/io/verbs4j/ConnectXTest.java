package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_comp_channel;
import io.verbs4j.internal.ibverbs.ibv_cq;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.runtime.SystemFiles;
import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.RigHostFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** What ConnectX has, and what it does when it is reset. */
@Mlx5Rig.Required
class ConnectXTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Test
    void resetEndsEveryWaitAndEverythingCloses() throws Exception {
        resetAndClose();
        Footprint before = Footprint.now();
        long sockets = Footprint.openSockets();
        for (int round = 0; round < 20; round++) {
            resetAndClose();
        }
        assertThat(Footprint.openDescriptors()).isEqualTo(before.descriptors());
        assertThat(Footprint.openSockets()).isEqualTo(sockets);
        // Each round's queues take 8 MiB.
        assertThat(Footprint.now().mallocBytes() - before.mallocBytes()).isLessThan(30 << 20);
        assertThat(ResourcesMXBean.get().getRegisteredBytes()).isZero();
    }

    @Test
    void everythingClosesEvenIfLibibverbsKeepsItsObjects() {
        Program.runJava(
                        Map.of("RDMAV_ALLOW_DISASSOC_DESTROY", "0"),
                        ConnectXTest.class,
                        "--enable-native-access=ALL-UNNAMED")
                .requireSuccess();
    }

    public static void main(String[] arguments) throws Exception {
        resetAndClose();
    }

    private static void resetAndClose() throws Exception {
        Path descriptor;
        try (Side side = Side.connectedToItself();
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            CompletionChannel channel = side.device.createCompletionChannel();
            descriptor =
                    Path.of("/proc/self/fd/" + RawMemory.getInt(channel.unsafeHandle() + ibv_comp_channel.fd$offset()));
            CompletionQueue sleeping = channel.createCompletionQueue(8);
            UdQueuePair datagrams = side.domain.createUdQueuePair(
                    side.options().completions(sleeping).sharedReceives(side.domain.createSharedReceiveQueue(4, 1)));
            datagrams.createAddressHandle(datagrams.localAddress());
            side.domain.createWindow();
            for (int count = 0; count < 4; count++) {
                side.domain.createRcQueuePair(side.options().sendDepth(4096));
            }
            List<Future<?>> waits = List.of(
                    threads.submit(() -> side.queue.await(side.queue.newBuffer(1), PATIENCE)),
                    threads.submit(() -> sleeping.await(sleeping.newBuffer(1), PATIENCE)),
                    threads.submit(() -> channel.await(PATIENCE)));
            assertThat(side.device.hasFailed()).isFalse();

            Mlx5Rig.reset(side.device.name());

            assertThat(waits)
                    .allSatisfy(wait -> assertThatThrownBy(wait::get).hasMessageContaining("was reset or removed"));
            assertThat(side.device.hasFailed()).isTrue();
            assertThat(side.device.awaitEvent(PATIENCE).orElseThrow().type()).isEqualTo(DeviceEvent.Type.DEVICE_FAILED);
            assertThatThrownBy(() -> side.domain.allocate(1)).hasMessageContaining("open it again");
            assertThat(side.queuePair.flushAndClose(PATIENCE)).isFalse();
        }
        assertThat(Files.isSymbolicLink(descriptor)).isFalse();
    }

    @Test
    void eceLeavesWhatBothDevicesHave() throws Exception {
        try (Side near = new Side(Device.open(Rdma.device()), options -> options);
                Side far = new Side(Device.open(Rdma.peerDevice()), options -> options)) {
            assertThat(near.queuePair.ece()).contains(new Ece(0x15b3, 0x30000003));
            far.queuePair.acceptEce(near.queuePair.ece().orElseThrow());
            far.queuePair.connect(near.queuePair.localAddress());
            near.queuePair.acceptEce(far.queuePair.ece().orElseThrow());
            near.queuePair.connect(far.queuePair.localAddress());
            assertThat(near.queuePair.ece()).isEqualTo(far.queuePair.ece()).contains(new Ece(0x15b3, 0x30000001));
        }
    }

    @Test
    void partitionIsFoundByValueAndTheDelayIsSet() {
        try (Side side = Side.create()) {
            assertThat(side.device.port(1).partitionKeys()).startsWith(0xffff, 5, 0x8005, 6, 0);
            assertThat(side.options().partitionKey(0x8006).partitionKeyIndex()).isEqualTo(3);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.options().partitionKey(7))
                    .withMessageContaining("[0xffff, 0x5, 0x8005, 0x6]");

            RcQueuePair queuePair =
                    side.domain.createRcQueuePair(side.options().partitionKey(5).receiverRetryDelay(3));
            queuePair.connect(queuePair.localAddress());
            assertThat(queuePair.query().partitionKeyIndex()).isEqualTo(2);
            assertThat(queuePair.query().receiverRetryDelay()).isEqualTo(3);
        }
    }

    @Test
    void prefetchBringsInOnlyItsRange() {
        try (Side side = Side.create()) {
            assertThat(side.device.attributes().supportsOnDemandPaging()).isTrue();
            assertThat(side.device.attributes().maxRegionLength()).isEqualTo(Long.MAX_VALUE);
            assertThat(side.device.attributes().maxQueuePairs()).isEqualTo(1 << 17);
            MemoryRegion region = side.domain.allocate(1L << 32, Access.ON_DEMAND);
            long before = residentKib();
            region.prefetch(3L << 30, 64 << 20, true);
            assertThat(residentKib() - before).isBetween(60L << 10, 200L << 10);
            side.region.prefetch(0, 4096, true);
        }
    }

    private static long residentKib() {
        return Long.parseLong(SystemFiles.text(Path.of("/proc/self/statm")).split(" ", 3)[1]) * 4;
    }

    @Test
    void bondHasTheSpeedOfItsWorkingMembers() {
        assertThat(Program.runJava(
                                RigHostFile.with(
                                        "mlx5_bond_0 link=roce speed=50 netdev=rig0 address=198.18.0.1 bond=200,200,0"),
                                PrintsSpeeds.class,
                                "--enable-native-access=ALL-UNNAMED")
                        .requireSuccess()
                        .out())
                .isEqualTo("200.0 400.0");
    }

    static final class PrintsSpeeds {
        public static void main(String[] arguments) {
            try (Device device = Device.openFirst()) {
                System.out.print(device.port(1).attributes().gigabitsPerSecond() + " "
                        + device.port(1).totalGigabitsPerSecond());
            }
        }

        private PrintsSpeeds() {}
    }

    @Test
    void nativeHandlesReachAVerbDirectly() {
        try (Side side = Side.connectedToItself();
                Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, ibverbs_h.IBV_QPS_ERR());
            NativeFunction.MODIFY_QP.call(
                    side.queuePair.unsafeHandle(), attributes.address(), ibverbs_h.IBV_QP_STATE());
            assertThat(side.queuePair.state()).isEqualTo(QpState.ERROR);
            assertThat(RawMemory.getInt(side.region.unsafeHandle() + ibv_mr.lkey$offset()))
                    .isEqualTo(side.region.unsafeLocalKey());
            assertThat(RawMemory.getLong(side.region.unsafeHandle() + ibv_mr.pd$offset()))
                    .isEqualTo(side.domain.unsafeHandle());
            assertThat(RawMemory.getLong(side.queue.unsafeHandle() + ibv_cq.context$offset()))
                    .isEqualTo(side.device.unsafeHandle());
            side.close();
            assertThatIllegalStateException().isThrownBy(side.queuePair::unsafeHandle);
        }
    }
}
