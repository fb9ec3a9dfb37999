package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Devices grant deeper queues than are asked for, and limit how deep they can be. */
@Rdma.Required
class DepthsTest extends TwoSides {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Nothing is polled until every queue is full and flushed, which is the most that a completion queue can get. */
    @ParameterizedTest
    @CsvSource({
        // queue pairs, send depth, receive depth, inline bytes
        "1, 100, 1, 220",
        "1, 600, 300, 0",
        "1, 129, 129, 0",
        "7, 1, 1, 0",
        "5, 3, 2, 64",
        "3, 33, 5, 0"
    })
    void completionQueueSizedFromTheDepthsAskedIsNeverOverrun(int count, int sends, int receives, int inline)
            throws Exception {
        CompletionQueue queue = near.device.createCompletionQueue(count * (sends + receives));
        QpOptions options = QpOptions.on(near.device.port(1))
                .completions(queue)
                .sendDepth(sends)
                .receiveDepth(receives)
                .maxInline(inline);
        int posted = 0;
        for (int index = 0; index < count; index++) {
            RcQueuePair queuePair = near.domain.createRcQueuePair(options);
            join(queuePair, far.domain.createRcQueuePair(far.options()));
            while (queuePair.receive(posted, near.region, 0, 8)) {
                posted++;
            }
            // The peer has no receives, so these wait.
            while (queuePair.send(posted, near.region, 0, 8, SIGNALED)) {
                posted++;
            }
            queuePair.moveToError();
        }
        Thread.sleep(100);

        assertThat(posted).isBetween(count * (sends + receives), queue.capacity());
        Completions done = queue.newBuffer(256);
        for (int left = posted; left > 0; ) {
            left -= queue.await(done, PATIENCE);
        }
        assertThat(near.device.awaitEvent(Duration.ZERO).map(DeviceEvent::type))
                .isNotEqualTo(Optional.of(DeviceEvent.Type.COMPLETION_QUEUE_FAILED));
    }

    @Test
    void everyGrantedDepthFitsACompletionQueueOfTheDepthAsked() {
        for (int depth : new int[] {1, 2, 3, 4, 5, 31, 32, 33, 100, 127, 128, 129, 1025}) {
            try (CompletionQueue queue = near.device.createCompletionQueue(depth);
                    SharedReceiveQueue shared = near.domain.createSharedReceiveQueue(depth, 1);
                    UdQueuePair datagrams = near.domain.createUdQueuePair(
                            near.options().maxElements(1).sendDepth(depth).receiveDepth(depth))) {
                assertThat(List.of(shared.receiveDepth(), datagrams.sendDepth(), datagrams.receiveDepth()))
                        .allMatch(granted -> granted >= depth && granted <= queue.capacity());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sendQueueOfFifteenThousandCarriesItsBytes(boolean namesOperations) throws Exception {
        QpOptions options =
                QpOptions.on(near.device.port(1)).completions(near.queue).sendDepth(15_000);
        RcQueuePair deep =
                near.domain.createRcQueuePair(namesOperations ? options.operations(Operation.WRITE) : options);
        join(deep, far.domain.createRcQueuePair(far.options()));
        byte[] data = near.fill(0, 15_000, 1);

        for (int at = 0; at < data.length; at++) {
            SendFlags flags = at == data.length - 1 ? SIGNALED : SendFlags.NONE;
            assertThat(deep.write(at, near.region, at, 1, remote, at, flags)).isTrue();
        }

        expect(near, data.length - 1, Operation.WRITE);
        assertThat(far.bytes(0, data.length)).isEqualTo(data);
    }

    @Test
    void onlyTheNamedOperationsCanBePosted() throws Exception {
        RcQueuePair reader = near.domain.createRcQueuePair(near.options().operations(Operation.READ));
        join(reader, far.domain.createRcQueuePair(far.options().operations()));
        MemoryRegion bindable = near.domain.allocate(64, Access.WINDOW_BIND);
        byte[] data = far.fill(0, 100, 1);

        assertThat(List.<Runnable>of(
                        () -> reader.write(0, near.region, 0, 8, remote, 0, SIGNALED),
                        () -> reader.newSendBatch(1).fetchAndAdd(0, near.region, 0, remote, 0, 1),
                        () -> reader.bind(0, near.domain.createWindow(), bindable, 0, 8, SIGNALED)))
                .allSatisfy(post -> assertThatIllegalStateException()
                        .isThrownBy(post::run)
                        .withMessageContaining("QpOptions.operations"));
        reader.read(1, near.region, 0, 100, remote, 0, SIGNALED);
        expect(near, 1, Operation.READ);
        assertThat(near.bytes(0, 100)).isEqualTo(data);
        reader.drain(PATIENCE, done -> {});
    }

    /** A binding takes three blocks of mlx5's ring, so a queue full of them would overflow a ring sized for writes. */
    @Tag(Mlx5Rig.ONLY)
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void queueCanBeFilledWithBindings(boolean namesOperations) throws Exception {
        QpOptions options =
                QpOptions.on(near.device.port(1)).completions(near.queue).sendDepth(32);
        RcQueuePair binder =
                near.domain.createRcQueuePair(namesOperations ? options.operations(Operation.BIND) : options);
        join(binder, far.domain.createRcQueuePair(far.options()));
        MemoryRegion bindable = near.domain.allocate(64, Access.WINDOW_BIND);

        int posted = 0;
        while (binder.bind(posted, near.domain.createWindow(), bindable, 0, 8, SIGNALED, Access.REMOTE_READ)) {
            posted++;
        }

        assertThat(near.take(posted)).hasSize(binder.sendDepth());
    }

    @Tag(Mlx5Rig.ONLY)
    @Test
    void queueThatIsTooDeepForBindingsSaysSo() {
        RcQueuePair deep = near.domain.createRcQueuePair(
                near.options().maxElements(1).maxInline(0).sendDepth(32_768));
        MemoryRegion bindable = near.domain.allocate(64, Access.WINDOW_BIND);

        assertThatIllegalStateException()
                .isThrownBy(() -> deep.bind(0, near.domain.createWindow(), bindable, 0, 8, SIGNALED))
                .withMessageContaining("smaller send depth");
        assertThatThrownBy(() -> near.domain.createRcQueuePair(
                        near.options().sendDepth(15_000).operations(Operation.BIND)))
                .hasMessageContaining("ask for less");
    }
}
