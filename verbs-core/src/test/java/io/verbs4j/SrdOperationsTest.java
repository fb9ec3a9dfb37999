package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.verbs4j.testing.Efa;
import io.verbs4j.testing.Rdma;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Efa.Required
class SrdOperationsTest extends TwoSrdSides {
    private static final int SLOT = 9000;

    private int largestSend() {
        return (int) near.device.port(1).attributes().maxMessageSize();
    }

    @Test
    void messagesOfEverySizeArriveOnceWithTheirBytes() throws Exception {
        int[] lengths = new Random(1).ints(SrdSide.DEPTH, 0, largestSend()).toArray();
        System.arraycopy(new int[] {0, 1, 16, 17, largestSend()}, 0, lengths, 0, 5);
        List<byte[]> sent = new ArrayList<>();
        for (int i = 0; i < lengths.length; i++) {
            assertThat(far.queuePair.receive(1000L + i, far.region, (long) i * SLOT, SLOT))
                    .isTrue();
            sent.add(near.fill((long) i * SLOT, lengths[i], i));
        }
        for (int i = 0; i < lengths.length; i++) {
            assertThat(near.queuePair.sendWithImmediate(
                            Long.MIN_VALUE + i, near.region, (long) i * SLOT, lengths[i], toFar, i))
                    .isTrue();
        }

        List<Long> completed = new ArrayList<>();
        List<Long> arrived = new ArrayList<>();
        for (int i = 0; i < lengths.length; i++) {
            completed.add(near.nextSuccess().id() - Long.MIN_VALUE);
            Completions done = far.nextSuccess();
            assertThat(done.operation()).isEqualTo(Operation.RECEIVE);
            assertThat(done.senderNumber()).isEqualTo(near.queuePair.number());
            assertThat(far.bytes((done.id() - 1000) * SLOT, done.length())).isEqualTo(sent.get(done.immediate()));
            arrived.add((long) done.immediate());
        }
        assertThat(completed)
                .containsExactlyInAnyOrderElementsOf(arrived)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, lengths.length).boxed().toList());
    }

    @Test
    @Tag(Efa.RIG)
    void theRigReordersArrivalsAndCompletions() throws Exception {
        SrdSendBatch batch = near.queuePair.newSendBatch(SrdSide.DEPTH);
        for (int i = 0; i < SrdSide.DEPTH; i++) {
            far.queuePair.receive(i, far.region, 0, 8);
            batch.sendWithImmediate(i, near.region, 0, 8, toFar, i);
        }
        batch.post();

        List<Long> completed = new ArrayList<>();
        List<Integer> arrived = new ArrayList<>();
        for (int i = 0; i < SrdSide.DEPTH; i++) {
            completed.add(near.nextSuccess().id());
            arrived.add(far.nextSuccess().immediate());
        }
        assertThat(completed).isNotEqualTo(completed.stream().sorted().toList());
        assertThat(arrived).isNotEqualTo(arrived.stream().sorted().toList());
    }

    @Test
    void aListGathersAndAnInlineSendIsCopiedAtOnce() throws Exception {
        byte[] whole = near.fill(0, 300, 1);
        far.queuePair.receive(1, far.region, 0, 1 << 16); // The device counts a receive's bytes in 16 bits.
        SrdSendBatch batch = near.queuePair.newSendBatch(1);
        batch.send(2, near.region, 0, 10, toFar).and(near.region, 10, 290);
        batch.post();
        assertThat(far.bytes(0, far.nextSuccess().length())).isEqualTo(whole);

        byte[] small = near.fill(0, 16, 2);
        near.queuePair.send(3, near.region, 0, 16, toFar);
        near.fill(0, 16, 3);
        far.queuePair.receive(4, far.region, 0, 16);
        assertThat(far.bytes(0, far.nextSuccess().length())).isEqualTo(small);
    }

    @Test
    void aFullQueueTakesTheStartOfAListAndTheRestLater() throws Exception {
        SrdSendBatch batch = near.queuePair.newSendBatch(10);
        for (int i = 0; i < SrdSide.DEPTH - 4; i++) {
            near.queuePair.send(i, near.region, 0, 8, toFar);
        }
        for (int i = 0; i < 10; i++) {
            batch.send(SrdSide.DEPTH - 4L + i, near.region, 0, 8, toFar);
        }

        assertThat(List.of(batch.post(), batch.post(), batch.pending())).containsExactly(4, 0, 6);
        assertThat(near.queuePair.send(-1, near.region, 0, 8, toFar)).isFalse();
        List<Long> completed = new ArrayList<>();
        while (completed.size() < SrdSide.DEPTH + 6) {
            far.queuePair.receive(0, far.region, 0, 8);
            far.nextSuccess();
            completed.add(near.nextSuccess().id());
            batch.post();
        }
        assertThat(completed)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, SrdSide.DEPTH + 6).boxed().toList());
    }

    @Test
    void aReadMovesItsBytesOrIsRefusedAtOnce() throws Exception {
        byte[] data = far.fill(5, 500_000, 1);
        far.handleOf(near);
        if (near.device.attributes().supportsReads()) {
            near.queuePair.read(7, near.region, 9, data.length, toFar, remote, 5);
            Completions done = near.nextSuccess();
            assertThat(List.of(done.id(), done.operation())).containsExactly(7L, Operation.READ);
            assertThat(near.bytes(9, data.length)).isEqualTo(data);
        } else {
            assertThatThrownBy(() -> near.queuePair.read(7, near.region, 0, 8, toFar, remote, 0))
                    .isInstanceOf(UnsupportedVerbException.class)
                    .hasMessageContaining("instance");
        }
    }

    @Test
    void aWriteMovesItsBytesOrIsRefusedAtOnce() throws Exception {
        byte[] data = near.fill(5, 500_000, 1);
        far.handleOf(near);
        SrdSendBatch batch = near.queuePair.newSendBatch(2);
        if (near.device.attributes().supportsWrites()) {
            far.queuePair.receive(1, far.region, 0, 0);
            batch.write(2, near.region, 5, 100_000, toFar, remote, 9);
            batch.writeWithImmediate(3, near.region, 100_005, 400_000, toFar, remote, 100_009, -5);
            batch.post();
            assertThat(List.of(
                            near.nextSuccess().operation(), near.nextSuccess().operation()))
                    .containsOnly(Operation.WRITE);
            Completions done = far.nextSuccess();
            assertThat(List.of(done.immediate(), done.length())).containsExactly(-5, 400_000);
            assertThat(far.bytes(9, data.length)).isEqualTo(data);
        } else {
            assertThatThrownBy(() -> batch.write(2, near.region, 0, 8, toFar, remote, 0))
                    .isInstanceOf(UnsupportedVerbException.class)
                    .hasMessageContaining("instance");
        }
    }

    @Test
    @Tag(Efa.RIG)
    @Tag(Efa.WRITES)
    void anUnsolicitedWriteNeedsNoReceiveAndTakesNone() throws Exception {
        SrdQueuePair from = near.domain.createSrdQueuePair(near.options().unsolicitedWrites(true));
        CompletionQueue arrivals = far.device.createCompletionQueue(256);
        SrdQueuePair to = far.domain.createSrdQueuePair(
                far.options().completions(arrivals).unsolicitedWrites(true));
        AddressHandle handle = from.createAddressHandle(to.localAddress());
        far.handleOf(near);
        byte[] data = near.fill(0, 20_000, 1);
        to.receive(77, far.region, 50_000, 100);
        Completions done = arrivals.newBuffer(1);

        from.writeWithImmediate(1, near.region, 0, data.length, handle, remote, 0, 5);
        arrivals.await(done, Duration.ofSeconds(30));
        done.next();
        assertThat(done.immediate()).isEqualTo(5);
        assertThat(far.bytes(0, data.length)).isEqualTo(data);
        from.send(2, near.region, 0, 100, handle);
        arrivals.await(done, Duration.ofSeconds(30));
        done.next();
        assertThat(done.id()).isEqualTo(77);
    }

    @ParameterizedTest
    @ValueSource(strings = {"always", "never"})
    void postingAndPollingAllocateNothing(String criticalCalls) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        System.setProperty("verbs4j.criticalCalls", criticalCalls);
        try (SrdSide side = new SrdSide(Rdma.device())) {
            AddressHandle self = side.handleOf(side);
            SrdSendBatch batch = side.queuePair.newSendBatch(31);
            Completions done = side.queue.newBuffer(16);
            long least = Long.MAX_VALUE;
            // The JVM allocates a little as it links and compiles, so the best of several passes counts.
            for (int pass = 0; pass < 30 && least > 0; pass++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int round = 0; round < 100; round++) {
                    for (int i = 0; i < 32; i++) {
                        side.queuePair.receive(i, side.region, 1000, 100);
                    }
                    side.queuePair.send(0, side.region, 0, 100, self);
                    for (int i = 0; i < 31; i++) {
                        batch.send(i, side.region, 0, i, self);
                    }
                    batch.post();
                    for (int left = 64; left > 0; Thread.onSpinWait()) {
                        left -= side.queue.poll(done);
                        while (done.next()) {
                            done.requireSuccess();
                        }
                    }
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).isZero();
        } finally {
            System.clearProperty("verbs4j.criticalCalls");
        }
    }

    /** The provider holds a spin lock from one call of a post to the next, and its poll takes that lock. */
    @Test
    void oneThreadPostsWhileAnotherPollsAndTheCollectorRuns() throws Exception {
        AtomicBoolean ends = new AtomicBoolean();
        AddressHandle self = near.handleOf(near);
        CompletableFuture<Long> poster = CompletableFuture.supplyAsync(
                () -> {
                    long posted = 0;
                    for (long receives = 0; !ends.get(); Thread.onSpinWait()) {
                        receives += receives == posted && near.queuePair.receive(0, near.region, 1000, 8) ? 1 : 0;
                        posted += receives > posted && near.queuePair.send(posted, near.region, 0, 8, self) ? 1 : 0;
                    }
                    return posted;
                },
                task -> Thread.ofPlatform().start(task));
        Thread.ofPlatform().start(() -> {
            for (int i = 0; i < 30; i++) {
                System.gc();
                LockSupport.parkNanos(10_000_000);
            }
            ends.set(true);
        });

        Completions done = near.queue.newBuffer(16);
        long sends = 0;
        long sumOfIds = 0;
        while (!poster.isDone() || sends < poster.get()) {
            for (near.queue.poll(done); done.next(); ) {
                done.requireSuccess();
                sends += done.isReceive() ? 0 : 1;
                sumOfIds += done.id();
            }
            Thread.onSpinWait();
        }
        assertThat(sumOfIds).isPositive().isEqualTo(sends * (sends - 1) / 2);
    }
}
