package io.verbs4j;

import static io.verbs4j.AddressSpace.isMapped;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.testing.Rdma;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A shared receive queue that stays open lets go of closed regions' addresses, but never before a poll could copy there. */
@Rdma.Required
class SharedQueueUnmappingTest extends TwoSides {
    private static final int DEPTH = 4;

    private SharedReceiveQueue shared;
    private RcQueuePair sender;

    @BeforeEach
    void share() {
        shared = far.domain.createSharedReceiveQueue(DEPTH, 1);
        sender = senderTo(far.domain.createRcQueuePair(far.options().sharedReceives(shared)));
    }

    private RcQueuePair senderTo(RcQueuePair receiver) {
        RcQueuePair queuePair = near.domain.createRcQueuePair(near.options());
        join(queuePair, receiver);
        return queuePair;
    }

    /** Posts a receive into a region that then closes, after the message if one is sent. Returns the region's address. */
    private long receiveIntoClosedRegion(long id, RcQueuePair... senders) throws InterruptedException {
        try (MemoryRegion region = far.domain.allocate(4096)) {
            shared.receive(id, region, 0, 16);
            for (RcQueuePair from : senders) {
                from.send(id, near.region, 0, 16, SIGNALED);
                near.take(1);
            }
            return region.remoteView().address();
        }
    }

    private void exchangeCheckedMessage(int seed) throws InterruptedException {
        byte[] data = near.fill(0, 16, seed);
        shared.receive(seed, far.region, 0, 16);
        sender.send(seed, near.region, 0, 16, SIGNALED);
        near.take(1);
        assertThat(far.take(1)).containsExactly((long) seed);
        assertThat(far.bytes(0, 16)).isEqualTo(data);
    }

    /** The domain looks for addresses to unmap whenever it creates or closes a region. */
    private boolean unmapsWithin(long address, Duration patience) throws Exception {
        for (Deadline deadline = Deadline.after(patience); isMapped(address); Thread.sleep(20)) {
            if (deadline.nanosLeft() == 0) {
                return false;
            }
            far.domain.allocate(1).close();
        }
        return true;
    }

    private void awaitUnmapped(long address) throws Exception {
        assertThat(unmapsWithin(address, Duration.ofSeconds(20))).isTrue();
    }

    @Test
    void polledReceiveLetsItsRegionGo() throws Exception {
        long address = receiveIntoClosedRegion(1, sender);
        assertThat(far.take(1)).containsExactly(1L);
        awaitUnmapped(address);
        exchangeCheckedMessage(2);
    }

    @Test
    void receiveThatIsStillPostedKeepsItsAddresses() throws Exception {
        exchangeCheckedMessage(1);
        assertThat(unmapsWithin(receiveIntoClosedRegion(2), Duration.ofMillis(400)))
                .isFalse();
    }

    /** On mlx5, the last poll would crash if the provider had not yet copied the message. */
    @Test
    void completionThatNobodyHasPolledSurvives() throws Exception {
        CompletionQueue slow = far.device.createCompletionQueue(8);
        long address = receiveIntoClosedRegion(
                1,
                senderTo(far.domain.createRcQueuePair(
                        far.options().completions(slow).sharedReceives(shared))));
        exchangeCheckedMessage(2);
        awaitUnmapped(address);

        Completions done = slow.newBuffer(4);
        assertThat(slow.poll(done)).isOne();
        done.next();
        assertThat(done.id()).isOne();
    }

    @Test
    void completionsThatWentWithTheirQueuePairsHoldNothingBack() throws Exception {
        CompletionQueue unpolled = far.device.createCompletionQueue(256);
        for (int lost = 0; lost < 4 * shared.receiveDepth(); lost++) {
            try (RcQueuePair receiver = far.domain.createRcQueuePair(
                            far.options().completions(unpolled).sharedReceives(shared));
                    RcQueuePair from = senderTo(receiver)) {
                shared.receive(0, far.region, 0, 16);
                from.send(0, near.region, 0, 16, SIGNALED);
                near.take(1);
            }
        }
        long address = receiveIntoClosedRegion(1, sender);
        far.take(1);
        for (int seed = 0; seed < 2 * shared.receiveDepth(); seed++) {
            exchangeCheckedMessage(seed);
        }
        awaitUnmapped(address);
    }
}
