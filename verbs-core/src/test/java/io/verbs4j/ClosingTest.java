package io.verbs4j;

import static io.verbs4j.AddressSpace.HUGE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Mlx5Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** mlx5 reads inline data as it posts, and copies a small receive as it polls, so a broken rule here crashes the JVM. */
@Mlx5Rig.Required
class ClosingTest {
    private final AddressSpace addresses = new AddressSpace();

    /** Returns once a message has arrived, while its receive is still to be polled. */
    private static void sendUnpolled(Side side, RcQueuePair queuePair, int length) {
        long flag = Side.REGION_BYTES - 1;
        side.region.segment().set(JAVA_BYTE, flag - 1, (byte) 1);
        side.region.segment().set(JAVA_BYTE, flag, (byte) 0);
        queuePair.send(2, side.region, 0, length, SendFlags.NONE);
        queuePair.write(3, side.region, flag - 1, 1, side.region.remoteView(), flag, SendFlags.NONE);
        while (side.region.segment().get(JAVA_BYTE, flag) == 0) {
            LockSupport.parkNanos(100_000);
        }
    }

    @Test
    void smallReadDoesNotKeepItsRegionMapped() throws Exception {
        try (Side side = Side.connectedToItself()) {
            long before = addresses.hugeMappings();
            MemoryRegion huge = side.domain.allocate(HUGE, Access.ON_DEMAND);
            side.queuePair.read(1, huge, HUGE - 8, 8, side.region.remoteView(), 0, SendFlags.SIGNALED);
            side.queuePair.receive(4, side.region, 0, 8);
            sendUnpolled(side, side.queuePair, 8);
            huge.close();

            assertThat(addresses.hugeMappings()).isEqualTo(before);
            assertThat(side.take(2)).containsExactly(1L, 4L);
        }
    }

