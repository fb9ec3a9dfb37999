package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static io.verbs4j.transport.Peer.assertSame;
import static io.verbs4j.transport.Peer.await;
import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.filled;
import static io.verbs4j.transport.Peer.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.transport.TransportException.Reason;
import io.verbs4j.transport.internal.nic.InProcessProvider;
import io.verbs4j.transport.internal.nic.LinkQueue;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.Provider;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No endpoint harms the others, whatever its handler does and however much it sends. */
@Timeout(240)
class IsolationTest {
    private static final TransportOptions OPTIONS = TransportOptions.defaults();

    private final CountDownLatch gate = new CountDownLatch(1);
    private final AtomicInteger handled = new AtomicInteger();

    /** The server answers a message of one byte, and gives any other to the action. */
    private static Pair serve(TransportOptions options, Handler action) throws Exception {
        Pair pair = new Pair(Transport.inProcess(options), Transport.inProcess(options));
        pair.atServer.action = (endpoint, message) -> {
            if (message.length() == 1) {
                endpoint.send(new byte[1]).join();
            } else {
                action.onMessage(endpoint, message);
            }
        };
        return pair;
    }

    private static List<Endpoint> connect(Pair pair, int count) {
        return Stream.generate(() -> pair.connect((_, _) -> {})).limit(count).toList();
    }

    private static void ping(Pair pair, int times) throws InterruptedException {
        for (int count = 0; count < times; count++) {
            pair.client.send(new byte[1]).join();
            assertThat(next(pair.atClient.messages)).hasSize(1);
        }
    }

