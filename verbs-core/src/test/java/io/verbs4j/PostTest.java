package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.verbs4j.testing.StandIn;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PostTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @Test
    void fullQueueIsAReturnValueAndTheRestFollowInOrder() {
        try (Side side = Side.connectedToItself()) {
            List<Long> completed = new ArrayList<>();
            for (int id = 0; id < 11; id++) {
                side.writeToSelf(id).signaled();
                if (id == 4) {
                    assertThat(side.batch.post()).isEqualTo(5);
                }
            }
            assertThat(side.batch.post()).isEqualTo(3);
            assertThat(side.batch.post()).isZero();
            assertThat(side.batch.pending()).isEqualTo(3);

            for (int pass = 0; pass < 2; pass++) {
                side.queue.poll(side.done);
                while (side.done.next()) {
                    completed.add(side.done.id());
                }
                side.batch.post();
            }
            assertThat(completed).hasSize(11).isSorted().doesNotHaveDuplicates();
        }
    }

    @ParameterizedTest
    @CsvSource({"-1, 8", "0, -1", "1048569, 8", "1048577, 0", "9223372036854775807, 8", "-9223372036854775808, 1"})
    void rangesOutsideARegionNeverReachTheDevice(long offset, int length) {
        try (Side side = Side.connectedToItself()) {
            RemoteRegion remote = side.region.remoteView();
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.batch.write(1, side.region, offset, length, remote, 0));
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.batch.read(1, side.region, 0, length, remote, offset));
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.queuePair.write(1, side.region, offset, length, remote, 0, SendFlags.NONE));
            assertThat(side.batch.post()).isZero();
        }
    }

    @Test
    void singleRequestMeetsAFullQueueWithFalse() {
        try (Side side = Side.connectedToItself()) {
            SendFlags both = SendFlags.INLINE.and(SendFlags.NONE).and(SendFlags.SIGNALED);
            RemoteRegion remote = side.region.remoteView();
            for (int id = 0; id < 10; id++) {
                assertThat(side.queuePair.write(id, side.region, 0, 8, remote, 0, both))
                        .isEqualTo(id < 8);
            }
            assertThat(side.queue.poll(side.done)).isEqualTo(8);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.read(1, side.region, 0, 8, remote, 0, both));
        }
        assertThat(standIn.calls("destroy_qp").getFirst().fields())
                .containsEntry("requests", "8")
                .containsEntry("inline", "8");
    }

    @Test
    void listsOfChangingLengthPostExactlyTheirRequests() {
        try (Side side = Side.connectedToItself()) {
            for (int length : new int[] {3, 8, 1, 8, 8, 2, 5, 4}) {
                for (int id = 0; id < length; id++) {
                    side.writeToSelf(id).signaled();
                }
                side.batch.post();
                assertThat(side.queue.poll(side.done)).isEqualTo(length);
            }
        }
    }

    @Test
    void unsuitableRequestsAreRefused() {
        standIn.set("DEVICES", "name=a,max_message=4096");
        try (Side side = Side.connectedToItself()) {
            RemoteRegion remote = side.region.remoteView();
            MemoryRegion foreign = side.device.createProtectionDomain().allocate(64);

            assertThatIllegalArgumentException().isThrownBy(() -> side.batch.write(1, foreign, 0, 8, remote, 0));
            assertThatThrownBy(() -> side.batch.write(1, side.region, 0, 4097, remote, 0))
                    .hasMessageContaining("4096");
            assertThatIllegalArgumentException().isThrownBy(side.batch.write(1, side.region, 0, 65, remote, 0)::inline);
            assertThatIllegalArgumentException().isThrownBy(side.batch.read(1, side.region, 0, 8, remote, 0)::inline);
            while (side.batch.pending() < 8) {
                side.writeToSelf(1);
            }
            assertThatIllegalStateException()
                    .isThrownBy(() -> side.writeToSelf(1))
                    .withMessageContaining("full");
        }
    }

    @Test
    void failedCompletionNamesItsCause() throws Exception {
        standIn.set("LOOPBACK_STATUS", 12);
        try (Side side = Side.connectedToItself()) {
            assertThatIllegalStateException().isThrownBy(side.done::requireSuccess);
            side.writeToSelf(5);
            side.writeToSelf(6);

            assertThatThrownBy(side.postAndAwait()::requireSuccess)
                    .hasMessageContainingAll("status 12", "0x81", "did not answer")
                    .isInstanceOfSatisfying(
                            FailedCompletionException.class,
                            failure -> assertThat(failure.id()).isEqualTo(5));
            assertThat(side.done.next()).isTrue();
            assertThat(side.done.status()).isEqualTo(CompletionStatus.FLUSHED);
        }
    }

    @Test
    void waitOutlastsALateCompletionButNotItsDeadline() throws Exception {
        standIn.set("DELAY_NS", 20_000_000);
        try (Side side = Side.connectedToItself()) {
            side.writeToSelf(5).signaled();
            assertThat(side.postAndAwait().id()).isEqualTo(5);

            assertThatThrownBy(() -> side.queue.await(side.done, Duration.ofMillis(5)))
                    .isInstanceOf(CompletionTimeoutException.class);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> side.queue.await(side.done, Duration.ofSeconds(Long.MAX_VALUE)))
                    .isInstanceOf(InterruptedException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"always", "never"})
    void postingAndPollingAllocateNothing(String criticalCalls) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        System.setProperty("verbs4j.criticalCalls", criticalCalls);
        try (Side side = Side.connectedToItself()) {
            long least = Long.MAX_VALUE;
            // The JVM allocates a little as it links and compiles, so the best of several passes counts.
            for (int pass = 0; pass < 10; pass++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int message = 0; message < 50_000; message++) {
                    side.queuePair.write(message, side.region, 0, 8, side.region.remoteView(), 0, SendFlags.NONE);
                    side.writeToSelf(message).inline();
                    side.batch
                            .read(message, side.region, 0, 8, side.region.remoteView(), 0)
                            .signaled();
                    side.batch.post();
                    side.queue.poll(side.done);
                    side.done.next();
                    side.done.requireSuccess();
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).isZero();
        } finally {
            System.clearProperty("verbs4j.criticalCalls");
        }
    }
}
