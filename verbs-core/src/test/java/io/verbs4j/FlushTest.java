package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Rdma;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Closing one queue pair of several on a completion queue loses no completion, whoever polls. */
@Rdma.Required
class FlushTest extends TwoSides {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static List<Long> pollAll(CompletionQueue queue) {
        List<Long> ids = new ArrayList<>();
        Completions done = queue.newBuffer(3);
        while (queue.poll(done) > 0) {
            while (done.next()) {
                ids.add(done.id());
            }
        }
        return ids;
    }

    @Test
    void thePollerItselfMayCloseAndThenGetsEachRequestOnce() throws Exception {
        RcQueuePair sender = near.domain.createRcQueuePair(near.options());
        RcQueuePair leaving = far.domain.createRcQueuePair(far.options());
        join(sender, leaving);
        far.queue.confineTo(Thread.currentThread());
        byte[] data = near.fill(0, 16, 1);
        for (long id = 1; id <= 3; id++) {
            leaving.receive(id, far.region, 16 * id, 16);
        }
        far.queuePair.receive(4, far.region, 100, 16);
        sender.send(0, near.region, 0, 16, SIGNALED);
        near.queuePair.send(0, near.region, 0, 16, SIGNALED);
        near.take(2);
        // These wait for receives that are never posted, and fill the send queue.
        List<Long> expected = new ArrayList<>(List.of(1L, 2L, 3L, 4L));
        for (long id = 10; leaving.send(id, far.region, 0, 8, SIGNALED); id++) {
            expected.add(id);
        }

        assertThat(leaving.flushAndClose(PATIENCE)).isTrue();

        assertThat(pollAll(far.queue)).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(far.bytes(16, 16)).isEqualTo(far.bytes(100, 16)).isEqualTo(data);
        assertThatIllegalStateException()
                .isThrownBy(() -> leaving.receive(5, far.region, 0, 8))
                .withMessageContaining("closed");
        assertThat(leaving.flushAndClose(PATIENCE)).isFalse();
    }

    @Test
    void messagesTakenFromASharedQueueAreKept() throws Exception {
        SharedReceiveQueue shared = far.domain.createSharedReceiveQueue(8, 1);
        RcQueuePair sender = near.domain.createRcQueuePair(near.options());
        RcQueuePair leaving = far.domain.createRcQueuePair(far.options().sharedReceives(shared));
        join(sender, leaving);
        byte[] data = near.fill(0, 48, 1);
        for (int id = 0; id < 5; id++) {
            shared.receive(id, far.region, 16L * id, 16);
        }
        for (int id = 0; id < 3; id++) {
            sender.send(id, near.region, 16L * id, 16, SIGNALED);
        }
        near.take(3);

        assertThat(leaving.flushAndClose(PATIENCE)).isTrue();

        assertThat(far.take(3)).containsExactly(0L, 1L, 2L);
        assertThat(pollAll(far.queue)).isEmpty();
        assertThat(far.bytes(0, 48)).isEqualTo(data);
    }

    @Test
    void sleepingPollerSeesEachRequestOnceWhileAnotherThreadPosts() throws Exception {
        CompletionChannel channel = near.device.createCompletionChannel();
        CompletionQueue queue = channel.createCompletionQueue(4096);
        List<Long> seen = Collections.synchronizedList(new ArrayList<>());
        Thread poller = Thread.ofPlatform().start(() -> {
            try {
                Optional<CompletionQueue> ready = channel.next(PATIENCE);
                while (ready.isPresent()) {
                    seen.addAll(pollAll(ready.get()));
                    ready = channel.next(PATIENCE);
                }
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
        });
        List<Long> posted = new ArrayList<>();
        for (int round = 0; round < 10; round++) {
            RcQueuePair leaving = near.domain.createRcQueuePair(near.options().completions(queue));
            join(leaving, far.domain.createRcQueuePair(far.options()));
            CountDownLatch busy = new CountDownLatch(20);
            CompletableFuture<Void> poster = CompletableFuture.runAsync(
                    () -> {
                        while (true) {
                            if (leaving.write(posted.size(), near.region, 0, 64, remote, 0, SIGNALED)) {
                                posted.add((long) posted.size());
                                busy.countDown();
                            } else {
                                LockSupport.parkNanos(20_000);
                            }
                        }
                    },
                    Thread.ofPlatform()::start);
            busy.await();
            assertThat(leaving.flushAndClose(PATIENCE)).isTrue();
            assertThatThrownBy(poster::join)
                    .cause()
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("closed");
        }
        channel.wakeUp();
        poller.join();
        assertThat(seen).isEqualTo(posted);
    }

    @Test
    void datagramQueuePairFlushesToo() throws Exception {
        UdQueuePair datagrams = near.domain.createUdQueuePair(near.options());
        datagrams.receive(1, near.region, 0, 100);
        assertThat(datagrams.flushAndClose(PATIENCE)).isTrue();
        assertThat(pollAll(near.queue)).containsExactly(1L);
    }

    @Test
    void bothEndsKnowWhyTheyFailedAndThePollerIsStillTold() throws Exception {
        assertThat(near.queuePair.failure()).isEmpty();
        near.queuePair.read(7, near.region, 0, 8, new RemoteRegion(remote.address(), 8, remote.key() + 1), 0, SIGNALED);
        while (near.queuePair.failure().isEmpty() || far.queuePair.state() != QpState.ERROR) {
            Thread.sleep(1);
        }
        assertThat(near.queuePair.failure().orElseThrow()).hasMessageContaining("REMOTE_ACCESS_ERROR");
        assertThat(near.next().id()).isEqualTo(7);
        near.queuePair.reset();
        assertThat(near.queuePair.failure()).isEmpty();
    }

    @Test
    void interruptedCloseShowsThePollerNothingButRequests() {
        far.queuePair.receive(1, far.region, 0, 8);
        Thread.currentThread().interrupt();
        assertThatExceptionOfType(InterruptedException.class).isThrownBy(() -> far.queuePair.flushAndClose(PATIENCE));
        assertThat(pollAll(far.queue)).isSubsetOf(1L);
    }

    @Test
    void eventsOfTheOldConnectionDoNotFailTheNewOne() throws Exception {
        near.queuePair.write(
                1, near.region, 0, 8, new RemoteRegion(remote.address(), 8, remote.key() + 1), 0, SIGNALED);
        assertThat(near.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        Thread.sleep(50);
        far.queuePair.reset();
        assertThat(far.queuePair.failure()).isEmpty();
    }
}