    private static long threadsNamed(String name) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals(name))
                .count();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void bystanderDoesNotQueueBehindSlowHandlers(boolean theyWereQuickBefore) throws Exception {
        try (Pair pair = serve(OPTIONS.peerTimeout(Duration.ofSeconds(3)).handlerThreads(32), (_, message) -> {
            Thread.sleep(message.length() == 2 ? 200 : 0);
            handled.incrementAndGet();
        })) {
            List<Endpoint> others = connect(pair, 600);
            for (int round = 0; round < 40 && theyWereQuickBefore; round++) {
                others.forEach(endpoint -> endpoint.send(new byte[3]).join());
            }
            await(() -> handled.get() == (theyWereQuickBefore ? 40 * 600 : 0));
            handled.set(0);
            others.forEach(endpoint -> endpoint.send(new byte[2]).join());
            ping(pair, 1);

            assertThat(handled.get()).isLessThan(300);
            // That takes longer than the peer timeout.
            await(() -> handled.get() == 600);
            assertThat(List.of(pair.atServer.ends, pair.atClient.ends)).allMatch(BlockingQueue::isEmpty);
        }
    }

    @Test
    void handlersThatBlockTakeBoundedThreadsAndLeaveSomeForQuickOnes() throws Exception {
        await(() -> threadsNamed("verbs4j-handler") == 0);
        try (Pair pair = serve(OPTIONS, (_, _) -> {
            handled.incrementAndGet();
            gate.await();
        })) {
            ping(pair, 2000);
            connect(pair, 300).forEach(endpoint -> endpoint.send(new byte[2]).join());
            await(() -> handled.get() >= 240);
            ping(pair, 1);

            await(() -> threadsNamed("verbs4j-handler") <= OPTIONS.handlerThreads() + 2);
            assertThat(handled.get()).isLessThanOrEqualTo(OPTIONS.handlerThreads());
            gate.countDown();
            await(() -> handled.get() == 300 && threadsNamed("verbs4j-handler") <= 4);
        }
    }

    @Test
    void quickHandlerThatIsHeldUpOnceStillGetsAThread() throws Exception {
        try (Pair pair = serve(OPTIONS.handlerThreads(32), (_, message) -> {
            handled.incrementAndGet();
            if (message.length() == 2) {
                gate.await();
            } else {
                Thread.sleep(300); // A collection of garbage can take as long.
            }
        })) {
            ping(pair, 2000);
            connect(pair, 40).forEach(endpoint -> endpoint.send(new byte[2]).join());
            await(() -> handled.get() == 31);
            pair.client.send(new byte[3]).join();
            ping(pair, 100);

            assertThat(handled.get()).isEqualTo(32);
            gate.countDown();
        }
    }

    @Test
    void requestsEndWhileVirtualThreadsKeepEveryCarrierBusy() throws Exception {
        try (Pair pair = serve(OPTIONS, (_, _) -> {})) {
            pair.server.pause();
            pair.client.setRequestTimeout(Duration.ofMillis(300));
            List<Thread> spinners = Stream.generate(
                            () -> pair.client.newRequest().send(MemorySegment.ofArray(new byte[4 << 20]), 0, 4 << 20))
                    .limit(Runtime.getRuntime().availableProcessors())
                    .map(request -> Thread.startVirtualThread(() -> {
                        while (!request.isDone()) {
                            Thread.onSpinWait();
                        }
                    }))
                    .toList();

            for (Thread spinner : spinners) {
                assertThat(spinner.join(WAIT)).isTrue();
            }
            assertThat(next(pair.atClient.ends).reason()).isEqualTo(Reason.TIMED_OUT);
        }
    }

    @Test
    void burstStaysWithinTheBudgetAndItsMemoryComesBack() throws Exception {
        long budget = 8 << 20;
        try (Pair pair = serve(OPTIONS.memoryBudget(budget), (_, message) -> {
                    gate.await();
                    assertSame(message.toByteArray(), bytes(message.length(), 1));
                    handled.incrementAndGet();
                });
                Buffer data = filled(pair.clientSide, bytes(1 << 20, 1))) {
            List<Endpoint> senders = connect(pair, 30);
            List<CompletableFuture<Void>> sends = senders.stream()
                    .flatMap(endpoint -> Stream.of(endpoint.send(data, 0, 1 << 20), endpoint.send(bytes(300_000, 1))))
                    .toList();
            await(() -> pair.serverSide.statistics().memoryStalls() >= 20);
            ping(pair, 10);

            assertThat(pair.client.maxMessageSize()).isEqualTo(budget / 2);
            assertThat(pair.serverSide.pinnedBytes()).isBetween(budget / 3, budget);
            gate.countDown();
            sends.forEach(CompletableFuture::join);
            await(() -> handled.get() == 60);
            assertThat(pair.atServer.ends).isEmpty();
            senders.forEach(Endpoint::close);
            pair.client.close();
            await(() -> pair.serverSide.pinnedBytes() == 0 && pair.clientSide.pinnedBytes() == 0);
        }
    }

    @Test
    void keptMessagesTakeNothingFromTheBudget() throws Exception {
        BlockingQueue<Buffer> kept = new LinkedBlockingQueue<>();
        try (Pair pair = serve(OPTIONS.memoryBudget(2 << 20), (_, message) -> kept.add(message.keep()))) {
            for (int size : new int[] {100, 20_000, 1 << 20, 1 << 20, 1 << 20, 100}) {
                pair.client.send(bytes(size, size)).join();

                assertSame(Peer.contents(next(kept)), bytes(size, size));
            }
        }
    }

    @Test
    void messageThatDoesNotFitLetsSmallerOnesPass() throws Exception {
        try (Pair pair = serve(OPTIONS.memoryBudget(2 << 20), (_, message) -> {
            handled.incrementAndGet();
            if (message.length() == 10_000) {
                gate.await();
            }
        })) {
            List<Endpoint> senders = connect(pair, 3);
            senders.get(0).send(new byte[10_000]).join();
            await(() -> handled.get() == 1);
            CompletableFuture<Void> largest = senders.get(1).send(new byte[1 << 20]);
            Thread.sleep(100);
            senders.get(2).send(new byte[50_000]).join();

            await(() -> handled.get() == 2);
            gate.countDown();
            largest.join();
            await(() -> handled.get() == 3);
        }
    }

    @Test
    void dependantsThatWaitForOtherFuturesDoNotDeadlock() throws Exception {
        try (Pair pair = serve(OPTIONS, (_, _) -> {});
                Buffer data = filled(pair.clientSide, new byte[20_000])) {
            pair.server.pause();
            List<CompletableFuture<Void>> chains = Stream.generate(() -> pair.client
                            .send(data, 0, 20_000)
                            .thenRun(() -> CompletableFuture.allOf(pair.client.send(data, 0, 20_000))
                                    .join()))
                    .limit(300)
                    .toList();
            pair.server.resume();

            assertThat(CompletableFuture.allOf(chains.toArray(CompletableFuture<?>[]::new)))
                    .succeedsWithin(WAIT);
        }
    }

    /** Returns the object behind an interface, except that what it returns passes through the function. */
    private static <T> T intercept(Class<T> type, T real, BiFunction<String, Object, Object> change) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> change.apply(method.getName(), method.invoke(real, arguments))));
    }

    @Test
    void errorInAPollDoesNotEndThePolling() throws Exception {
        AtomicInteger errorsLeft = new AtomicInteger();
        BiFunction<String, Object, Object> failingPoll = (method, result) -> {
            if (method.equals("poll") && errorsLeft.getAndUpdate(count -> Math.max(0, count - 1)) > 0) {
                throw new OutOfMemoryError("This error is part of a test.");
            }
            return result;
        };
        BiFunction<String, Object, Object> failingQueue = (_, result) ->
                result instanceof LinkQueue queue ? intercept(LinkQueue.class, queue, failingPoll) : result;
        Provider provider = intercept(
                Provider.class,
                new InProcessProvider(),
                (_, result) -> result instanceof List<?> nics
                        ? nics.stream()
                                .map(nic -> intercept(Nic.class, (Nic) nic, failingQueue))
                                .toList()
                        : result);
        try (Pair pair = new Pair(Transport.inProcess(), new Transport(OPTIONS, Platform.start(OPTIONS, provider)))) {
            errorsLeft.set(2);
            pair.client.send(bytes(10, 1)).join();

            assertSame(next(pair.atServer.messages), bytes(10, 1));
            await(() -> errorsLeft.get() == 0);
        }
    }

    @Test
    void endpointsAreSpreadOverSeveralEngines() throws Exception {
        try (Pair pair = serve(OPTIONS.engines(3), (_, message) -> {
            assertSame(message.toByteArray(), bytes(50_000, 1));
            handled.incrementAndGet();
        })) {
            connect(pair, 9).forEach(endpoint -> endpoint.send(bytes(50_000, 1)).join());

            await(() -> handled.get() == 9);
            assertThat(threadsNamed("verbs4j-engine")).isGreaterThanOrEqualTo(2 * 3 * 2);
        }
    }
}
