package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Efa;
import io.verbs4j.testing.Rdma;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Efa.Required
class SrdFailuresTest extends TwoSrdSides {
    private void assertStillWorks() throws InterruptedException {
        byte[] data = near.fill(0, 100, 9);
        far.queuePair.receive(1, far.region, 0, 100);
        near.queuePair.send(2, near.region, 0, 100, toFar);
        near.nextSuccess();
        assertThat(far.bytes(0, far.nextSuccess().length())).isEqualTo(data);
        assertThat(near.queuePair.failure()).isEmpty();
    }

    @Test
    void theOtherKindsOfQueuePairAreRefusedWithTheCure() {
        assertThatThrownBy(() -> near.domain.createRcQueuePair(near.options()))
                .isInstanceOf(UnsupportedVerbException.class)
                .hasMessageContaining("createSrdQueuePair");
        assertThatThrownBy(() -> near.domain.createUdQueuePair(near.options()))
                .isInstanceOf(UnsupportedVerbException.class)
                .hasMessageContaining("createSrdQueuePair");
    }

    @Test
    void misuseIsRefusedBeforeItReachesTheDevice() throws Exception {
        AddressHandle closed = near.handleOf(far);
        closed.close();
        MemoryRegion freed = near.domain.allocate(64);
        freed.close();
        SrdSendBatch batch = near.queuePair.newSendBatch(1);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.queuePair.send(1, near.region, 0, 100_000, toFar))
                .withMessageContaining("one packet");
        assertThatIllegalArgumentException().isThrownBy(() -> near.queuePair.send(1, far.region, 0, 8, toFar));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.queuePair.send(1, near.region, 0, 8, far.handleOf(near)));
        assertThatIllegalStateException().isThrownBy(() -> near.queuePair.send(1, near.region, 0, 8, closed));
        assertThatIllegalStateException().isThrownBy(() -> near.queuePair.send(1, freed, 0, 8, toFar));
        assertThatIndexOutOfBoundsException()
                .isThrownBy(() -> near.queuePair.send(1, near.region, (1 << 20) - 7, 8, toFar));
        SrdSendRequest request = batch.send(1, near.region, 0, 5000, toFar);
        assertThatIllegalArgumentException().isThrownBy(() -> request.and(near.region, 0, 5000));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.domain.createSrdQueuePair(near.options().maxInline(1000)));
        assertStillWorks();
    }

    @Test
    void aPeerThatHasGoneFailsOnlyItsOwnRequest() throws Exception {
        SrdQueuePair gone = far.domain.createSrdQueuePair(far.options());
        AddressHandle toGone = near.queuePair.createAddressHandle(gone.localAddress());
        gone.close();

        near.queuePair.send(5, near.region, 0, 8, toGone);
        Completions done = near.next();
        assertThat(done.id()).isEqualTo(5);
        assertThatThrownBy(done::requireSuccess).hasMessageContaining("no working queue pair");
        assertStillWorks();
    }

    @Test
    @Tag(Efa.RIG)
    @Tag(Efa.WRITES)
    void aTargetWithoutAHandleForTheWriterIsNamed() throws Exception {
        near.fill(0, 8, 1);
        near.queuePair.write(5, near.region, 0, 8, toFar, remote, 0);

        assertThatThrownBy(near.next()::requireSuccess).hasMessageContaining("needs an address handle");
        assertThat(far.bytes(0, 8)).containsOnly(0);
        assertStillWorks();
    }

    @Test
    @Tag(Efa.RIG)
    @Tag(Efa.WRITES)
    void aSecurityGroupThatDropsEverythingIsNamed() throws Exception {
        try (var _ = Efa.closeGroup(Rdma.peerDevice())) {
            Thread.sleep(100);
            near.queuePair.send(5, near.region, 0, 8, toFar);

            assertThatThrownBy(near.next()::requireSuccess)
                    .hasMessageContaining("security group does not admit itself");
        }
        assertStillWorks();
    }

    @Test
    @Tag(Efa.RIG)
    void aResetFlushesOrSaysThatTheDeviceHasNot() throws Exception {
        near.queuePair.receive(1, near.region, 0, 8);
        near.queuePair.send(2, near.region, 0, 8, toFar);

        if (Efa.flushesLate()) {
            assertThatThrownBy(near.queuePair::reset).hasMessageContaining("has not flushed 2 requests");
            assertThatIllegalStateException().isThrownBy(() -> near.queuePair.send(3, near.region, 0, 8, toFar));
        } else {
            near.queuePair.reset();
            assertThat(List.of(near.next().id(), near.next().id())).containsExactlyInAnyOrder(1L, 2L);
            near.queuePair.activate();
            assertStillWorks();
        }
    }

    /** The provider would take a closed queue pair's completions for those of the next one with its number. */
    @Test
    @Tag(Efa.RIG)
    void queuePairsCloseWithRequestsOutstandingAndTheirNumbersAreReused() throws Exception {
        for (int round = 0; round < (Efa.flushesLate() ? 1 : 3); round++) {
            SrdQueuePair busy = near.domain.createSrdQueuePair(near.options().sendDepth(round % 2 == 0 ? 64 : 1));
            for (int i = 0; i < SrdSide.DEPTH; i++) {
                busy.receive(i, near.region, 0, 8);
                busy.send(i, near.region, 0, 8, toFar);
            }
            busy.close();

            Completions done = near.queue.newBuffer(256);
            for (near.queue.poll(done); done.next(); ) {
                assertThat(done.status()).isNotEqualTo(CompletionStatus.SUCCESS);
                assertThat(done.id()).isBetween(0L, 63L);
            }
            assertThatIllegalStateException().isThrownBy(() -> busy.send(0, near.region, 0, 8, toFar));
        }
        if (Efa.flushesLate()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> near.domain.createSrdQueuePair(near.options()))
                    .withMessageContaining("Create another completion queue");
        }
        assertStillWorks();
    }
}
