package io.verbs4j;

import static io.verbs4j.AddressSpace.HUGE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stand-in poisons what it frees and touches buffers as mlx5 does, so a broken rule here crashes the JVM. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LifetimeTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    private final AddressSpace addresses = new AddressSpace();

    @Test
    void deviceClosesItsChildrenInDependencyOrderOnce() {
        Side side = Side.connectedToItself();
        side.device.close();
        side.device.close();
        side.region.close();
        side.queuePair.close();

        assertThat(standIn.calls())
                .extracting(StandIn.Call::name)
                .endsWith("rts", "destroy_qp", "dereg_mr", "dealloc_pd", "destroy_cq", "close_device");
        assertThatIllegalStateException().isThrownBy(() -> side.region.segment().get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(side.batch::post).withMessageContaining("queue pair is closed");
        assertThatIllegalStateException().isThrownBy(() -> side.queue.poll(side.done));
        assertThatIllegalStateException().isThrownBy(() -> side.domain.allocate(1));
        assertThatIllegalStateException().isThrownBy(() -> side.device.port(1).gids());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ibv_open_device",
                "ibv_query_device",
                "ibv_alloc_pd",
                "ibv_create_cq",
                "ibv_reg_mr",
                "ibv_query_port",
                "ibv_create_qp"
            })
    void failureDuringSetUpNamesTheVerbAndLeavesNothing(String verb) {
        standIn.set("FAIL", verb + ":12");

        assertThatThrownBy(Side::create).isInstanceOfSatisfying(VerbsException.class, failure -> {
            assertThat(failure.verb()).isEqualTo(verb);
            assertThat(failure.errno()).isEqualTo(12);
        });
        assertThat(standIn.liveObjects()).isZero();
    }

    @Test
    void failedRegistrationExplainsItselfAndUnmaps() throws IOException {
        try (Side side = Side.create()) {
            long before = addresses.hugeMappings();
            standIn.set("FAIL", "ibv_reg_mr:12");
            assertThatThrownBy(() -> side.domain.allocate(HUGE))
                    .hasMessageContainingAll(HUGE + " bytes", "CAP_IPC_LOCK");
            standIn.set("FAIL", "ibv_reg_mr:95");
            assertThatThrownBy(() -> side.domain.allocate(HUGE)).isInstanceOf(UnsupportedVerbException.class);
            assertThat(addresses.hugeMappings()).isEqualTo(before);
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

    @Test
    void failedDeregistrationKeepsTheMemory() {
        Side side = Side.connectedToItself();
        standIn.set("FAIL", "ibv_dereg_mr:16");
        assertThatThrownBy(side.region::close).hasMessageContaining("memory is kept");
        side.writeToSelf(1).inline();
        assertThat(side.batch.post()).isOne();
        assertThatThrownBy(side::close).isInstanceOf(VerbsException.class);
        side.region.segment().set(JAVA_BYTE, 0, (byte) 1);

        standIn.unset("FAIL");
        side.close();
        assertThat(standIn.liveObjects()).isZero();
    }

    @Test
    void stagedOrRewoundRequestCannotOutliveItsRegion() {
        try (Side side = Side.connectedToItself()) {
            MemoryRegion brief = side.domain.allocate(4096);
            side.batch.write(1, brief, 0, 8, side.region.remoteView(), 0).inline();
            assertThat(side.batch.post()).isOne();
            brief.close();

            assertThat(side.batch.post()).isZero();
            side.batch.rewind();
            assertThatIllegalStateException()
                    .isThrownBy(side.batch::post)
                    .withMessageContaining("closed memory region");
            side.batch.clear();
            side.batch.write(1, brief, 0, 8, side.region.remoteView(), 0).inline();
            assertThatIllegalStateException().isThrownBy(side.batch::post);
            side.batch.clear();
            side.writeToSelf(2);
            assertThat(side.batch.post()).isOne();
        }
        assertThat(standIn.calls("destroy_qp").getFirst().number("requests")).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void closedRegionStaysMappedUntilItsReadIsPolledOrItsQueuePairIsGone(boolean poll) throws IOException {
        try (Side side = Side.connectedToItself()) {
            long before = addresses.hugeMappings();
            MemoryRegion huge = side.domain.allocate(HUGE);
            side.queuePair.read(1, huge, HUGE - 8, 8, side.region.remoteView(), 0, SendFlags.SIGNALED);
            huge.close();
            assertThat(addresses.hugeMappings()).isEqualTo(before + 1);

            if (poll) {
                assertThat(side.queue.poll(side.done)).isOne();
                side.domain.allocate(1);
            } else {
                side.queuePair.close();
            }
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void readsAreTrackedAcrossManyQueuePairsOnOneQueue() throws IOException {
        try (Side side = Side.create()) {
            long before = addresses.hugeMappings();
            MemoryRegion huge = side.domain.allocate(HUGE);
            for (int index = 0; index < 60; index++) {
                RcQueuePair queuePair = side.domain.createRcQueuePair(side.options());
                queuePair.connect(queuePair.localAddress());
                SendBatch batch = queuePair.newSendBatch(1);
                batch.read(index, huge, 0, 8, side.region.remoteView(), 0).signaled();
                batch.post();
                if (index % 3 == 0) {
                    queuePair.close();
                }
            }
            huge.close();
            Completions one = side.queue.newBuffer(1);
            for (int left = 40; left > 0; left--) {
                side.domain.allocate(1).close();
                assertThat(addresses.hugeMappings()).isEqualTo(before + 1);
                assertThat(side.queue.poll(one)).isOne();
            }
            side.domain.allocate(1).close();
            assertThat(addresses.hugeMappings()).isEqualTo(before);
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

    @Test
    void closesThatRaceWithPostsAndPollsRaiseExceptions() throws Exception {
        List<Consumer<Side>> closers =
                List.of(side -> side.region.close(), side -> side.queuePair.close(), Side::close);
        for (int round = 0; round < 300; round++) {
            try (Side side = Side.connectedToItself()) {
                CountDownLatch busy = new CountDownLatch(2);
                List<CompletableFuture<Void>> posters = new ArrayList<>();
                for (int poster = 0; poster < 2; poster++) {
                    SendBatch batch = side.queuePair.newSendBatch(2);
                    posters.add(CompletableFuture.runAsync(
                            () -> postForEver(side, batch, busy), Thread.ofPlatform()::start));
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
        assertThat(standIn.liveObjects()).isZero();
    }

    private static void postForEver(Side side, SendBatch batch, CountDownLatch busy) {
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
}
