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
import io.verbs4j.transport.TransportException.Reason;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises about a stream of messages: no hole, no half message, and no loss in silence. */
@SuppressWarnings("FutureReturnValueIgnored") // What arrives is checked instead.
abstract class StreamContract {
    /** The smallest window keeps the tests short. */
    private static final TransportOptions OPTIONS =
            TransportContract.OPTIONS.window(16 << 10).maxMessageSize(12 << 20);

    private Pair pair;

    abstract Transport open(TransportOptions options, boolean client);

    /** On mlx5, eight windows take turns, and each has 256 keys. */
    int grantsToRepeatAKey() {
        return 8 * 256;
    }

    @BeforeEach
    void connect() throws Exception {
        pair = new Pair(open(OPTIONS, true), open(OPTIONS, false));
    }

    @AfterEach
    void disconnect() {
        pair.close();
    }

    @Test
    void floodLeavesNoHoleAndItsShutdownFails() throws Exception {
        pair.server.pause();
        List<CompletableFuture<Void>> sends = new ArrayList<>();
        while (sends.isEmpty() || !sends.getLast().isCompletedExceptionally()) {
            sends.add(pair.client.send(bytes(100, sends.size())));
        }
        pair.server.resume();
        sends.get(sends.size() - 2).join();

        assertThat(reasonOf(sends.getLast())).isEqualTo(Reason.QUEUE_FULL);
        assertThat(reasonOf(pair.client.send(new byte[1]))).isEqualTo(Reason.QUEUE_FULL);
        assertThat(pair.client.shutdown()).failsWithin(WAIT);
        assertThat(next(pair.atServer.ends).reason()).isEqualTo(Reason.CONNECTION_LOST);
        assertThat(pair.atServer.messages).hasSize(sends.size() - 1);
        IntStream.range(0, sends.size() - 1)
                .forEach(number -> assertSame(pair.atServer.messages.remove(), bytes(100, number)));
    }

    @Test
    void messageWhoseMemoryIsFreedIsNotJoinedToTheNext() throws Exception {
        pair.server.pause();
        pair.client.send(bytes(10, 0)).join();
        CompletableFuture<Void> half;
        try (Arena arena = Arena.ofShared()) {
            half = pair.client.send(arena.allocate(1 << 20));
        }
        CompletableFuture<Void> later = pair.client.send(new byte[1 << 20]);
        pair.server.resume();

        assertThat(List.of(reasonOf(half), reasonOf(later))).containsOnly(Reason.CLOSED);
        assertThat(next(pair.atServer.ends).reason()).isEqualTo(Reason.CONNECTION_LOST);
        assertThat(pair.atServer.messages).containsExactly(bytes(10, 0));
    }

    @Test
    void messageIsSentInPiecesOrWrittenInPlace() throws Exception {
        for (int size : new int[] {0, 3, 2500, 8184, 30_000}) {
            MemorySegment expected = MemorySegment.ofArray(bytes(size, size));
            pair.client.send(List.of(expected.asSlice(0, size / 3), MemorySegment.NULL, expected.asSlice(size / 3)));
            assertThatThrownBy(() -> pair.client.send(size, target -> {
                        target.fill((byte) 1);
                        throw new ArithmeticException();
                    }))
                    .isInstanceOf(ArithmeticException.class);
            List<MemorySegment> escaped = new ArrayList<>();
            pair.client.send(size, target -> {
                assertThat(target.mismatch(MemorySegment.ofArray(new byte[size])))
                        .isEqualTo(-1);
                escaped.add(target.copyFrom(expected));
            });

            assertSame(next(pair.atServer.messages), bytes(size, size));
            assertSame(next(pair.atServer.messages), bytes(size, size));
            assertThat(escaped.getFirst().scope().isAlive()).isFalse();
        }
    }

    @Test
    void viewOfAMessageEndsWithItsHandler() throws Exception {
        BlockingQueue<MemorySegment> views = new LinkedBlockingQueue<>();
        pair.atServer.action = (endpoint, message) -> {
            pair.atServer.messages.add(message.view().toArray(JAVA_BYTE));
            views.add(message.view());
        };
        for (int size : new int[] {100, 20_000}) {
            pair.client.send(bytes(size, 1)).join();
            MemorySegment view = next(views);

            assertSame(next(pair.atServer.messages), bytes(size, 1));
            assertThat(view.isReadOnly()).isTrue();
            await(() -> !view.scope().isAlive());
        }
    }

