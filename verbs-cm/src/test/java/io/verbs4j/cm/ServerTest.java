package io.verbs4j.cm;

import static io.verbs4j.cm.Ends.PATIENCE;
import static io.verbs4j.cm.Ends.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionStatus;
import io.verbs4j.Completions;
import io.verbs4j.Ece;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.MemoryRegion;
import io.verbs4j.Mtu;
import io.verbs4j.Port;
import io.verbs4j.QpAttributes;
import io.verbs4j.RemoteRegion;
import io.verbs4j.ResourcesMXBean;
import io.verbs4j.SendFlags;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a server that stays up needs of its connections. */
@Rdma.Required
@Tag(Rdma.CM)
class ServerTest {
    private final ConnectionManager manager = ConnectionManager.open();
    private final Listener listener = manager.listen(new InetSocketAddress(Rdma.peerAddress(), 0));
    private final CmOptions fromOtherDevice = CmOptions.defaults().source(InetAddress.ofLiteral(Rdma.address()));

    @AfterEach
    void close() {
        manager.close();
    }

    private Ends connect(Consumer<Connection> shapeClient) throws Exception {
        Future<IncomingConnection> accepted = inBackground(() -> {
            IncomingConnection request = listener.next();
            request.accept(PATIENCE);
            return request;
        });
        OutgoingConnection client = manager.resolve(listener.address(), fromOtherDevice, PATIENCE);
        try {
            shapeClient.accept(client);
            client.connect(new byte[0], PATIENCE);
        } catch (RuntimeException failure) {
            client.close();
            throw failure;
        }
        return new Ends(client, accepted.get());
    }

