package io.verbs4j.cm;

import static io.verbs4j.cm.Ends.PATIENCE;
import static io.verbs4j.cm.Ends.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.CompletionStatus;
import io.verbs4j.Device;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.SendFlags;
import io.verbs4j.SharedReceiveQueue;
import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.PacketLoss;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import io.verbs4j.testing.TwoDevices;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernel's rdma_cm. */
@Rdma.Required
@Tag(Rdma.CM)
class ConnectionTest {
    private static final long MALLOC_BOUND = 400_000;

    private final ConnectionManager manager = ConnectionManager.open();
    private final Listener listener = manager.listen(new InetSocketAddress(Rdma.peerAddress(), 0));

    @AfterEach
    void close() {
        manager.close();
    }

    private OutgoingConnection resolve(CmOptions options) throws Exception {
        return manager.resolve(listener.address(), options.source(InetAddress.getByName(Rdma.address())), PATIENCE);
    }

    /** From one device to the other. */
    private Ends connectAcross(CmOptions options) throws Exception {
        OutgoingConnection client = resolve(options);
        Future<?> connecting = inBackground(() -> {
            client.connect("may I?".getBytes(UTF_8), PATIENCE);
            return null;
        });
        IncomingConnection server = listener.next();
        server.accept("you may".getBytes(UTF_8), PATIENCE);
        connecting.get();
        return new Ends(client, server);
    }

    @Test
    void carriesPrivateDataAndBytes() throws Exception {
        Ends ends = connectAcross(CmOptions.defaults().typeOfService(104));

        assertThat(new String(ends.server().privateData(), UTF_8)).matches("may I\\?\0*");
        assertThat(new String(ends.client().privateData(), UTF_8)).matches("you may\0*");
        assertThat(ends.server().peerAddress()).isEqualTo(ends.client().localAddress());
        assertThat(ends.client().port().device().name()).isEqualTo(Rdma.device());
        assertThat(ends.server().port().device().name()).isEqualTo(Rdma.peerDevice());
        ends.exchangeBytes(50_000, 1);
    }

    @Test
    @Tag(Rdma.ROCE)
    void typeOfServiceBecomesTheTrafficClass() throws Exception {
        Ends ends = connectAcross(CmOptions.defaults().typeOfService(104));
        assertThat(ends.client().queuePair().query().trafficClass()).isEqualTo(104);
    }

    /** Devices grant deeper queues than were asked for, and a flush completes every request. */
    @ParameterizedTest
    @CsvSource({"600, 300", "100, 100"})
    void ownCompletionQueueHoldsEveryRequestThatCanBePosted(int sendDepth, int receiveDepth) throws Exception {
        OutgoingConnection client = resolve(CmOptions.defaults());
        RcQueuePair queuePair =
                client.createQueuePair(options -> options.sendDepth(sendDepth).receiveDepth(receiveDepth));
        accept(client);
        MemoryRegion memory = client.domain().allocate(8);
        int receives = 0;
        while (queuePair.receive(receives, memory, 0, 8)) {
            receives++;
        }
        // The server posts no receive, so none of these finishes.
        int sends = 0;
        while (queuePair.send(sends, memory, 0, 8, SendFlags.SIGNALED)) {
            sends++;
        }
        assertThat(client.disconnect(PATIENCE)).isTrue();

        assertThat(sends).isGreaterThanOrEqualTo(sendDepth);
        assertThat(receives).isGreaterThanOrEqualTo(receiveDepth);
        for (int count = 0; count < sends + receives; count++) {
            assertThat(Ends.next(client).status()).isEqualTo(CompletionStatus.FLUSHED);
        }
        assertThat(client.completions().poll(client.completions().newBuffer(1))).isZero();
    }

