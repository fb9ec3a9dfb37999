package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static io.verbs4j.transport.Peer.assertSame;
import static io.verbs4j.transport.Peer.await;
import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.contents;
import static io.verbs4j.transport.Peer.filled;
import static io.verbs4j.transport.Peer.next;
import static io.verbs4j.transport.Peer.reasonOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Access;
import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.PacketLoss;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SecondRail;
import io.verbs4j.testing.SoftRoce;
import io.verbs4j.transport.TransportException.Reason;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Peers and rails that fail, on real devices. */
@Rdma.Required
class FailuresTest {
    private static final TransportOptions OPTIONS = TransportOptions.defaults().peerTimeout(Duration.ofSeconds(10));

    private static Transport on(String... devices) {
        return Transport.rdma(OPTIONS.devices(List.of(devices)));
    }

    @ParameterizedTest
    @Tag(Mlx5Rig.ONLY)
    @CsvSource({"KILL, was killed", "STOP, is frozen"})
    void serverThatIsKilledOrFrozenIsNoticedOnce(String signal, String cause) throws Exception {
        noticeOnce(signal, true, cause);
    }

    @ParameterizedTest
    @Tag("slow")
    @CsvSource({"KILL, true, was killed", "KILL, false, was killed", "STOP, true, is frozen", "STOP, false, is frozen"})
    void peerThatIsKilledOrFrozenIsNoticedOnce(String signal, boolean peerListens, String cause) throws Exception {
        noticeOnce(signal, peerListens, cause);
    }

    private static void noticeOnce(String signal, boolean peerListens, String cause) throws Exception {
        Peer heard = new Peer();
        try (Transport transport = on(Rdma.device());
                Program peer = peerListens
                        ? EchoProcess.start()
                        : EchoProcess.start(""
                                + transport
                                        .listen(Peer.ANY_PORT, heard)
                                        .address()
                                        .getPort())) {
            if (peerListens) {
                await(() -> peer.outSoFar().endsWith("\n"));
                transport
                        .connect(
                                new InetSocketAddress(
                                        InetAddress.getLoopbackAddress(),
                                        Integer.parseInt(peer.outSoFar().strip())),
                                heard,
                                WAIT)
                        .join();
            }
            Endpoint endpoint = next(heard.connected);
            endpoint.send(bytes(20_000, 1)).join();
            assertSame(next(heard.messages), bytes(20_000, 1));

            peer.signal(signal);
            long start = System.nanoTime();
            assertThat(reasonOf(endpoint.send(new byte[4 << 20]))).isEqualTo(Reason.CONNECTION_LOST);
            assertThat(next(heard.ends)).hasMessageContaining(cause);
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .isLessThan(OPTIONS.peerTimeout().multipliedBy(2));
            assertThatThrownBy(endpoint::close).hasMessageContaining("may not have reached the peer");
        }
        assertThat(heard.ends).isEmpty();
    }

