package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Rdma;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Queues that belong to one thread. {@link ClosingTest} races closes against their owner. */
@Rdma.Required
class ConfinementTest extends TwoSides {
    private static <T> T onAnotherThread(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.startVirtualThread(task);
        return task.get();
    }

    private void confine() {
        near.queuePair.confineTo(Thread.currentThread());
        near.queue.confineTo(Thread.currentThread());
    }

    private byte[] writeAndAwait(int seed) throws InterruptedException {
        byte[] data = near.fill(0, 5000, seed);
        near.queuePair.write(1, near.region, 0, 1000, remote, 0, SendFlags.NONE);
        near.batch.write(2, near.region, 1000, 4000, remote, 1000).signaled();
        near.batch.post();
        expect(near, 2, Operation.WRITE);
        return data;
    }

    @Test
    void onlyTheOwnerPostsAndPollsUntilAnotherTakesOver() throws Exception {
        confine();
        assertThat(writeAndAwait(1)).isEqualTo(far.bytes(0, 5000));
        assertThat(List.<Callable<Object>>of(
                        () -> near.queuePair.write(3, near.region, 0, 8, remote, 0, SIGNALED),
                        () -> near.queuePair.receive(3, near.region, 0, 8),
                        near.batch::post,
                        () -> near.queue.poll(near.done)))
                .allSatisfy(use ->
                        assertThatThrownBy(() -> onAnotherThread(use)).hasCauseInstanceOf(WrongThreadException.class));

        byte[] data = onAnotherThread(() -> {
            confine();
            return writeAndAwait(2);
        });

        assertThat(far.bytes(0, 5000)).isEqualTo(data);
        assertThatExceptionOfType(WrongThreadException.class).isThrownBy(near.batch::post);
    }

    @Test
    void anyThreadCreatesResetsAndCloses() throws Exception {
        confine();
        onAnotherThread(() -> {
            near.domain.allocate(1).close();
            near.domain.createRcQueuePair(near.options()).close();
            near.queuePair.reset();
            far.queuePair.reset();
            join(near.queuePair, far.queuePair);
            return null;
        });
        assertThat(writeAndAwait(1)).isEqualTo(far.bytes(0, 5000));

        onAnotherThread(() -> {
            near.close();
            return null;
        });

        assertThatIllegalStateException().isThrownBy(near.batch::post).withMessageContaining("closed");
    }
}
