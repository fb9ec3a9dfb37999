package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Mlx5Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Waits end by time, interrupt or close, and hold no carrier meanwhile. */
@Mlx5Rig.Required
class WaitingTest {
    static final Duration FOR_EVER = Duration.ofSeconds(Long.MAX_VALUE);

    private Side side;
    private CompletionChannel channel;
    private CompletionQueue queue;

    @BeforeEach
    void open() {
        side = Side.create();
        channel = side.device.createCompletionChannel();
        queue = channel.createCompletionQueue(16);
    }

    @AfterEach
    void close() {
        side.close();
    }

    private Callable<Object> waitOn(String what) {
        return switch (what) {
            case "queue" -> () -> queue.await(queue.newBuffer(1), FOR_EVER);
            case "channel" -> () -> channel.await(FOR_EVER);
            default -> () -> side.device.awaitEvent(FOR_EVER);
        };
    }

    static Thread asleep(FutureTask<?> task) throws InterruptedException {
        Thread thread = Thread.startVirtualThread(task);
        while (thread.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
        return thread;
    }

    /** There are more waiters than the scheduler may ever have carriers, so the last would not start if they held one. */
    @ParameterizedTest
    @ValueSource(strings = {"queue", "channel", "device"})
    void manyVirtualThreadsWaitUntilInterruptedOrClosed(String what) throws Exception {
        List<FutureTask<Object>> waits = new ArrayList<>();
        Thread last = null;
        for (int count = 0; count < 300; count++) {
            waits.add(new FutureTask<>(waitOn(what)));
            last = asleep(waits.getLast());
        }
        last.interrupt();
        assertThatThrownBy(waits.removeLast()::get).hasCauseInstanceOf(InterruptedException.class);

        side.close();
        assertThat(waits)
                .allSatisfy(each -> assertThatThrownBy(each::get)
                        .cause()
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("closed"));
    }

    @Test
    void timeRunsOut() throws Exception {
        Duration brief = Duration.ofMillis(10);
        assertThatExceptionOfType(CompletionTimeoutException.class).isThrownBy(() -> queue.await(side.done, brief));
        assertThatExceptionOfType(CompletionTimeoutException.class).isThrownBy(() -> channel.await(brief));
        assertThat(side.device.awaitEvent(brief)).isEmpty();
    }

    @Test
    void noCompletionIsMissedBetweenPollingAndSleeping() throws Exception {
        RcQueuePair queuePair =
                side.domain.createRcQueuePair(side.options().completions(queue).sendDepth(1));
        queuePair.connect(queuePair.localAddress());
        FutureTask<Long> consumer = new FutureTask<>(() -> {
            long taken = 0;
            while (taken < 5000) {
                taken += queue.await(side.done, FOR_EVER);
            }
            return taken;
        });
        Thread.startVirtualThread(consumer);
        for (int posted = 0; posted < 5000; ) {
            posted += queuePair.write(0, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.SIGNALED) ? 1 : 0;
        }
        assertThat(consumer.get()).isEqualTo(5000);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 16})
    void eachCompletionWakesAChannelOnce(int bufferCapacity) throws Exception {
        RcQueuePair queuePair = side.domain.createRcQueuePair(side.options().completions(queue));
        queuePair.connect(queuePair.localAddress());
        Completions done = queue.newBuffer(bufferCapacity);

        for (int round = 0; round < 20; round++) {
            queuePair.write(round, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.SIGNALED);
            assertThat(channel.await(FOR_EVER)).isSameAs(queue);
            Thread.sleep(5); // time for a second event, had the queue been armed before this poll
            assertThat(queue.poll(done)).isOne();
            assertThatExceptionOfType(CompletionTimeoutException.class)
                    .isThrownBy(() -> channel.await(Duration.ofMillis(10)));
        }
    }

    @Test
    void queueThatOneThreadEmptiedWakesAnotherThatWasWaitingAlready() throws Exception {
        RcQueuePair queuePair = side.domain.createRcQueuePair(side.options().completions(queue));
        queuePair.connect(queuePair.localAddress());
        queuePair.write(1, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.SIGNALED);
        channel.await(FOR_EVER);
        FutureTask<Object> other = new FutureTask<>(waitOn("channel"));
        asleep(other);

        assertThat(queue.poll(side.done)).isOne();
        queuePair.write(2, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.SIGNALED);

        assertThat(other.get()).isSameAs(queue);
    }
}