    private static Future<Disconnection> endOf(Connection connection) {
        CompletableFuture<Disconnection> end = new CompletableFuture<>();
        connection.onDisconnect(end::complete);
        return end;
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void firstConnectSucceedsWithoutANeighbourEntry() throws Exception {
        Listener other = manager.listen(new InetSocketAddress(Rdma.address(), 0));
        for (int round = 0; round < 3; round++) {
            SoftRoce.inGuest("ip neigh flush all");
            try (OutgoingConnection cold = manager.resolve(
                    other.address(),
                    CmOptions.defaults().source(InetAddress.ofLiteral(Rdma.peerAddress())),
                    Duration.ofSeconds(3))) {
                assertThat(cold.port().device().name()).isEqualTo(Rdma.peerDevice());
            }
            SoftRoce.inGuest("ip neigh flush all");
            connect(_ -> {}).exchangeBytes(100, round);
        }
    }

    @Test
    void failedReadEndsBothSidesAndGivesTheCause() throws Exception {
        Ends ends = connect(_ -> {});
        Future<Disconnection> atClient = endOf(ends.client());
        Future<Disconnection> atServer = endOf(ends.server());
        ends.server().queuePair().receive(5, ends.server().domain().allocate(8), 0, 8);
        assertThat(ends.client().disconnection()).isEmpty();

        ends.client()
                .queuePair()
                .read(1, ends.client().domain().allocate(8), 0, 8, new RemoteRegion(4096, 8, 1), 0, SendFlags.SIGNALED);
        assertThat(Ends.next(ends.client()).status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);

        assertThat(ends.client().isConnected()).isFalse();
        assertThat(atClient.get().reason()).isEqualTo(Disconnection.Reason.QUEUE_PAIR_FAILED);
        assertThat(atClient.get().cause().orElseThrow())
                .isInstanceOf(FailedCompletionException.class)
                .hasMessageContaining("REMOTE_ACCESS_ERROR");
        assertThat(atServer.get().reason()).isIn(Disconnection.Reason.QUEUE_PAIR_FAILED, Disconnection.Reason.PEER);
        assertThat(ends.server().isConnected()).isFalse();
        assertThat(Ends.next(ends.server()).id()).isEqualTo(5);
        assertThat(endOf(ends.client()).get())
                .isEqualTo(ends.client().disconnection().orElseThrow());
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void targetOfABadWriteEndsTheConnectionThoughNobodyPolls() throws Exception {
        Ends ends = connect(_ -> {});
        ends.client()
                .queuePair()
                .write(1, ends.client().domain().allocate(8), 0, 8, new RemoteRegion(4096, 8, 1), 0, SendFlags.NONE);
        assertThat(endOf(ends.server()).get().cause().orElseThrow()).hasMessageContaining("PEER_ACCESS_DENIED");
        assertThat(endOf(ends.client()).get().cause().orElseThrow()).hasMessageContaining("REMOTE_ACCESS_ERROR");
    }

    @Test
    void closeOnASharedQueueKeepsEveryCompletionAndTellsThePeer() throws Exception {
        Port port = manager.portOf(InetAddress.ofLiteral(Rdma.address()));
        CompletionQueue mine = port.device().createCompletionQueue(512);
        Ends ends = connect(client -> client.createQueuePair(options -> options.completions(mine)));
        assertThat(ends.client().port().device()).isSameAs(port.device());
        assertThat(ends.client().completions()).isSameAs(mine);
        MemoryRegion buffers = ends.client().domain().allocate(64);
        for (int id = 0; id < 4; id++) {
            ends.client().queuePair().receive(id, buffers, 16L * id, 16);
        }
        ends.server().queuePair().send(9, ends.server().domain().allocate(8), 0, 8, SendFlags.SIGNALED);
        Ends.next(ends.server()).requireSuccess();

        assertThat(ends.client().flushAndClose(PATIENCE)).isTrue();

        Completions done = mine.newBuffer(16);
        assertThat(mine.poll(done)).isEqualTo(4);
        for (int id = 0; done.next(); id++) {
            assertThat(done.id()).isEqualTo(id);
            assertThat(done.status()).isEqualTo(id == 0 ? CompletionStatus.SUCCESS : CompletionStatus.FLUSHED);
        }
        assertThat(endOf(ends.client()).get())
                .isEqualTo(new Disconnection(Disconnection.Reason.LOCAL, Optional.empty()));
        assertThat(endOf(ends.server()).get())
                .isEqualTo(new Disconnection(Disconnection.Reason.PEER, Optional.empty()));
    }

    @Test
    void pathOptionsAreHonouredOrRefused() throws Exception {
        Ends ends = connect(client -> client.createQueuePair(options ->
                options.trafficClass(104).serviceLevel(3).ackTimeout(12).mtu(Mtu.MTU_4096)));
        ends.exchangeBytes(10_000, 1);
        QpAttributes set = ends.client().queuePair().query();
        assertThat(set.trafficClass()).isEqualTo(104);
        assertThat(set.ackTimeout()).isEqualTo(12);
        if (set.gidIndex().isEmpty()) {
            assertThat(set.serviceLevel()).isEqualTo(3);
        }
        assertThat(ends.server().queuePair().query().ackTimeout()).isGreaterThan(14);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> connect(client -> client.createQueuePair(options -> options.mtu(Mtu.MTU_256))))
                .withMessageContaining("Lower the MTU of the network interface");
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void eceIsNegotiated() throws Exception {
        Ends ends = connect(_ -> {});
        assertThat(ends.client().queuePair().ece())
                .isEqualTo(ends.server().queuePair().ece())
                .contains(new Ece(0x15b3, 0x30000001));
    }

    @Test
    void addressOfNoDeviceHasNoPort() {
        for (String address : List.of("0.0.0.0", "127.0.0.1", "192.0.2.1")) {
            assertThatExceptionOfType(ConnectionException.NoAddress.class)
                    .isThrownBy(() -> manager.portOf(InetAddress.ofLiteral(address)))
                    .withMessageContaining(address);
        }
    }

    @Test
    @Tag(Rdma.ROCE)
    void loopbackOnRoceIsExplained() {
        assertThatExceptionOfType(ConnectionException.NoAddress.class)
                .isThrownBy(
                        () -> manager.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471), PATIENCE))
                .withMessageContaining("RoCE cannot connect to localhost")
                .withMessageContaining("such as");
    }

    @Test
    void deviceThatItsUserClosedIsOpenedAgain() throws Exception {
        Ends first = connect(_ -> {});
        first.client().port().device().close();
        assertThat(first.server().awaitDisconnect(PATIENCE)).isTrue();
        first.close();
        connect(_ -> {}).exchangeBytes(100, 1);
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void managerReconnectsAfterAReset() throws Exception {
        for (int round = 0; round < 3; round++) {
            try (Ends ends = connect(_ -> {})) {
                ends.exchangeBytes(1000, round);
                Mlx5Rig.reset(Rdma.device());
                assertThat(endOf(ends.client()).get().reason()).isEqualTo(Disconnection.Reason.DEVICE_FAILED);
                while (!ends.client().port().device().hasFailed()) {
                    Thread.sleep(1);
                }
            }
        }
        connect(_ -> {}).exchangeBytes(1000, 9);
        assertThat(ResourcesMXBean.get().getDevices()).isEqualTo(2);
    }
}