    @Test
    void grantStaysRevokedWhenItsKeyComesAgain() throws Exception {
        try (Buffer target = filled(pair.serverSide, new byte[64]);
                Buffer junk = filled(pair.clientSide, bytes(64, 1))) {
            Grant first = pair.grant(target, Access.REMOTE_WRITE);
            first.close();
            for (int count = grantsToRepeatAKey(); count > 0; count--) {
                try (Grant _ = pair.grant(target, Access.REMOTE_WRITE)) {
                    assertThat(reasonOf(pair.client.write(junk, first.remote())))
                            .isEqualTo(Reason.ACCESS_DENIED);
                }
            }
            assertThat(contents(target)).containsOnly(0);
        }
    }

    @Test
    void closeSaysOnceThatItLostMessages() throws Exception {
        pair.server.pause();
        pair.client.setRequestTimeout(Duration.ofMillis(100));
        assertThat(reasonOf(pair.client.send(new byte[1 << 20]))).isEqualTo(Reason.TIMED_OUT);

        assertThatThrownBy(pair.client::close).hasMessageContaining("may not have reached the peer");
        pair.client.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void requestsThatWereReceivedAreAnsweredDuringAShutdown(boolean ofServer) throws Exception {
        CountDownLatch shuttingDown = new CountDownLatch(1);
        pair.atServer.action = (endpoint, message) -> {
            shuttingDown.await();
            endpoint.send(message.toByteArray()).join();
        };
        IntStream.range(0, 20).forEach(number -> pair.client.send(bytes(50, number)));
        CompletableFuture<Void> allReceived = pair.client.shutdownOutput();
        allReceived.join();
        CompletableFuture<Void> shutdown = (ofServer ? pair.server : pair.client).shutdown();
        shuttingDown.countDown();

        shutdown.join();
        for (int number = 0; number < 20; number++) {
            assertSame(next(pair.atClient.messages), bytes(50, number));
        }
    }

    @Test
    void endpointThatIsPausedWhenItShutsDownDropsNothing() throws Exception {
        pair.server.pause();
        pair.client.send(bytes(10, 1)).join();
        pair.client.close();
        CompletableFuture<Void> shutdown = pair.server.shutdown();
        Thread.sleep(300);
        pair.server.resume();

        shutdown.join();
        assertSame(next(pair.atServer.messages), bytes(10, 1));
    }

    @Test
    void bothEndsHearOfMessagesThatAPausedEndpointDropsInTheEnd() throws Exception {
        pair.server.pause();
        pair.client.send(bytes(10, 1)).join();
        pair.client.shutdownOutput().join();
        pair.server.setRequestTimeout(Duration.ofMillis(200));

        assertThatThrownBy(pair.server.shutdown()::join).hasMessageContaining("were dropped");
        assertThat(next(pair.atClient.ends)).hasMessageContaining("The peer dropped messages");
        assertThatThrownBy(pair.clientSide::close).hasMessageContaining("The peer dropped messages");
    }

    @Test
    void handlerCanWaitForItsOwnShutdown() throws Exception {
        pair.atServer.action = (endpoint, message) -> {
            endpoint.setRequestTimeout(Duration.ofDays(1));
            endpoint.shutdown().join();
            pair.atServer.messages.add(message.toByteArray());
        };
        pair.client.send(bytes(10, 1)).join();

        assertSame(next(pair.atServer.messages), bytes(10, 1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void handlersThatEchoMoreThanTheBudgetHoldsDoNotDeadlock(boolean pooled) throws Exception {
        int size = 256 << 10;
        TransportOptions small = OPTIONS.memoryBudget(2L * size);
        try (Pair tight = new Pair(open(small, true), open(small, false));
                Buffer ofClient = filled(tight.clientSide, bytes(size, 1));
                Buffer ofServer = filled(tight.serverSide, bytes(size, 1))) {
            AtomicInteger echoes = new AtomicInteger(12);
            for (Peer side : List.of(tight.atClient, tight.atServer)) {
                Buffer own = side.equals(tight.atClient) ? ofClient : ofServer;
                side.action = (endpoint, message) -> {
                    if (echoes.getAndDecrement() > 0) {
                        (pooled ? endpoint.send(own, 0, size) : endpoint.send(message.view())).join();
                    }
                    try (Buffer kept = message.keep()) {
                        tight.atServer.messages.add(contents(kept));
                    }
                };
            }
            IntStream.range(0, 6).forEach(_ -> tight.client.send(ofClient, 0, size));

            for (int count = 0; count < 6 + 12; count++) {
                assertSame(next(tight.atServer.messages), bytes(size, 1));
            }
        }
    }

    @Test
    void halfClosedEndpointStillReceives() throws Exception {
        Peer client = new Peer();
        Listener listener = pair.serverSide.listen(Peer.ANY_PORT, new Handler() {
            @Override
            public void onConnected(Endpoint endpoint) {
                endpoint.attach(new AtomicInteger());
            }

            @Override
            public void onMessage(Endpoint endpoint, Message message) {
                ((AtomicInteger) endpoint.attachment()).addAndGet(message.length());
            }

            @Override
            public void onEndOfInput(Endpoint endpoint) {
                endpoint.send(new byte[((AtomicInteger) endpoint.attachment()).get()])
                        .join();
            }
        });
        Endpoint endpoint =
                pair.clientSide.connect(listener.address(), client, WAIT).join();
        endpoint.send(new byte[30_000]);
        endpoint.send(new byte[7]);
        endpoint.shutdownOutput();

        assertThat(reasonOf(endpoint.send(new byte[1]))).isEqualTo(Reason.CLOSED);
        assertThat(next(client.messages)).hasSize(30_007);
        endpoint.shutdown().join();
    }

    @ParameterizedTest
    @CsvSource({"200000, 12, true", "200000, 12, false", "4000, 100, false"})
    void handlersThatSendToEachOtherDoNotDeadlock(int size, int count, boolean pooled) throws Exception {
        try (Buffer ofClient = filled(pair.clientSide, bytes(size, 1));
                Buffer ofServer = filled(pair.serverSide, bytes(size, 1))) {
            for (Peer side : List.of(pair.atClient, pair.atServer)) {
                Buffer own = side.equals(pair.atClient) ? ofClient : ofServer;
                side.action = (endpoint, message) -> {
                    for (int sent = 0; sent < count && message.length() == 1; sent++) {
                        (pooled ? endpoint.send(own, 0, size) : endpoint.send(bytes(size, 1))).join();
                    }
                    side.messages.add(message.toByteArray());
                };
            }
            pair.client.pause();
            pair.server.pause();
            pair.client.send(new byte[1]).join();
            pair.server.send(new byte[1]).join();
            pair.client.resume();
            pair.server.resume();

            for (Peer side : List.of(pair.atClient, pair.atServer)) {
                assertThat(next(side.messages)).hasSize(1);
                for (int received = 0; received < count; received++) {
                    assertSame(next(side.messages), bytes(size, 1));
                }
            }
        }
    }

    @Test
    void callerCanDriveATransportOnOneThread() throws Exception {
        Peer both = new Peer();
        List<Thread> threads = new ArrayList<>();
        both.action = (endpoint, message) -> {
            threads.add(Thread.currentThread());
            if (message.length() > 1) {
                endpoint.send(new byte[1]).join();
            }
            both.messages.add(message.toByteArray());
        };
        try (Transport driven = open(OPTIONS.engines(0), true)) {
            Endpoint endpoint = driven.connect(
                            driven.listen(Peer.ANY_PORT, both).address(), both, WAIT)
                    .join();
            endpoint.newRequest()
                    .send(MemorySegment.ofArray(bytes(100_000, 1)), 0, 100_000)
                    .await();
            for (long start = System.nanoTime(); both.messages.size() < 2; driven.poll(Duration.ofMillis(10))) {
                assertThat(System.nanoTime() - start).isLessThan(WAIT.toNanos());
            }
        }

        assertThat(both.messages).containsExactly(bytes(100_000, 1), new byte[1]);
        assertThat(threads).containsOnly(Thread.currentThread());
        assertThat(both.ends).hasSize(2);
        assertThatThrownBy(pair.clientSide::poll).hasMessageContaining("engines(0)");
    }
}