    private void accept(OutgoingConnection client) throws Exception {
        Future<?> connecting = inBackground(() -> {
            client.connect(new byte[0], PATIENCE);
            return null;
        });
        listener.next().accept(PATIENCE);
        connecting.get();
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void connectsOverIpv6() throws Exception {
        try (Ends ends = Ends.connect(manager, manager.listen(new InetSocketAddress("fd00:18::1", 0)))) {
            assertThat(ends.server().peerAddress().getAddress()).isEqualTo(InetAddress.getByName("fd00:18::1"));
            ends.exchangeBytes(9000, 2);
        }
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void worksUnderPacketLoss() throws Exception {
        try (PacketLoss loss = new PacketLoss()) {
            for (int round = 0; round < 10; round++) {
                try (Ends ends = connectAcross(CmOptions.defaults())) {
                    ends.exchangeBytes(200_000, round);
                }
            }
            assertThat(loss.dropped()).isPositive();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void peersLeavingFlushesReceives(boolean politely) throws Exception {
        Ends ends = Ends.connect(manager, listener);
        ends.server().queuePair().receive(9, ends.server().domain().allocate(8), 0, 8);
        assertThat(ends.server().awaitDisconnect(Duration.ZERO)).isFalse();

        if (politely) {
            assertThat(ends.client().disconnect(PATIENCE)).isTrue();
        } else {
            ends.client().close();
        }
        assertThat(Ends.next(ends.server()).status()).isEqualTo(CompletionStatus.FLUSHED);
        assertThat(ends.server().isConnected()).isFalse();
    }

    @Test
    void rejectionCarriesItsData() throws Exception {
        Future<Connection> connecting = inBackground(() -> manager.connect(listener.address(), PATIENCE));
        listener.next().reject("full".getBytes(UTF_8));

        assertThatThrownBy(connecting::get)
                .cause()
                .isInstanceOfSatisfying(ConnectionException.Rejected.class, rejected -> {
                    assertThat(new String(rejected.privateData(), UTF_8)).startsWith("full\0");
                    assertThat(rejected.nothingListens()).isFalse();
                });
    }

    @Test
    void failuresNameTheirCause() {
        assertThatThrownBy(() -> manager.listen(listener.address())).hasMessageContaining("already");
        assertThatThrownBy(() -> manager.connect(listener.address(), Duration.ofMillis(500)))
                .isInstanceOf(ConnectionException.TimedOut.class);
        listener.close();
        assertThatThrownBy(() -> manager.connect(listener.address(), PATIENCE))
                .isInstanceOf(ConnectionException.Rejected.class)
                .hasMessageContaining("Nothing listens");
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true"})
    void takenPortIsNamedIfEitherAddressIsAWildcard(boolean firstIsWildcard, boolean secondIsWildcard) {
        int port = manager.listen(new InetSocketAddress(firstIsWildcard ? "0.0.0.0" : Rdma.address(), 0))
                .address()
                .getPort();

        assertThatThrownBy(() ->
                        manager.listen(new InetSocketAddress(secondIsWildcard ? "0.0.0.0" : Rdma.address(), port)))
                .hasMessageContaining("already: stop it, or choose another port");
    }

    @Test
    void listeningAtAnotherHostsAddressIsNotBlamedOnThePort() {
        assertThatThrownBy(() -> manager.listen(
                        new InetSocketAddress("192.0.2.1", listener.address().getPort())))
                .hasMessageContaining("give the address of an RDMA interface");
    }

    /** Returns once rdma_cm's earlier messages have arrived, since a whole handshake has followed them. */
    private void awaitEarlierMessages() throws Exception {
        try (Listener other = manager.listen(new InetSocketAddress(Rdma.peerAddress(), 0))) {
            Ends.connect(manager, other).close();
        }
    }

    /** Sends a request, and leaves it unanswered. */
    private OutgoingConnection request(Listener at) throws Exception {
        OutgoingConnection client = manager.resolve(at.address(), CmOptions.defaults(), PATIENCE);
        assertThatThrownBy(() -> client.connect(new byte[0], Duration.ofMillis(100)))
                .isInstanceOf(ConnectionException.TimedOut.class);
        awaitEarlierMessages();
        return client;
    }

    @Test
    void requestWhoseClientLeftIsNotReturned() throws Exception {
        request(listener).close();
        awaitEarlierMessages();

        assertThat(listener.next(Duration.ZERO)).isEmpty();
    }

    @Test
    void requestWhoseClientLeftDoesNotFillTheBacklog() throws Exception {
        Listener narrow = manager.listen(
                new InetSocketAddress(Rdma.peerAddress(), 0),
                CmOptions.defaults().backlog(1));
        request(narrow).close();
        awaitEarlierMessages();
        OutgoingConnection patient = request(narrow);

        assertThat(narrow.next().peerAddress()).isEqualTo(patient.localAddress());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void acceptingAClientThatLeftSaysSo(boolean hasQueuePair) throws Exception {
        OutgoingConnection client = request(listener);
        IncomingConnection server = listener.next();
        if (hasQueuePair) {
            server.createQueuePair(options -> options);
        }
        client.close();
        awaitEarlierMessages();

        assertThatThrownBy(() -> server.accept(PATIENCE))
                .isInstanceOf(ConnectionException.Aborted.class)
                .hasMessageContaining("left before its request was accepted");
    }

    @Test
    @TwoDevices
    void addressWithoutARouteIsTyped() {
        assertThatThrownBy(() -> manager.connect(new InetSocketAddress("198.19.255.1", 1), PATIENCE))
                .isInstanceOf(ConnectionException.NoAddress.class);
    }

    @Test
    void usesTheCallersOwnDeviceAndSharedQueue() throws Exception {
        try (Device own = Device.open(Rdma.peerDevice())) {
            ProtectionDomain domain = own.createProtectionDomain();
            SharedReceiveQueue shared = domain.createSharedReceiveQueue(4, 1);
            MemoryRegion inbox = domain.allocate(64);
            shared.receive(5, inbox, 0, 64);
            Future<Connection> connecting = inBackground(() -> manager.connect(listener.address(), PATIENCE));
            IncomingConnection server = listener.next();
            server.createQueuePair(
                    domain,
                    QpOptions.on(own.port(1))
                            .completions(own.createCompletionQueue(8))
                            .sharedReceives(shared)
                            .outstandingReads(2));
            server.accept(PATIENCE);
            Connection client = connecting.get();
            MemoryRegion letter = client.domain().allocate(64);
            letter.segment().setString(0, "shared");
            client.queuePair().send(0, letter, 0, 64, SendFlags.NONE);

            assertThat(Ends.next(server).id()).isEqualTo(5);
            assertThat(client.queuePair().query().outgoingReads()).isEqualTo(2);
            server.close();
            assertThat(inbox.segment().getString(0)).isEqualTo("shared");
        }
    }

    @Test
    void fiftyCyclesLeaveNoDescriptorOrPinnedPage() throws Exception {
        cycle(1);
        Footprint before = Footprint.now();
        cycle(50);
        Footprint after = Footprint.now();
        assertThat(List.of(after.descriptors(), after.pinnedKib()))
                .containsExactly(before.descriptors(), before.pinnedKib());
    }

    /** The JVM's own memory wanders, so the bounds are what a leak of a few hundred bytes a cycle would exceed. */
    @Test
    @Tag("slow")
    @Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void thousandCyclesLeaveMemoryFlat() throws Exception {
        cycle(500);
        Footprint before = settled();
        cycle(1000);
        Footprint after = settled();
        // The JIT compiler's own allocations can exceed the bound now and then, but only a leak does so every time.
        for (int again = 0; again < 2 && after.mallocBytes() - before.mallocBytes() >= MALLOC_BOUND; again++) {
            before = after;
            cycle(1000);
            after = settled();
        }
        System.out.println("Before 1,000 cycles: " + before + "\nAfter: " + after);

        assertThat(List.of(after.descriptors(), after.pinnedKib()))
                .containsExactly(before.descriptors(), before.pinnedKib());
        assertThat(after.mappings() - before.mappings()).isLessThan(20);
        assertThat(after.heapBytes() - before.heapBytes()).isLessThan(200_000);
        assertThat(after.mallocBytes() - before.mallocBytes()).isLessThan(MALLOC_BOUND);
    }

    /** Gives the cleaner time to free request lists, and the JVM to release its compiler's arenas. */
    private static Footprint settled() throws Exception {
        Footprint.now();
        Thread.sleep(6000);
        return Footprint.now();
    }

    private void cycle(int times) throws Exception {
        for (int round = 0; round < times; round++) {
            try (Ends ends = Ends.connect(manager, listener)) {
                ends.exchangeBytes(100, round);
            }
        }
    }
}
