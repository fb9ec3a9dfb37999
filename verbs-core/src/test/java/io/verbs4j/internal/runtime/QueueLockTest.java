package io.verbs4j.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class QueueLockTest {
    private final QueueLock lock = new QueueLock();
    private long count;

    /** Without mutual exclusion, the unguarded additions would lose some of each other. */
    @Test
    void ownersAndOtherThreadsExcludeEachOtherAcrossTakeOvers() throws Exception {
        lock.open();
        AtomicBoolean running = new AtomicBoolean(true);
        List<FutureTask<Long>> entrants =
                List.of(new FutureTask<>(() -> enterWhile(running)), new FutureTask<>(() -> enterWhile(running)));
        List<Thread> threads = entrants.stream().map(Thread.ofPlatform()::start).toList();

        long expected = 0;
        for (int turn = 0; turn < 20_000; turn++) {
            lock.confineTo(threads.get(turn / 500 % 2));
            expected += lock.runExclusively(() -> count++) ? 1 : 0;
        }
        running.set(false);
        for (FutureTask<Long> entrant : entrants) {
            expected += entrant.get();
        }

        assertThat(count).isEqualTo(expected).isGreaterThan(20_000);
    }

    private long enterWhile(AtomicBoolean running) {
        long entered = 0;
        while (running.get()) {
            try {
                LockWord held = lock.enter();
                count++;
                held.leave();
                entered++;
            } catch (WrongThreadException notOurTurn) {
                LockSupport.parkNanos(100_000);
            }
        }
        return entered;
    }
}
