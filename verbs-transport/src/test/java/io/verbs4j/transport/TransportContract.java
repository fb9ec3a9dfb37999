package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static io.verbs4j.transport.Peer.assertSame;
import static io.verbs4j.transport.Peer.await;
import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.contents;
import static io.verbs4j.transport.Peer.filled;
import static io.verbs4j.transport.Peer.next;
import static io.verbs4j.transport.Peer.reasonOf;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Access;
import io.verbs4j.HostMemory;
import io.verbs4j.transport.TransportException.Reason;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What every transport does, whether it is on devices or in one process. */
abstract class TransportContract {
    static final TransportOptions OPTIONS =
            TransportOptions.defaults().peerTimeout(Duration.ofSeconds(60)).maxMessageSize(4 << 20);

    /** The peer reads a message of this size from its buffer, on every card. */
    private static final int NEVER_COPIED = 1 << 20;

    Pair pair;

    /** The two sides' transports share two rails, where the tier has two devices. */
    abstract Transport open(TransportOptions options, boolean client);

    @BeforeEach
    void connect() throws Exception {
        pair = new Pair(open(OPTIONS, true), open(OPTIONS, false));
    }

    @AfterEach
    void disconnect() {
        pair.close();
    }

    @Test
    void messagesOfEverySizeAndSourceArriveWholeAndInOrder() throws Exception {
        List<byte[]> sent = new ArrayList<>();
        List<CompletableFuture<Void>> sends = new ArrayList<>();
        for (int size : new int[] {0, 1, 7, 8, 129, 8184, 8185, 40_000, 600_000}) {
            sent.add(bytes(size, size));
            sends.add(pair.client.send(sent.getLast()));
            try (Buffer buffer = filled(pair.clientSide, bytes(size + 3, -size))) {
                sent.add(Arrays.copyOfRange(contents(buffer), 3, size + 3));
                sends.add(pair.client.send(buffer, 3, size));
            }
            try (Arena confined = Arena.ofConfined()) {
                sent.add(bytes(size, 2L * size));
                sends.add(pair.client.send(confined.allocateFrom(JAVA_BYTE, sent.getLast())));
            }
        }

        for (byte[] expected : sent) {
            assertSame(next(pair.atServer.messages), expected);
        }
        sends.forEach(CompletableFuture::join);
        assertThat(pair.client.statistics().bytesSent())
                .isEqualTo(sent.stream().mapToLong(bytes -> bytes.length).sum());
        assertThat(pair.clientSide.statistics().requests()).isEqualTo(sent.size());
    }

    @Test
    void severalThreadsSendBothWaysAndEachKeepsItsOrder() throws Exception {
        pair.atServer.action = (endpoint, message) -> endpoint.newRequest()
                .send(MemorySegment.ofArray(message.toByteArray()), 0, message.length())
                .await();
        try (ExecutorService senders = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int thread = 0; thread < 4; thread++) {
                byte sender = (byte) thread;
                senders.execute(() -> IntStream.range(0, 300)
                        .forEach(number -> pair.client
                                .send(ByteBuffer.allocate(5 + number)
                                        .put(sender)
                                        .putInt(number)
                                        .array())
                                .join()));
            }
        }

