package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.verbs4j.testing.Mlx5Rig;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Mlx5Rig.Required
class PostTest {

    @ParameterizedTest
    @CsvSource({"-1, 8", "0, -1", "1048569, 8", "1048577, 0", "9223372036854775807, 8", "-9223372036854775808, 1"})
    void rangesOutsideARegionNeverReachTheDevice(long offset, int length) {
        try (Side side = Side.connectedToItself()) {
            RemoteRegion remote = side.region.remoteView();
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.batch.write(1, side.region, offset, length, remote, 0));
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.batch.read(1, side.region, 0, length, remote, offset));
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.queuePair.write(1, side.region, offset, length, remote, 0, SendFlags.NONE));
            assertThat(side.batch.post()).isZero();
        }
    }

    @Test
    void listsOfChangingLengthPostExactlyTheirRequests() throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            for (int length : new int[] {3, 8, 1, 8, 8, 2, 5, 4}) {
                for (int id = 0; id < length; id++) {
                    side.writeToSelf(id).signaled();
                }
                assertThat(side.batch.post()).isEqualTo(length);
                assertThat(side.take(length))
                        .isEqualTo(LongStream.range(0, length).boxed().toList());
            }
        }
    }

    @Test
    void unsuitableRequestsAreRefused() {
        try (Side side = Side.connectedToItself()) {
            RemoteRegion remote = side.region.remoteView();
            MemoryRegion foreign = side.device.createProtectionDomain().allocate(64);

            assertThatIllegalArgumentException().isThrownBy(() -> side.batch.write(1, foreign, 0, 8, remote, 0));
            MemoryRegion huge = side.domain.allocate(AddressSpace.HUGE, Access.ON_DEMAND);
            assertThatThrownBy(() -> side.batch.write(1, huge, 0, (1 << 30) + 1, huge.remoteView(), 0))
                    .hasMessageContaining("at most " + (1 << 30));
            assertThatIllegalArgumentException()
                    .isThrownBy(side.batch.write(1, side.region, 0, side.queuePair.maxInline() + 1, remote, 0)::inline);
            assertThatIllegalArgumentException().isThrownBy(side.batch.read(1, side.region, 0, 8, remote, 0)::inline);
            while (side.batch.pending() < 8) {
                side.writeToSelf(1);
            }
            assertThatIllegalStateException()
                    .isThrownBy(() -> side.writeToSelf(1))
                    .withMessageContaining("full");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"always", "never"})
    void postingAndPollingAllocateNothing(String criticalCalls) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        System.setProperty("verbs4j.criticalCalls", criticalCalls);
        try (Side side = Side.connectedToItself()) {
            long least = Long.MAX_VALUE;
            // The JVM allocates a little as it links and compiles, so the best of several passes counts.
            for (int pass = 0; pass < 10 && least > 0; pass++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int message = 0; message < 10_000; message++) {
                    side.queuePair.write(message, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.NONE);
                    side.writeToSelf(message).inline();
                    side.batch
                            .read(message, side.region, 0, 8, side.region.remoteView(), 0)
                            .signaled();
                    side.batch.post();
                    while (side.queue.poll(side.done) == 0) {
                        Thread.onSpinWait();
                    }
                    side.done.next();
                    side.done.requireSuccess();
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).isZero();
        } finally {
            System.clearProperty("verbs4j.criticalCalls");
        }
    }

    @Test
    void fullQueueIsAReturnValueAndTheRestFollowInOrder() throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            int first = side.queuePair.sendDepth() - 3;
            for (int id = 0; id < first; id++) {
                side.queuePair.write(id, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.SIGNALED);
            }
            for (int id = first; id < first + 6; id++) {
                side.writeToSelf(id).signaled();
            }

            assertThat(List.of(side.batch.post(), side.batch.post(), side.batch.pending()))
                    .containsExactly(3, 0, 3);
            assertThat(side.queuePair.send(-1, side.region, 0, 8, SendFlags.INLINE))
                    .isFalse();
            List<Long> completed = side.take(first + 3);
            assertThat(side.batch.post()).isEqualTo(3);
            completed.addAll(side.take(3));
            assertThat(completed)
                    .isEqualTo(LongStream.range(0, first + 6).boxed().toList());
        }
    }

    @Test
    void waitOutlastsALateCompletionButNotItsDeadline() throws Exception {
        try (Side side = Side.connectedToItself()) {
            side.queuePair.receive(5, side.region, 0, 8);
            CompletableFuture<Boolean> sent = CompletableFuture.supplyAsync(
                    () -> side.queuePair.send(6, side.region, 0, 8, SendFlags.NONE),
                    CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS));

            assertThat(side.take(1)).containsExactly(5L);
            assertThat(sent.get()).isTrue();
            assertThatThrownBy(() -> side.queue.await(side.done, Duration.ofMillis(5)))
                    .isInstanceOf(CompletionTimeoutException.class);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> side.queue.await(side.done, Duration.ofSeconds(Long.MAX_VALUE)))
                    .isInstanceOf(InterruptedException.class);
        }
    }

    @Test
    void receivesThatDoNotFitStayPending() throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            ReceiveBatch receives = side.queuePair.newReceiveBatch(8);
            for (int id = 0; id < 8; id++) {
                receives.receive(id, side.region, 0, 8);
            }
            side.queuePair.receive(-2, side.region, 0, 8);
            side.queuePair.receive(-1, side.region, 0, 8);
            assertThat(List.of(receives.post(), receives.pending())).containsExactly(6, 2);
            assertThat(side.queuePair.receive(9, side.region, 0, 8)).isFalse();

            side.queuePair.send(0, side.region, 0, 8, SendFlags.NONE);
            side.take(1);
            assertThat(List.of(receives.post(), receives.pending())).containsExactly(1, 1);
        }
    }

    @Test
    void malformedRequestsThrowBeforeTheDeviceSeesThem() throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            MemoryRegion local = side.region;
            RemoteRegion small = new RemoteRegion(4096, 16, 1);
            UdQueuePair datagrams = side.domain.createUdQueuePair(side.options());
            AddressHandle handle = datagrams.createAddressHandle(datagrams.localAddress());

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.batch.fetchAndAdd(0, local, 0, small, 4, 1))
                    .withMessageContaining("multiple of 8");
            assertThatIllegalStateException()
                    .isThrownBy(() ->
                            side.batch.fetchAndAdd(0, local, 0, small, 8, 1).and(local, 0, 8));
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.batch.write(0, local, 0, 8, small, 4).and(local, 0, 5));
            assertThatIllegalStateException()
                    .isThrownBy(() -> side.batch
                            .send(0, local, 0, 1)
                            .and(local, 0, 1)
                            .and(local, 0, 1)
                            .and(local, 0, 1));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.batch
                            .send(0, local, 0, side.queuePair.maxInline() - 4)
                            .inline()
                            .and(local, 0, 5));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> datagrams.send(0, local, 0, 4097, handle, SendFlags.NONE));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.bind(0, side.domain.createWindow(), local, 0, 8, SendFlags.NONE))
                    .withMessageContaining("WINDOW_BIND");
            handle.close();
            assertThatIllegalStateException()
                    .isThrownBy(() -> datagrams.send(0, local, 0, 8, handle, SendFlags.NONE))
                    .withMessageContaining("closed address handle");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.read(1, local, 0, 8, small, 0, SendFlags.INLINE));

            List<Long> flushed = new ArrayList<>();
            side.queuePair.drain(Duration.ofSeconds(30), done -> flushed.add(done.id()));
            datagrams.drain(Duration.ofSeconds(30), done -> flushed.add(done.id()));
            assertThat(flushed).isEmpty();
        }
    }

    @Test
    void receiveNamesTheKeyThatItsSenderInvalidated() throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            MemoryWindow window = side.domain.createWindow();
            side.queuePair.bind(
                    0, window, side.domain.allocate(64, Access.WINDOW_BIND), 0, 64, SendFlags.NONE, Access.REMOTE_READ);
            side.queuePair.receive(1, side.region, 0, 8);
            side.batch.sendWithInvalidate(2, side.region, 0, 8, window.remoteView());

            assertThat(side.postAndAwait().invalidatedKey())
                    .hasValue(window.remoteView().key());
            assertThatIllegalStateException().isThrownBy(side.done::immediate);
        }
    }
}
