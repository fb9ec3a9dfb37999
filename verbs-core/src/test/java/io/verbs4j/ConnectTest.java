package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.StandIn;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectTest {
    private static final String ROCE = "name=a,link=ethernet,gid=3/v2/127.0.0.1/1";

    @RegisterExtension
    final StandIn standIn = new StandIn();

    @Test
    void addressesByLidAndClampsToBothSidesLimits() {
        try (Side side = Side.create()) {
            side.queuePair.connect(new QpAddress(42, Optional.empty(), 7, 99, Mtu.MTU_1024, 128));

            assertThat(side.queuePair.localAddress().gid()).isEmpty();
            assertThat(standIn.calls("rtr").getFirst().fields())
                    .containsEntry("dlid", "42")
                    .containsEntry("global", "0")
                    .containsEntry("peer", "7")
                    .containsEntry("psn", "99")
                    .containsEntry("mtu", "1024");
            StandIn.Call rts = standIn.calls("rts").getFirst();
            assertThat(rts.number("reads")).isEqualTo(16);
            assertThat(rts.number("psn"))
                    .isEqualTo(side.queuePair.localAddress().firstPsn());
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {ROCE + "|3|::ffff:198.18.0.2", "name=a,grh,gid=0/ib/fe80::1/0|0|fe80::2"})
    void addressesByGidWhereThePortRequiresIt(String device, String index, String peer) {
        standIn.set("DEVICES", device);
        try (Side side = Side.create()) {
            side.queuePair.connect(at(peer));
        }
        assertThat(standIn.calls("rtr").getFirst().fields())
                .containsEntry("global", "1")
                .containsEntry("gid_index", index)
                .containsEntry("dgid", peer);
    }

    @Test
    void namesAddressesThatCannotWorkAndAllowsAnotherTry() {
        standIn.set("DEVICES", ROCE);
        try (Side side = Side.create()) {
            QpAddress lidOnly = new QpAddress(1, Optional.empty(), 7, 0, Mtu.MTU_1024, 1);
            assertThatThrownBy(() -> side.queuePair.connect(lidOnly)).hasMessageContaining("gave no GID");
            assertThatThrownBy(() -> side.queuePair.connect(at("fd00::2"))).hasMessageContaining("IP versions");
            standIn.set("FAIL", "rtr:110");
            assertThatThrownBy(() -> side.queuePair.connect(at("198.18.0.2")))
                    .hasMessageContaining("cannot be reached");
            standIn.set("FAIL", "rtr:19");
            assertThatThrownBy(() -> side.queuePair.connect(at("198.18.0.2"))).hasMessageContaining("macvlan");

            standIn.unset("FAIL");
            side.queuePair.connect(at("198.18.0.2"));
            assertThat(side.queuePair.state()).isEqualTo(QpState.READY_TO_SEND);
        }
    }

    @Test
    void stepsMustComeInOrder() {
        try (Side side = Side.create()) {
            side.writeToSelf(1);
            assertThatIllegalStateException().isThrownBy(side.batch::post).withMessageContaining("call connect");
            assertThatIllegalStateException()
                    .isThrownBy(side.queuePair::moveToReadyToSend)
                    .withMessageContaining("RESET");
            side.queuePair.connect(side.queuePair.localAddress());
            assertThatIllegalStateException().isThrownBy(side.queuePair::moveToInit);
            assertThat(side.batch.post()).isOne();
        }
    }

    @Test
    void resourcesMustComeFromOneOpenDevice() {
        try (Side side = Side.create();
                Side other = Side.create()) {
            assertThatIllegalArgumentException().isThrownBy(() -> side.domain.createRcQueuePair(other.options()));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.domain.createRcQueuePair(QpOptions.on(side.device.port(1))));
            CompletionQueue closed = side.device.createCompletionQueue(1);
            closed.close();
            assertThatIllegalStateException()
                    .isThrownBy(
                            () -> side.domain.createRcQueuePair(side.options().completions(closed)));
        }
    }

    @Test
    void encodingsOfVersionOneStayReadable() {
        byte[] address = HexFormat.of().parseHex("5101000500000000000000000000ffffc61200020000000700000063040010");
        byte[] region = HexFormat.of().parseHex("520100007f00000010000000000200000000fffffffe");

        assertThat(QpAddress.fromBytes(address)).isEqualTo(at("198.18.0.2"));
        assertThat(at("198.18.0.2").toBytes()).isEqualTo(address);
        assertThat(RemoteRegion.fromBytes(region)).isEqualTo(new RemoteRegion(0x7f0000001000L, 1L << 33, -2));
        assertThat(RemoteRegion.fromBytes(region).toBytes()).isEqualTo(region);
        assertThatIllegalArgumentException().isThrownBy(() -> QpAddress.fromBytes(region));
        for (int length = 0; length < address.length; length++) {
            byte[] cut = Arrays.copyOf(address, length);
            assertThatIllegalArgumentException().isThrownBy(() -> QpAddress.fromBytes(cut));
        }
        address[1] = 2;
        assertThatThrownBy(() -> QpAddress.fromBytes(address)).hasMessageContaining("version 2");
    }

    private static QpAddress at(String address) {
        return new QpAddress(5, Optional.of(Gid.of(InetAddress.ofLiteral(address))), 7, 99, Mtu.MTU_1024, 16);
    }
}