    @Test
    void receivesAreTrackedAcrossManyQueuePairsOnOneQueue() throws Exception {
        try (Side side = Side.create()) {
            long before = addresses.hugeMappings();
            MemoryRegion huge = side.domain.allocate(HUGE, Access.ON_DEMAND);
            for (int index = 0; index < 60; index++) {
                RcQueuePair queuePair = side.domain.createRcQueuePair(side.options());
                queuePair.connect(queuePair.localAddress());
                queuePair.receive(index, huge, 0, 8);
                sendUnpolled(side, queuePair, 8);
                if (index % 3 == 0) {
                    queuePair.close();
                }
            }
            huge.close();

            for (int left = 40; left > 0; left--) {
                side.domain.allocate(1).close();
                assertThat(addresses.hugeMappings()).isEqualTo(before + 1);
                side.take(1);
            }
            side.domain.allocate(1).close();
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void lateReceiveCannotChangeAFileWhoseRegionIsClosed(@TempDir Path work) throws Exception {
        Path path = Files.writeString(work.resolve("text"), "kept");
        try (Side side = Side.connectedToItself();
                FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemoryRegion region = side.domain.map(file, FileChannel.MapMode.READ_WRITE, 1, 3);
            side.queuePair.receive(1, region, 0, 3);
            sendUnpolled(side, side.queuePair, 3);
            region.close();
            assertThat(side.take(1)).containsExactly(1L);
        }
        assertThat(path).hasContent("kept");
    }

    @Test
    void registrationKeepsTheCallersMemoryFromTheCollector() {
        try (Side side = Side.create()) {
            MemorySegment memory = Arena.ofAuto().allocate(4096);
            WeakReference<MemorySegment.Scope> scope = new WeakReference<>(memory.scope());
            side.domain.unsafeRegister(memory, Access.REMOTE_WRITE);
            memory = null;
            System.gc();

            assertThat(scope.get()).isNotNull();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.domain.unsafeRegister(MemorySegment.ofArray(new byte[8])));
        }
    }

    @Test
    void pendingReceiveKeepsOnlyItsOwnRegionMapped() throws Exception {
        try (Side side = Side.connectedToItself()) {
            long before = addresses.hugeMappings();
            MemoryRegion target = side.domain.allocate(HUGE, Access.ON_DEMAND);
            ReceiveBatch receives = side.queuePair.newReceiveBatch(1);
            receives.receive(1, side.region, 0, 8).and(target, 0, 8);
            receives.post();
            side.domain.allocate(HUGE, Access.ON_DEMAND).close();
            sendUnpolled(side, side.queuePair, 16);
            target.close();
            assertThat(addresses.hugeMappings()).isEqualTo(before + 1);

            assertThat(side.take(1)).containsExactly(1L);
            side.domain.allocate(1);
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void closingASharedQueueUnmapsItsClosedRegions() throws Exception {
        try (Side side = Side.create()) {
            long before = addresses.hugeMappings();
            SharedReceiveQueue shared = side.domain.createSharedReceiveQueue(4, 1);
            RcQueuePair queuePair = side.domain.createRcQueuePair(side.options().sharedReceives(shared));
            queuePair.connect(queuePair.localAddress());
            try (MemoryRegion target = side.domain.allocate(HUGE, Access.ON_DEMAND)) {
                shared.receive(1, target, 0, 8);
                sendUnpolled(side, queuePair, 8);
            }
            assertThat(side.take(1)).containsExactly(1L);
            queuePair.close();
            shared.close();
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void onDemandMemoryMayExceedTheMachine() {
        try (Side side = Side.create()) {
            assertThat(side.domain.allocate(1L << 40, Access.ON_DEMAND).length())
                    .isEqualTo(1L << 40);
        }
    }

    @Test
    void queueInUseRefusesToCloseAndStaysOpen() throws Exception {
        try (Side side = Side.connectedToItself()) {
            assertThatIllegalStateException().isThrownBy(side.queue::close).withMessageContaining("still used");
            side.writeToSelf(3).signaled();
            assertThat(side.postAndAwait().id()).isEqualTo(3);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void stagedOrRewoundRequestCannotOutliveItsRegion(boolean inline) throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            MemoryRegion brief = side.domain.allocate(4096);
            Runnable stage = () -> {
                SendRequest request = side.batch
                        .write(1, side.region, 0, 8, side.region.remoteView(), 0)
                        .and(brief, 0, 8)
                        .signaled();
                if (inline) {
                    request.inline();
                }
            };
            stage.run();
            assertThat(side.batch.post()).isOne();
            assertThat(side.take(1)).containsExactly(1L);
            brief.close();

            assertThat(side.batch.post()).isZero();
            side.batch.rewind();
            assertThatIllegalStateException()
                    .isThrownBy(side.batch::post)
                    .withMessageContaining("closed memory region");
            side.batch.clear();
            stage.run();
            assertThatIllegalStateException().isThrownBy(side.batch::post);
            side.batch.clear();
            side.writeToSelf(2).signaled();
            assertThat(side.batch.post()).isOne();
            assertThat(side.take(1)).containsExactly(2L);
        }
    }

    @Test
    void closingEndsAWait() {
        Side side = Side.connectedToItself();
        CompletableFuture<Void> closing =
                CompletableFuture.runAsync(side::close, CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS));

        assertThatIllegalStateException().isThrownBy(() -> side.queue.await(side.done, Duration.ofMinutes(1)));
        closing.join();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void closesThatRaceWithPostsAndPollsRaiseExceptions(boolean confined) throws Exception {
        List<Consumer<Side>> closers =
                List.of(side -> side.region.close(), side -> side.queuePair.close(), Side::close);
        for (int round = 0; round < 150; round++) {
            try (Side side = Side.connectedToItself()) {
                CountDownLatch busy = new CountDownLatch(confined ? 1 : 2);
                List<CompletableFuture<Void>> posters = new ArrayList<>();
                for (int poster = 0; poster < (confined ? 1 : 2); poster++) {
                    SendBatch batch = side.queuePair.newSendBatch(2);
                    posters.add(CompletableFuture.runAsync(
                            () -> postForEver(side, batch, confined, busy), Thread.ofPlatform()::start));
                }
                busy.await();
                closers.get(round % closers.size()).accept(side);

                for (CompletableFuture<Void> poster : posters) {
                    assertThatThrownBy(poster::join)
                            .cause()
                            .isInstanceOf(IllegalStateException.class)
                            .hasMessageContaining("closed");
                }
            }
        }
    }

    private static void postForEver(Side side, SendBatch batch, boolean confined, CountDownLatch busy) {
        if (confined) {
            side.queuePair.confineTo(Thread.currentThread());
            side.queue.confineTo(Thread.currentThread());
        }
        Completions done = side.queue.newBuffer(4);
        busy.countDown();
        while (true) {
            if (batch.pending() == 0) {
                batch.write(1, side.region, 0, 64, side.region.remoteView(), 0).inline();
                batch.read(2, side.region, 0, 8, side.region.remoteView(), 0).signaled();
            }
            batch.post();
            side.queuePair.write(
                    3, side.region, 0, 64, side.region.remoteView(), 0, SendFlags.INLINE.and(SendFlags.SIGNALED));
            side.queue.poll(done);
        }
    }

    @Test
    void failedReadDoesNotKeepClosedRegionsMapped() throws Exception {
        try (Side side = Side.connectedToItself()) {
            long before = addresses.hugeMappings();
            MemoryRegion huge = side.domain.allocate(HUGE, Access.ON_DEMAND);
            side.queuePair.receive(1, huge, 0, 8);
            side.queuePair.read(2, huge, 0, 8, new RemoteRegion(4096, 8, 1), 0, SendFlags.SIGNALED);
            assertThat(side.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
            assertThat(side.next().status()).isEqualTo(CompletionStatus.FLUSHED);
            huge.close();
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void lateWriteCannotLandInTheRegionThatGotItsKey() throws Exception {
        try (Side side = Side.connectedToItself()) {
            MemoryRegion old = side.domain.allocate(1 << 16, Access.REMOTE_WRITE);
            old.close();
            MemoryRegion next = side.domain.allocate(1 << 16, Access.REMOTE_WRITE);
            assertThat(next.remoteView().key()).isEqualTo(old.remoteView().key());

            side.fill(0, 64, 1);
            side.batch.write(1, side.region, 0, 64, old.remoteView(), 0).signaled();
            assertThat(side.postAndAwait().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
            assertThat(next.segment().toArray(JAVA_BYTE)).containsOnly(0);
        }
    }

    @Test
    void closedQueuesHoldNoDirectMemory() {
        BufferPoolMXBean direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .findFirst()
                .orElseThrow();
        try (Side side = Side.create()) {
            long before = direct.getMemoryUsed();
            List<Object> reachable = new ArrayList<>();
            for (int round = 0; round < 100; round++) {
                try (CompletionQueue queue = side.device.createCompletionQueue(16);
                        RcQueuePair queuePair =
                                side.domain.createRcQueuePair(side.options().completions(queue))) {
                    reachable.add(queuePair);
                }
            }
            assertThat(direct.getMemoryUsed()).isLessThanOrEqualTo(before);
            assertThat(reachable).hasSize(100);
        }
    }

    @Test
    void hostMemoryKeepsItsAddressesForALateReceive() throws Exception {
        try (Side side = Side.connectedToItself()) {
            try (HostMemory memory = HostMemory.allocate(4096);
                    MemoryRegion region = side.domain.register(memory)) {
                side.queuePair.receive(1, region, 0, 8);
                sendUnpolled(side, side.queuePair, 8);
            }
            assertThat(side.take(1)).containsExactly(1L);
        }
    }
}