        int[] expected = new int[4];
        for (int count = 0; count < 1200; count++) {
            ByteBuffer echo = ByteBuffer.wrap(next(pair.atClient.messages));
            assertThat(echo.getInt(1)).isEqualTo(expected[echo.get(0)]++);
        }
    }

    @Test
    void receiverThatStopsReadingSlowsASenderThatAsksForRoom() throws Exception {
        pair.server.pause();
        int sent = 0;
        for (; pair.client.hasRoom(); Thread.sleep(300)) {
            for (; pair.client.hasRoom(); sent++) {
                assertThat(pair.client.send(bytes(1000, sent))).isNotCompletedExceptionally();
            }
        }
        CompletableFuture<Void> room = pair.client.whenRoom();

        assertThat(room).isNotDone();
        assertThat(pair.atServer.messages).isEmpty();
        assertThat(pair.client.statistics().creditStalls()).isPositive();
        pair.server.resume();
        room.join();
        for (int number = 0; number < sent; number++) {
            assertSame(next(pair.atServer.messages), bytes(1000, number));
        }
        assertThat(pair.client.statistics().railsLost()).isZero();
    }

    @Test
    void readsAndWritesMoveExactlyTheirRanges() throws Exception {
        int size = 1_300_001;
        byte[] theirs = bytes(size, 1);
        try (Buffer remote = filled(pair.serverSide, theirs);
                Buffer local = filled(pair.clientSide, new byte[size])) {
            try (Grant grant = pair.server
                    .grant(remote, 1, size - 1, Access.REMOTE_READ, Access.REMOTE_WRITE)
                    .join()) {
                RemoteBuffer view =
                        RemoteBuffer.fromBytes(ByteBuffer.wrap(grant.remote().toBytes()));
                pair.client.read(local, view).join();
                assertSame(contents(local), Arrays.copyOfRange(theirs, 1, size + 1));

                byte[] ours = bytes(size, 2);
                local.copyFrom(0, MemorySegment.ofArray(ours));
                List<Range> ranges = new ArrayList<>(
                        List.of(new Range(local, 5, view, 600_000, 700_000), new Range(local, 0, view, 0, 0)));
                IntStream.range(0, 100).forEach(index -> ranges.add(new Range(local, index, view, 100L * index, 9)));
                pair.client.write(ranges).join();
                ranges.forEach(range -> System.arraycopy(
                        ours, (int) range.localOffset(), theirs, (int) range.remoteOffset() + 1, (int) range.length()));
            }
            assertSame(contents(remote), theirs);
        }
    }

    @Test
    void readOnlyFileIsSentWrittenFromAndGrantedForReading() throws Exception {
        byte[] expected = bytes(50_000, 3);
        Path file = Files.write(Files.createTempFile(Path.of("/dev/shm"), "verbs4j", ""), expected);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.DELETE_ON_CLOSE);
                Buffer mapped = pair.clientSide.map(channel, FileChannel.MapMode.READ_ONLY, 0, expected.length);
                Buffer target = filled(pair.serverSide, new byte[expected.length])) {
            try (Grant grant = pair.grant(target, Access.REMOTE_WRITE)) {
                pair.client.write(mapped, grant.remote()).join();
            }
            pair.client.send(mapped, 0, expected.length).join();

            assertSame(contents(target), expected);
            assertSame(next(pair.atServer.messages), expected);
            Grant grant =
                    pair.client.grant(mapped, 4097, 30_000, Access.REMOTE_READ).join();
            pair.server.read(target, grant.remote()).join();
            grant.close();
            assertSame(Arrays.copyOf(contents(target), 30_000), Arrays.copyOfRange(expected, 4097, 34_097));
            assertThat(reasonOf(pair.server.read(target, grant.remote()))).isEqualTo(Reason.ACCESS_DENIED);
            assertThatThrownBy(() -> pair.client.grant(mapped, 0, 1, Access.REMOTE_WRITE))
                    .hasMessageContaining("read-only");
        }
    }

    @Test
    void hostMemoryOfTheUserRefusesToCloseWhileItsBufferLives() throws Exception {
        HostMemory memory = HostMemory.allocate(50_000);
        try (Buffer target = pair.serverSide.register(memory);
                Buffer source = filled(pair.clientSide, bytes(50_000, 1));
                Grant grant = pair.grant(target, Access.REMOTE_WRITE)) {
            pair.client.write(source, grant.remote()).join();

            assertSame(memory.segment().toArray(ValueLayout.JAVA_BYTE), bytes(50_000, 1));
            assertThatThrownBy(memory::close).hasMessageContaining("still registered");
            assertThatThrownBy(target::deviceAddress).isInstanceOf(UnsupportedOperationException.class);
        }
        memory.close();
        assertThatThrownBy(() -> pair.serverSide.register(memory)).hasMessageContaining("closed");
    }

    @Test
    void hostMemoryClosesItselfAfterASendThatOutlivesItsBuffer() throws Exception {
        HostMemory memory = HostMemory.allocate(NEVER_COPIED);
        MemorySegment segment = memory.segment().copyFrom(MemorySegment.ofArray(bytes(NEVER_COPIED, 1)));
        pair.server.pause();
        Buffer buffer = pair.clientSide.register(memory, memory::close);
        CompletableFuture<Void> send = pair.client.send(buffer, 0, NEVER_COPIED);
        buffer.close();
        assertThat(segment.scope().isAlive()).isTrue();

        pair.server.resume();
        send.join();
        assertSame(next(pair.atServer.messages), bytes(NEVER_COPIED, 1));
        await(() -> !segment.scope().isAlive());
    }

    @Test
    void foreignMemoryIsReleasedOnceAndOnlyAfterItsLastGrant() throws Exception {
        Semaphore released = new Semaphore(0);
        try (Arena arena = Arena.ofShared();
                Arena confined = Arena.ofConfined();
                Buffer copy = filled(pair.clientSide, new byte[50_000])) {
            MemorySegment foreign = arena.allocate(50_003).asSlice(3).copyFrom(MemorySegment.ofArray(bytes(50_000, 1)));
            Buffer buffer = pair.serverSide.unsafeRegister(foreign, released::release);
            try (Grant grant = pair.grant(buffer, Access.REMOTE_READ)) {
                buffer.close();
                pair.client.read(copy, grant.remote()).join();
                assertThat(released.availablePermits()).isZero();
            }
            await(released::tryAcquire);
            assertSame(contents(copy), bytes(50_000, 1));

            for (MemorySegment unfit :
                    List.of(MemorySegment.ofArray(new byte[8]), confined.allocate(8), MemorySegment.NULL)) {
                assertThatThrownBy(() -> pair.serverSide.unsafeRegister(unfit, released::release))
                        .isInstanceOf(IllegalArgumentException.class);
            }
            assertThat(pair.serverSide
                            .unsafeRegister(foreign, released::release)
                            .length())
                    .isEqualTo(50_000);
            pair.close();
            assertThat(released.availablePermits()).isEqualTo(4);
        }
    }

    @Test
    void lastCloseReleasesForeignMemoryOnItsOwnThread() {
        List<Thread> releasers = new CopyOnWriteArrayList<>();
        for (int count = 0; count < 20; count++) {
            pair.clientSide
                    .unsafeRegister(Arena.ofAuto().allocate(8), () -> releasers.add(Thread.currentThread()))
                    .close();
        }
        assertThat(releasers).hasSize(20).containsOnly(Thread.currentThread());
    }

    @Test
    void poolZeroesUnlessItIsToldToExposeOldContents() throws Exception {
        BufferPool pool = pair.clientSide.newPool(100, 1);
        try (Buffer first = pool.take(WAIT)) {
            first.copyFrom(0, MemorySegment.ofArray(bytes(100, 1)));
        }
        try (Buffer second = pool.take(WAIT)) {
            assertThat(contents(second)).containsOnly(0);
            second.copyFrom(0, MemorySegment.ofArray(bytes(100, 2)));
        }
        try (Buffer third = pool.exposeOldContents().take(WAIT)) {
            assertSame(contents(third), bytes(100, 2));
        }
    }

    @Test
    void revokedGrantLetsNoByteIn() throws Exception {
        try (Buffer target = filled(pair.serverSide, new byte[100]);
                Buffer source = filled(pair.clientSide, bytes(100, 4))) {
            Grant grant = pair.grant(target, Access.REMOTE_WRITE);
            grant.revoke().join();

            assertThat(reasonOf(pair.client.write(source, grant.remote()))).isEqualTo(Reason.ACCESS_DENIED);
            assertThat(contents(target)).containsOnly(0);
            pair.client.send(bytes(5, 0)).join();
            assertSame(next(pair.atServer.messages), bytes(5, 0));
        }
    }

    @Test
    void anotherPeerCannotUseAGrantEvenWithItsKeys() throws Exception {
        Forgery.assertThatAnotherPeerIsRefused(pair, filled(pair.serverSide, bytes(64, 5)));
        MemorySegment readOnly =
                Arena.ofAuto().allocateFrom(JAVA_BYTE, bytes(64, 6)).asReadOnly();
        Forgery.assertThatAnotherPeerIsRefused(pair, pair.serverSide.unsafeRegister(readOnly, () -> {}));
    }

    @Test
    void releasedBufferThrowsAndItsNextUserSeesZeros() throws Exception {
        BufferPool pool = pair.clientSide.newPool(NEVER_COPIED, 1);
        Buffer first = pool.take(WAIT);
        MemorySegment segment = first.segment().fill((byte) 7);
        pair.server.pause();
        CompletableFuture<Void> send = pair.client.send(first, 0, NEVER_COPIED);
        first.retain().close();
        first.close();

        assertThatThrownBy(() -> segment.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> contents(first)).hasMessageContaining("released");
        assertThatThrownBy(() -> pool.take(Duration.ofMillis(50)))
                .as("The send holds it")
                .hasMessageContaining("stayed in use");
        pair.server.resume();
        send.join();
        assertThat(next(pair.atServer.messages)).hasSize(NEVER_COPIED).containsOnly(7);
        assertThat(contents(pool.take(WAIT))).containsOnly(0);
    }

    @Test
    void messageOutlivesItsHandlerOnlyIfItIsKept() throws Exception {
        BlockingQueue<Buffer> kept = new LinkedBlockingQueue<>();
        BlockingQueue<Message> stale = new LinkedBlockingQueue<>();
        pair.atServer.action = (endpoint, message) -> {
            stale.add(message);
            kept.add(message.keep());
        };
        List<byte[]> sent = List.of(bytes(10, 1), bytes(30_000, 2), bytes(30_000, 3), bytes(0, 4));
        sent.forEach(bytes -> pair.client.send(bytes).join());
        await(() -> kept.size() == sent.size());

        sent.forEach(bytes -> assertSame(contents(kept.remove()), bytes));
        assertThatThrownBy(next(stale)::toByteArray).hasMessageContaining("only in onMessage");
    }

    @Test
    void handlerThatBlocksOrThrowsHarmsNoOtherEndpoint() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        pair.atServer.action = (endpoint, message) -> {
            switch (message.length()) {
                case 1 -> release.await();
                case 2 -> throw new IOException("a secret");
                default -> endpoint.send(message.toByteArray()).join();
            }
        };
        Peer throwers = new Peer();
        pair.connect(new Peer()).send(new byte[1]).join();
        pair.connect(throwers).send(new byte[2]).join();

        assertThat(next(pair.atServer.ends))
                .hasRootCauseMessage("a secret")
                .extracting("reason")
                .isEqualTo(Reason.HANDLER_FAILED);
        assertThat(next(throwers.ends)).hasMessageNotContaining("a secret");
        pair.client.send(bytes(3, 0)).join();
        assertSame(next(pair.atClient.messages), bytes(3, 0));
        release.countDown();
    }

    @Test
    void shutdownFlushesFirstAndEachHandlerHearsOnce() throws Exception {
        try (Buffer large = filled(pair.clientSide, bytes(100_000, 50))) {
            IntStream.range(0, 50)
                    .forEach(number ->
                            assertThat(pair.client.send(bytes(3000, number))).isNotCompletedExceptionally());
            assertThat(pair.client.send(large, 0, 100_000)).isNotCompletedExceptionally();
        }
        CompletableFuture<Void> shutdown = pair.client.shutdown();

        assertThat(reasonOf(pair.client.send(new byte[1]))).isEqualTo(Reason.CLOSED);
        shutdown.join();
        assertThat(next(pair.atServer.ends).reason()).isEqualTo(Reason.PEER_CLOSED);
        assertThat(pair.atServer.messages).hasSize(51);
        assertThat(next(pair.atClient.ends).reason()).isEqualTo(Reason.CLOSED);
        pair.close();
        assertThat(List.of(pair.atClient.ends, pair.atServer.ends)).allMatch(BlockingQueue::isEmpty);
    }

    @Test
    void pausedEndpointGetsItsMessagesBeforeTheNewsThatThePeerHasLeft() throws Exception {
        pair.server.pause();
        pair.client.send(bytes(5, 0)).join();
        pair.client.close();
        await(() -> pair.server.rails().isEmpty());

        assertThat(pair.atServer.ends).isEmpty();
        pair.server.resume();
        assertThat(next(pair.atServer.ends).reason()).isEqualTo(Reason.PEER_CLOSED);
        assertSame(pair.atServer.messages.remove(), bytes(5, 0));
    }

    @Test
    void handlersFailureIsHeardEvenAfterThePeerHasClosed() throws Exception {
        pair.atServer.action = (endpoint, message) -> {
            throw new IOException("late");
        };
        pair.server.pause();
        pair.client.send(new byte[1]).join();
        pair.client.close();
        await(() -> pair.server.rails().isEmpty());
        pair.server.resume();

        assertThat(next(pair.atServer.ends).reason()).isEqualTo(Reason.HANDLER_FAILED);
    }

    @Test
    void largeMessageSucceedsIfItsReceiverClosesAtOnce() throws Exception {
        pair.atServer.action = (endpoint, message) -> endpoint.close();
        try (Buffer buffer = filled(pair.clientSide, new byte[20_000])) {
            assertThat(pair.client.send(buffer, 0, 20_000)).succeedsWithin(WAIT);
        }
    }

    @Test
    void closingAPoolWakesThoseWhoWaitForIt() throws Exception {
        BufferPool pool = pair.clientSide.newPool(1, 1);
        try (Buffer _ = pool.take(WAIT);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Buffer>> waits = Stream.generate(() -> threads.submit(() -> pool.take(WAIT)))
                    .limit(3)
                    .toList();
            pool.close();

            waits.forEach(wait -> assertThatThrownBy(wait::get).hasMessageContaining("pool is closed"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CLOSED", "TIMED_OUT", "CONNECTION_LOST"})
    void pendingRequestsEndAndGiveTheirBuffersBack(Reason reason) throws Exception {
        BufferPool pool = pair.clientSide.newPool(NEVER_COPIED, 3);
        List<CompletableFuture<Void>> sends = new ArrayList<>();
        pair.server.pause();
        for (int count = 0; count < 2; count++) {
            try (Buffer buffer = pool.take(WAIT)) {
                sends.addAll(List.of(pair.client.send(buffer, 0, NEVER_COPIED), pair.client.send(new byte[2 << 20])));
            }
        }
        try (Buffer granted = pool.take(WAIT)) {
            pair.client.grant(granted, 0, 1, Access.REMOTE_READ).join();
        }
        switch (reason) {
            case CLOSED ->
                assertThatThrownBy(() -> pair.clientSide.shutdown(Duration.ofMillis(100)))
                        .hasMessageContaining("may not have reached");
            case TIMED_OUT -> pair.client.setRequestTimeout(Duration.ofMillis(100));
            default -> pair.client.injectDisconnect();
        }

        assertThat(sends).allMatch(send -> reasonOf(send) == reason);
        assertThat(next(pair.atClient.ends).reason()).isEqualTo(reason);
        assertThat(pool.available()).isEqualTo(3);
        assertThat(pair.clientSide.statistics().failures()).isEqualTo(4);
        pair.server.resume();
        assertThat(next(pair.atServer.ends).reason()).isEqualTo(Reason.CONNECTION_LOST);
    }

    @Test
    void mistakesThrowAtOnceAndLeaveTheEndpointWorking() throws Exception {
        BufferPool pool = pair.clientSide.newPool(64, 1);
        try (Buffer remote = filled(pair.serverSide, new byte[64]);
                Grant grant = pair.grant(remote, Access.REMOTE_READ);
                Buffer local = pool.take(WAIT)) {
            RemoteBuffer view = grant.remote();
            assertThatThrownBy(() -> pair.client.send(new byte[(4 << 20) + 1]))
                    .hasMessageContaining("up to 4194304 bytes");
            assertThatThrownBy(() -> pair.client.write(local, view)).hasMessageContaining("not granted REMOTE_WRITE");
            assertThatThrownBy(() -> pair.server.read(remote, view)).hasMessageContaining("Only its peer");
            assertThatThrownBy(() -> pair.client.read(remote, view)).hasMessageContaining("another transport");
            assertThatThrownBy(() -> pair.client.read(
                            List.of(new Range(local, 0, view, 0, 8), new Range(local, 0, view, 60, 8))))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> RemoteBuffer.fromBytes(ByteBuffer.allocate(40)))
                    .hasMessageContaining("not a remote buffer");
            assertThatThrownBy(() -> pair.client.grant(local, 0, 3L << 30, Access.REMOTE_READ))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            pair.client.newRequest().read(local, 0, view, 0, 64).await();
        }
        assertThat(pool.available()).isOne();
    }

    @Test
    void connectingNamesWhyItFails() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Transport full = open(OPTIONS.maxEndpoints(1), false)) {
            InetSocketAddress address = full.listen(Peer.ANY_PORT, new Peer()).address();
            pair.clientSide.connect(address, new Peer(), WAIT).join();
            pair.listener.close();

            assertThatThrownBy(pair.clientSide.connect(address, new Peer(), WAIT)::join)
                    .hasMessageContaining("which is its limit");
            assertThat(reasonOf(pair.clientSide.connect(pair.listener.address(), new Peer(), WAIT)))
                    .isEqualTo(Reason.UNREACHABLE);
            assertThat(reasonOf(pair.clientSide.connect(
                            (InetSocketAddress) silent.getLocalSocketAddress(), new Peer(), Duration.ofMillis(200))))
                    .isEqualTo(Reason.TIMED_OUT);
        }
    }

    @Test
    @Tag("slow")
    void hundredEndpointsEachGetTheirOwnAnswers() throws Exception {
        pair.atServer.action =
                (endpoint, message) -> endpoint.send(message.toByteArray()).join();
        List<Peer> peers = Stream.generate(Peer::new).limit(100).toList();
        List<Endpoint> endpoints = peers.stream().map(pair::connect).toList();
        for (int round = 0; round < 3; round++) {
            for (int index = 0; index < 100; index++) {
                assertThat(endpoints.get(index).send(bytes(100 * index, index + round)))
                        .isNotCompletedExceptionally();
            }
            for (int index = 0; index < 100; index++) {
                assertSame(next(peers.get(index).messages), bytes(100 * index, index + round));
            }
        }
    }
}
