package io.verbs4j.transport.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class WorkerPoolTest {
    private final Semaphore gate = new Semaphore(0);
    private final AtomicInteger started = new AtomicInteger();

    /** As a container's limit does, it refuses every thread after the first few. */
    private ThreadFactory limitedTo(int threads) {
        return task -> {
            if (started.incrementAndGet() > threads) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            Thread thread = WorkerPool.daemons("test").newThread(task);
            thread.setUncaughtExceptionHandler((_, _) -> {});
            return thread;
        };
    }

    @Test
    void everyTaskRunsThoughThreadsAreRefusedAndTasksThrow() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(3);
        CountDownLatch done = new CountDownLatch(50);
        try (WorkerPool pool = new WorkerPool(limitedTo(3), 100)) {
            for (int count = 0; count < 50; count++) {
                pool.execute(() -> {
                    begun.countDown();
                    gate.acquireUninterruptibly();
                    done.countDown();
                    throw new StackOverflowError();
                });
            }
            assertThat(begun.await(1, TimeUnit.MINUTES)).isTrue();
            gate.release(50);

            assertThat(done.await(1, TimeUnit.MINUTES)).isTrue();
            assertThat(started).hasValueGreaterThan(3);
        }
    }

    @Test
    void taskStillRunsAfterTheClose() throws InterruptedException {
        WorkerPool pool = new WorkerPool(limitedTo(100), 4);
        pool.close();
        for (int count = 0; count < 20; count++) {
            pool.execute(gate::release);

            assertThat(gate.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
        }
    }
}