    /** The action comes when both rails have chunks, and messages are on their way. */
    private static void transferAcross(Pair pair, int size, Executable action) throws Throwable {
        try (Buffer remote = filled(pair.serverSide, new byte[size]);
                Buffer source = filled(pair.clientSide, bytes(size, 1));
                Buffer copy = filled(pair.clientSide, new byte[size]);
                Grant grant = pair.grant(remote, Access.REMOTE_READ, Access.REMOTE_WRITE)) {
            CompletableFuture<Void> write = pair.client.write(source, grant.remote());
            List<CompletableFuture<Void>> sends = IntStream.range(0, 200)
                    .mapToObj(number -> pair.client.send(bytes(1000, number)))
                    .toList();
            action.execute();
            write.join();
            pair.client.read(copy, grant.remote()).join();
            pair.client.send(source, 0, 100_000).join();
            sends.forEach(CompletableFuture::join);

            assertSame(contents(copy), bytes(size, 1));
            for (int number = 0; number < 200; number++) {
                assertSame(next(pair.atServer.messages), bytes(1000, number));
            }
            assertSame(next(pair.atServer.messages), Arrays.copyOf(bytes(size, 1), 100_000));
        }
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void transferAndMessagesSurviveACutOfTheRailOfTheMessages() throws Throwable {
        surviveACut(true);
    }

    @Test
    @Tag(SoftRoce.GUEST)
    @Tag("slow")
    void transferAndMessagesSurviveACutOfAnotherRail() throws Throwable {
        surviveACut(false);
    }

    private static void surviveACut(boolean ofMessages) throws Throwable {
        SecondRail.with("rate 8mbit", () -> {
            try (Pair pair = ofMessages
                    ? new Pair(on("rxe2", "rxe0"), on("rxe3", "rxe1"))
                    : new Pair(on("rxe0", "rxe2"), on("rxe1", "rxe3"))) {
                pair.awaitRails(2);
                // At the rail's rate its chunks take seconds, so the cut comes in the middle of them.
                transferAcross(
                        pair,
                        12 << 20,
                        () -> SoftRoce.inGuest(
                                "tc qdisc replace dev veth2 root netem loss 100%; tc qdisc add dev veth3 root netem loss 100%"));

                assertThat(pair.client.rails()).containsExactly("rxe0 port 1");
                assertThat(pair.client.statistics().railsLost()).isOne();
            }
        });
    }

    /** The second rail holds the first write's packets back, as a paused switch does, until the second write has succeeded. */
    @Test
    @Tag(SoftRoce.GUEST)
    void latePacketsOfALostRailDoNotLandOnANewerWrite() throws Throwable {
        Duration delay = Duration.ofSeconds(6);
        int size = 64 << 10;
        SecondRail.with("delay 0s", () -> {
            try (Pair pair = new Pair(on("rxe0", "rxe2"), on("rxe1", "rxe3")).awaitRails(2);
                    Buffer older = filled(pair.clientSide, bytes(size, 1));
                    Buffer newer = filled(pair.clientSide, bytes(size, 2));
                    Buffer target = filled(pair.serverSide, new byte[size]);
                    Grant grant = pair.grant(target, Access.REMOTE_WRITE)) {
                SoftRoce.inGuest("tc qdisc replace dev veth2 root netem delay " + delay.toSeconds() + "s");
                pair.client.write(older, grant.remote()).join();
                pair.client.write(newer, grant.remote()).join();
                Thread.sleep(delay);

                assertSame(contents(target), bytes(size, 2));
                assertThat(pair.client.statistics().railsLost()).isOne();
            }
        });
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void resetOfANicWhileMessagesGetTheirMemoryEndsNoEndpoint() throws Exception {
        for (int run = 0; run < 6; run++) {
            try (Pair pair = new Pair(on(Rdma.device(), Rdma.peerDevice()), on(Rdma.device(), Rdma.peerDevice()));
                    Buffer data = filled(pair.clientSide, bytes(600_000, 1))) {
                BlockingQueue<Buffer> kept = new LinkedBlockingQueue<>();
                pair.atServer.action = (endpoint, message) -> kept.add(message.keep());
                List<Endpoint> senders = Stream.generate(() -> pair.connect(pair.atClient))
                        .limit(16)
                        .toList();
                List<CompletableFuture<Void>> sends = IntStream.range(0, 64)
                        .mapToObj(number -> senders.get(number % 16).send(data, 0, 600_000))
                        .toList();
                sends.get(8).join();
                Files.writeString(Path.of(System.getenv("MLX5RIG_TREE"), "reset-" + Rdma.device()), "" + run);
                sends.forEach(CompletableFuture::join);

                for (int count = 0; count < 64; count++) {
                    assertSame(contents(next(kept)), bytes(600_000, 1));
                }
                await(() -> pair.client.statistics().railsLost() > 0);
                assertThat(List.of(pair.atClient.ends, pair.atServer.ends)).allMatch(BlockingQueue::isEmpty);
            }
        }
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void transferAndMessagesSurviveTheResetOfANic() throws Throwable {
        try (Pair pair = new Pair(on(Rdma.peerDevice(), Rdma.device()), on(Rdma.peerDevice(), Rdma.device()))) {
            Path reset = Path.of(System.getenv("MLX5RIG_TREE"), "reset-" + Rdma.peerDevice());
            transferAcross(pair, 64 << 20, () -> {
                Files.writeString(reset, "");
                await(() -> pair.client.statistics().railsLost() > 0);
            });

            Endpoint later = pair.connect(new Peer());
            await(() -> later.rails().size() == 2);
        }
    }

    /** A fault shows only when the loss hits a certain packet, so one run proves little. */
    @RepeatedTest(14)
    @Tag(SoftRoce.GUEST)
    @Tag("slow")
    void everyByteArrivesUnderLossAgainAndAgain() throws Throwable {
        transferUnderLoss();
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void everyByteArrivesUnderLoss() throws Throwable {
        transferUnderLoss();
    }

    private static void transferUnderLoss() throws Throwable {
        try (Pair pair = new Pair(on(Rdma.device()), on(Rdma.peerDevice()));
                PacketLoss loss = new PacketLoss(5)) {
            transferAcross(pair, 1 << 20, () -> {});

            assertThat(loss.dropped()).isGreaterThan(10);
        }
    }

    @Test
    @Tag("slow")
    @Timeout(900)
    void reconnectingLeavesNothingBehind() throws Exception {
        try (Pair pair = new Pair(on(Rdma.device()), on(Rdma.peerDevice()))) {
            reconnect(pair, 20);
            Footprint before = Footprint.atRest();
            reconnect(pair, 1000);

            Footprint.atRest().assertNoMoreThan(before);
        }
    }

    private static void reconnect(Pair pair, int times) throws InterruptedException {
        for (int count = 0; count < times; count++) {
            try (Endpoint endpoint = pair.connect(pair.atClient)) {
                endpoint.send(bytes(100, count)).join();
            }
            assertSame(next(pair.atServer.messages), bytes(100, count));
            List.of(pair.atClient, pair.atServer).forEach(side -> side.connected.clear());
            assertThat(List.of(
                            next(pair.atClient.ends).reason(),
                            next(pair.atServer.ends).reason()))
                    .containsExactly(Reason.CLOSED, Reason.PEER_CLOSED);
        }
    }

    @Test
    @Tag(Rdma.STAND_IN_GPU)
    void tensorOfAnotherLibraryIsRegisteredAndKeptOpen() throws Exception {
        try (Pair pair = new Pair(on(Rdma.device()), on(Rdma.peerDevice()));
                GpuMemory engine = Gpu.at(0).allocate(200_000);
                GpuMemory tensor = Gpu.at(0).unsafeWrap(engine.deviceAddress() + 512, 100_000);
                Buffer buffer = pair.clientSide.register(tensor);
                Buffer remote = filled(pair.serverSide, bytes(100_000, 1));
                Grant grant = pair.grant(remote, Access.REMOTE_READ)) {
            pair.client.read(buffer, grant.remote()).join();
            byte[] landed = new byte[100_000];
            engine.read(512, MemorySegment.ofArray(landed));

            assertSame(landed, bytes(100_000, 1));
            assertThat(buffer.deviceAddress()).isEqualTo(tensor.deviceAddress());
            assertThatThrownBy(tensor::close).hasMessageContaining("still registered");
            BufferPool pool = pair.clientSide.newPool(Gpu.at(0), 4096, 2);
            try (Buffer first = pool.take(WAIT);
                    Buffer second = pool.take(WAIT)) {
                assertThat(second.deviceAddress() - first.deviceAddress()).isEqualTo(4096);
            }
        }
    }

    @Test
    @Tag(Rdma.STAND_IN_GPU)
    void gpuMemoryIsReadIntoWrittenAndSent() throws Exception {
        try (Pair pair = new Pair(on(Rdma.device()), on(Rdma.peerDevice()));
                Buffer onGpu = pair.clientSide.newPool(Gpu.at(0), 300_000, 1).take(WAIT);
                Buffer remote = filled(pair.serverSide, bytes(300_000, 1));
                Grant grant = pair.grant(remote, Access.REMOTE_READ)) {
            pair.client.read(onGpu, grant.remote()).join();
            pair.client.send(onGpu, 7, 10).join();

            assertSame(contents(onGpu), bytes(300_000, 1));
            assertSame(next(pair.atServer.messages), Arrays.copyOfRange(bytes(300_000, 1), 7, 17));
            try (Buffer source = filled(pair.serverSide, bytes(300_000, 2));
                    Grant writable = pair.client
                            .grant(onGpu, 0, 300_000, Access.REMOTE_WRITE)
                            .join()) {
                pair.server.write(source, writable.remote()).join();
                assertSame(contents(onGpu), bytes(300_000, 2));
            }
            assertThatThrownBy(onGpu::segment).isInstanceOf(UnsupportedOperationException.class);
        }
    }
}
