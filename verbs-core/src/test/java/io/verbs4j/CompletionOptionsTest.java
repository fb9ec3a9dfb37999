package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Vectors, resizing, solicited waits, waking and timestamps, on real providers. */
@Rdma.Required
class CompletionOptionsTest extends TwoSides {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private RcQueuePair sender;
    private RcQueuePair receiver;

    private void connectTo(CompletionQueue queue) {
        sender = near.domain.createRcQueuePair(near.options());
        receiver = far.domain.createRcQueuePair(far.options().completions(queue));
        join(sender, receiver);
    }

    private void send(long id, SendFlags flags) throws InterruptedException {
        receiver.receive(id, far.region, 16 * id, 16);
        sender.sendWithImmediate(id, near.region, 16 * id, 16, (int) id, SIGNALED.and(flags));
        near.take(1);
    }

    private static <T> FutureTask<T> asleepIn(Callable<T> wait) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(wait);
        Thread waiter = Thread.startVirtualThread(task);
        while (waiter.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
        return task;
    }

    @Test
    void onlyASolicitedMessageEndsTheSleepOnTheLastVector() throws Exception {
        int vectors = far.device.attributes().completionVectors();
        CqOptions options = CqOptions.ofCapacity(16).solicitedOnly(true).vector(vectors - 1);
        CompletionChannel channel = far.device.createCompletionChannel();
        connectTo(channel.createCompletionQueue(options));

        send(1, SendFlags.NONE);
        assertThat(channel.next(Duration.ofMillis(200))).isEmpty();
        send(2, SendFlags.SOLICITED);
        assertThat(channel.await(PATIENCE).poll(far.done)).isEqualTo(2);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> channel.createCompletionQueue(options.vector(vectors)))
                .withMessageContaining("vector");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> far.device.createCompletionQueue(options))
                .withMessageContaining("CompletionChannel");
    }

    @Test
    void resizingKeepsCompletionsAndTheirBytes() throws Exception {
        CompletionQueue queue = far.device.createCompletionQueue(4);
        connectTo(queue);
        byte[] data = near.fill(0, 96, 1);
        for (int id = 0; id < 6; id++) {
            send(id, SendFlags.NONE);
            if (id == 2) {
                queue.resize(1000);
                assertThat(queue.capacity()).isGreaterThanOrEqualTo(1000);
            }
        }
        queue.resize(2);
        assertThat(queue.capacity()).isLessThan(1000);

        assertThat(queue.poll(far.done)).isEqualTo(6);
        for (int id = 0; far.done.next(); id++) {
            assertThat(far.done.immediate()).isEqualTo(id);
        }
        assertThat(far.bytes(0, 96)).isEqualTo(data);
        send(7, SendFlags.NONE);
        assertThat(queue.await(far.done, PATIENCE)).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void wakeUpEndsOneWaitNowOrLater(boolean sleeps) throws Exception {
        CqOptions options = CqOptions.ofCapacity(4).spin(Duration.ofMillis(1)).longestPause(Duration.ofHours(1));
        CompletionQueue queue = sleeps
                ? far.device.createCompletionChannel().createCompletionQueue(options)
                : far.device.createCompletionQueue(options);
        FutureTask<Integer> waiting = asleepIn(() -> queue.await(far.done, Duration.ofHours(1)));
        queue.wakeUp();
        assertThat(waiting.get()).isZero();

        queue.wakeUp();
        assertThat(queue.await(far.done, PATIENCE)).isZero();
        assertThatExceptionOfType(CompletionTimeoutException.class)
                .isThrownBy(() -> queue.await(far.done, Duration.ofMillis(5)));
    }

    @Test
    void descriptorIsReadableWhileTheChannelHasNews() throws Exception {
        CompletionChannel channel = far.device.createCompletionChannel();
        CompletionQueue queue = channel.createCompletionQueue(16);
        connectTo(queue);
        Path info = Path.of("/proc/self/fdinfo/" + channel.descriptor());
        Callable<Boolean> readable = () -> !Pattern.compile("eventfd-count: +0\\n")
                .matcher(Files.readString(info))
                .find();
        for (int id = 0; id < 3; id++) {
            assertThat(readable.call()).isFalse();
            send(id, SendFlags.NONE);
            while (!readable.call()) {
                Thread.sleep(1);
            }
            assertThat(channel.next(Duration.ZERO)).containsSame(queue);
            assertThat(queue.poll(far.done)).isOne();
            assertThat(channel.next(Duration.ZERO)).isEmpty();
        }
        channel.wakeUp();
        assertThat(readable.call()).isTrue();
    }

    @Test
    void timestampsRiseOrAreRefused() throws Exception {
        CqOptions options = CqOptions.ofCapacity(16).timestamps(true);
        if (far.device.attributes().timestampMask() == 0) {
            assertThat(Rdma.kind()).isNotEqualTo("rig");
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> far.device.createCompletionQueue(options));
            return;
        }
        CompletionQueue queue = far.device.createCompletionChannel().createCompletionQueue(options);
        connectTo(queue);
        byte[] data = near.fill(0, 32, 1);
        send(0, SendFlags.NONE);
        assertThat(queue.await(far.done, PATIENCE)).isOne();
        far.done.next();
        long first = far.done.timestamp();
        Thread.sleep(20);
        send(1, SendFlags.NONE);
        receiver.receive(9, far.region, 0, 8);
        assertThat(receiver.flushAndClose(PATIENCE)).isTrue();

        assertThat(queue.poll(far.done)).isEqualTo(2);
        far.done.next();
        assertThat((far.done.timestamp() - first) / far.device.attributes().clockKilohertz())
                .isBetween(19L, PATIENCE.toMillis());
        assertThat(List.of(far.done.immediate(), far.done.length(), far.done.queuePairNumber()))
                .containsExactly(1, 16, receiver.number());
        assertThat(far.bytes(0, 32)).isEqualTo(data);
        far.done.next();
        assertThat(far.done.status()).isEqualTo(CompletionStatus.FLUSHED);
        assertThatIllegalStateException()
                .isThrownBy(() -> {
                    near.queuePair.write(1, near.region, 0, 8, remote, 0, SIGNALED);
                    near.next().timestamp();
                })
                .withMessageContaining("CqOptions.timestamps");
    }

    @Test
    @Tag(SoftRoce.ONLY)
    void overflowIsNamedAndThePeerIsNotBlamed() throws Exception {
        CompletionQueue small = near.device.createCompletionQueue(1);
        RcQueuePair flooding = near.domain.createRcQueuePair(near.options().completions(small));
        join(flooding, far.domain.createRcQueuePair(far.options()));
        for (int id = 0; id < 8; id++) {
            flooding.write(id, near.region, 0, 8, remote, 0, SIGNALED);
        }
        assertThat(near.device.awaitEvent(PATIENCE).orElseThrow().completionQueue())
                .containsSame(small);
        small.poll(near.done);
        assertThatThrownBy(() -> {
                    while (true) {
                        small.await(near.done, PATIENCE);
                    }
                })
                .hasMessageContaining("has overflowed");
        assertThat(flooding.failure().orElseThrow()).hasMessageContaining("has overflowed");
    }
}
