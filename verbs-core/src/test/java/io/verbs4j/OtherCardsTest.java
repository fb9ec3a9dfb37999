package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.RigHostFile;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The library on the rig's models of other vendors' cards, and of ConnectX cards that refuse some memory. */
@Mlx5Rig.Required
class OtherCardsTest {
    private static final String HOST = "bnxt_re0 card=broadcom;ionic_0 card=pensando;irdma0 card=intel;"
            + "relaxed relaxed=required;small max_region=2097152;distant gpudirect=0";

    @Test
    void eachMovesBytesAndSaysWhatItLacks() {
        Program.runJava(RigHostFile.with(HOST), OtherCardsTest.class, "--enable-native-access=ALL-UNNAMED")
                .requireSuccess();
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (String name : List.of("bnxt_re0", "ionic_0", "irdma0", "relaxed", "small", "distant")) {
            try (Side side =
                    new Side(Device.open(name), options -> options.operations(Operation.SEND, Operation.WRITE))) {
                moveBytes(side);
                checkWhatItLacks(side);
            }
        }
    }

    private static void moveBytes(Side side) throws InterruptedException {
        side.queuePair.connect(side.queuePair.localAddress());
        byte[] data = side.fill(0, 5000, 1);
        side.queuePair.receive(1, side.region, 10_000, 64);
        side.queuePair.write(2, side.region, 64, 4936, side.region.remoteView(), 10_064, SendFlags.NONE);
        side.queuePair.send(3, side.region, 0, 64, SendFlags.INLINE);
        side.take(1);
        assertThat(side.bytes(10_000, 5000)).isEqualTo(data);
    }

    private static void checkWhatItLacks(Side side) {
        ProtectionDomain domain = side.domain;
        switch (side.device.name()) {
            case "bnxt_re0" -> lacks(domain::createWindow, "its provider cannot create one");
            case "ionic_0" -> {
                lacks(() -> domain.createSharedReceiveQueue(4, 1), "shared receive queues");
                lacks(() -> side.queue.resize(1000), "ibv_resize_cq");
                assertThat(side.device.port(1).attributes().maxMessageSize()).isEqualTo(1L << 31);
            }
            case "irdma0" -> {
                lacks(domain::createWindow, "type 2 memory windows");
                assertThat(side.queuePair.ece()).isEmpty();
                assertThatThrownBy(() -> domain.createRcQueuePair(side.options().maxInline(102)))
                        .hasMessageContaining("102 inline bytes: ask for less");
            }
            case "small" ->
                assertThatThrownBy(() -> domain.allocate(2097153)).hasMessageContaining("at most 2097152 bytes");
            case "distant" -> {
                try (GpuMemory memory = Gpu.at(0).allocate(4096)) {
                    assertThatExceptionOfType(GpuException.class).isThrownBy(() -> domain.register(memory));
                }
            }
            default -> {
                try (GpuMemory memory = Gpu.at(0).allocate(4096);
                        MemoryRegion region = domain.register(memory)) {
                    assertThat(region.gpuRegistration()).contains(GpuRegistration.PEER_MEMORY);
                }
            }
        }
    }

    private static void lacks(Runnable verb, String message) {
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(verb::run)
                .withMessageContaining(message);
    }
}
