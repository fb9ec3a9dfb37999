package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.sun.management.ThreadMXBean;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An event loop that sleeps in its own way, and that a queue's listener wakes. */
@Mlx5Rig.Required
class NotificationTest {
    private Side side;
    private CompletionChannel channel;
    private CompletionQueue queue;
    private RemoteRegion remote;

    @BeforeEach
    void open() {
        side = new Side(Device.open(Rdma.device()), options -> options);
        channel = side.device.createCompletionChannel();
        queue = channel.createCompletionQueue(16);
        remote = side.region.remoteView();
    }

    @AfterEach
    void close() {
        side.close();
    }

    private RcQueuePair loopbackOn(CompletionQueue completions) {
        RcQueuePair queuePair = side.domain.createRcQueuePair(side.options().completions(completions));
        queuePair.connect(queuePair.localAddress());
        return queuePair;
    }

    private void write(RcQueuePair queuePair) {
        queuePair.write(0, side.region, 0, 8, remote, 64, SendFlags.SIGNALED);
    }

    @Test
    void eachRequestBringsOneNotificationOnTheEventsThread() throws Exception {
        BlockingQueue<String> threads = new LinkedBlockingQueue<>();
        queue.onNotification(() -> threads.add(Thread.currentThread().getName()));
        RcQueuePair queuePair = loopbackOn(queue);
        for (int round = 0; round < 3; round++) {
            queue.requestNotification();
            write(queuePair);
            assertThat(threads.poll(30, TimeUnit.SECONDS)).isEqualTo("verbs4j-events");

            write(queuePair);
            assertThat(threads.poll(50, TimeUnit.MILLISECONDS)).isNull();
            for (int taken = 0; taken < 2; ) {
                taken += queue.poll(side.done);
            }
        }
    }

    @Test
    void eachQueueOfAChannelHasItsOwnListener() throws Exception {
        BlockingQueue<CompletionQueue> told = new LinkedBlockingQueue<>();
        List<CompletionQueue> queues = new ArrayList<>();
        for (int count = 0; count < 20; count++) {
            CompletionQueue each = channel.createCompletionQueue(16);
            each.onNotification(() -> told.add(each));
            queues.add(each);
        }
        Collections.shuffle(queues, new Random(1));
        for (CompletionQueue each : queues) {
            try (each;
                    RcQueuePair queuePair = loopbackOn(each)) {
                each.requestNotification();
                write(queuePair);
                assertThat(told.poll(30, TimeUnit.SECONDS)).isSameAs(each);
            }
        }
    }

    @Test
    void failureOfTheDeviceIsToldEvenToALateListener() throws Exception {
        Semaphore told = new Semaphore(0);
        queue.onNotification(told::release);
        assertThat(side.device.hasFailed()).isFalse();

        Mlx5Rig.reset(Rdma.device());
        assertThat(told.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
        assertThat(side.device.hasFailed()).isTrue();

        Semaphore late = new Semaphore(0);
        queue.onNotification(late::release);
        assertThat(late.availablePermits()).isOne();
    }

    @Test
    void queueMustBeOpenAndHaveAChannel() {
        assertThatIllegalStateException()
                .isThrownBy(side.queue::requestNotification)
                .withMessageContaining("CompletionChannel");
        assertThatIllegalStateException()
                .isThrownBy(() -> side.queue.onNotification(() -> {}))
                .withMessageContaining("CompletionChannel");
        queue.close();
        assertThatIllegalStateException().isThrownBy(queue::requestNotification).withMessageContaining("closed");
        assertThatIllegalStateException()
                .isThrownBy(() -> queue.onNotification(() -> {}))
                .withMessageContaining("closed");
    }

    /** The cycles are too few for C2, so the result does not depend on escape analysis. */
    @Test
    void cycleAllocatesNothing() {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        Thread loop = Thread.currentThread();
        AtomicReference<Thread> notifier = new AtomicReference<>();
        queue.onNotification(() -> {
            notifier.set(Thread.currentThread());
            LockSupport.unpark(loop);
        });
        RcQueuePair queuePair = loopbackOn(queue);
        long events = cycle(queuePair, notifier).threadId();

        long least = Long.MAX_VALUE;
        for (int round = 0; round < 10; round++) {
            long before = threads.getThreadAllocatedBytes(events);
            long ownBefore = threads.getCurrentThreadAllocatedBytes();
            for (int count = 0; count < 100; count++) {
                cycle(queuePair, notifier);
            }
            long own = threads.getCurrentThreadAllocatedBytes() - ownBefore;
            least = Math.min(least, own + threads.getThreadAllocatedBytes(events) - before);
        }
        assertThat(least).isZero();
    }

    /** Returns the thread that ran the listener. */
    private Thread cycle(RcQueuePair queuePair, AtomicReference<Thread> notifier) {
        queue.requestNotification();
        write(queuePair);
        while (notifier.get() == null) {
            LockSupport.park();
        }
        if (queue.poll(side.done) != 1 || side.device.hasFailed()) {
            throw new AssertionError("The notification came without its completion.");
        }
        return notifier.getAndSet(null);
    }
}
