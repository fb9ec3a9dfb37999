package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.PacketLoss;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unreliable connections and datagrams. Each message's bytes follow from its immediate, so any that arrives is checked. */
@Rdma.Required
class UnreliableTest extends TwoSides {
    private static final int LENGTH = 1500;
    private static final int SLOT = 2048;
    private static final int MESSAGES = 400;

    @Test
    void connectionSendsAndWrites() throws Exception {
        UcQueuePair sender = near.domain.createUcQueuePair(near.options());
        UcQueuePair receiver = far.domain.createUcQueuePair(far.options());
        join(sender, receiver);
        byte[] data = near.fill(0, 9000, 1);
        receiver.receive(1, far.region, 0, 9000);
        sender.write(2, near.region, 0, 9000, remote, 20_000, SendFlags.NONE);
        ConnectedSendBatch batch = sender.newSendBatch(1);
        batch.send(3, near.region, 0, 9000).signaled();
        batch.post();

        expect(near, 3, Operation.SEND);
        expect(far, 1, Operation.RECEIVE);
        assertThat(far.bytes(0, 9000)).isEqualTo(data).isEqualTo(far.bytes(20_000, 9000));
    }

    @Test
    void datagramIsAnsweredThroughItsHeader() throws Exception {
        UdQueuePair client = near.domain.createUdQueuePair(near.options());
        UdQueuePair server = far.domain.createUdQueuePair(far.options());
        byte[] question = near.fill(0, 100, 1);
        byte[] answer = far.fill(5000, 200, 2);
        server.receive(1, far.region, 64, SLOT);
        client.receive(2, near.region, 3000, SLOT);
        client.send(3, near.region, 0, 100, client.createAddressHandle(server.localAddress()), SendFlags.NONE);

        expect(far, 1, Operation.RECEIVE);
        assertThat(far.done.length()).isEqualTo(UdQueuePair.HEADER_BYTES + 100);
        assertThat(far.done.senderNumber()).isEqualTo(client.localAddress().number());
        assertThat(far.bytes(64 + UdQueuePair.HEADER_BYTES, 100)).isEqualTo(question);
        UdSendBatch batch = server.newSendBatch(1);
        batch.send(4, far.region, 5000, 50, server.createReplyHandle(far.done, far.region, 64))
                .and(far.region, 5050, 150);
        batch.post();

        expect(near, 2, Operation.RECEIVE);
        assertThat(near.bytes(3000 + UdQueuePair.HEADER_BYTES, 200)).isEqualTo(answer);

        client.receive(5, near.region, 0, SLOT);
        List<Long> flushed = new ArrayList<>();
        client.drain(Duration.ofSeconds(30), done -> flushed.add(done.id()));
        assertThat(flushed).contains(5L);
        client.reset();
        client.activate();
        assertThat(client.state()).isEqualTo(QpState.READY_TO_SEND);
    }

    @Tag(SoftRoce.GUEST)
    @ParameterizedTest
    @ValueSource(strings = {"datagram", "send", "write"})
    void underLossMessagesArriveWholeOrNotAtAll(String kind) throws Exception {
        CompletionQueue arrivals = far.device.createCompletionQueue(MESSAGES);
        QpOptions receiving = far.options().receiveCompletions(arrivals).receiveDepth(MESSAGES);
        Receiver receiver;
        IntConsumer send;
        if (kind.equals("datagram")) {
            UdQueuePair from = near.domain.createUdQueuePair(near.options());
            UdQueuePair to = far.domain.createUdQueuePair(receiving);
            AddressHandle handle = from.createAddressHandle(to.localAddress());
            receiver = to;
            send = n -> from.sendWithImmediate(n, near.region, 0, LENGTH, handle, n, SIGNALED);
        } else {
            // Half of a send can be lost. Not of a write: Soft-RoCE then drops every later message too.
            Mtu mtu = Mtu.ofBytes(kind.equals("send") ? 1024 : 2048);
            UcQueuePair from = near.domain.createUcQueuePair(near.options().mtu(mtu));
            UcQueuePair to = far.domain.createUcQueuePair(receiving);
            join(from, to);
            receiver = to;
            send = kind.equals("send")
                    ? n -> from.sendWithImmediate(n, near.region, 0, LENGTH, n, SIGNALED)
                    : n -> from.writeWithImmediate(n, near.region, 0, LENGTH, remote, (long) n * SLOT, n, SIGNALED);
        }
        for (long slot = 0; slot < MESSAGES; slot++) {
            receiver.receive(slot, far.region, slot * SLOT, SLOT);
        }
        long dropped;
        try (PacketLoss loss = new PacketLoss()) {
            for (int message = 0; message < MESSAGES; message++) {
                near.fill(0, LENGTH, message);
                send.accept(message);
                near.next().requireSuccess();
            }
            dropped = loss.dropped();
        }

        int arrived = 0;
        while (arrivals.poll(far.done) > 0) {
            for (; far.done.next(); arrived++) {
                long slot = kind.equals("write") ? far.done.immediate() : far.done.id();
                long start = slot * SLOT + (kind.equals("datagram") ? UdQueuePair.HEADER_BYTES : 0);
                assertThat(far.bytes(start, LENGTH)).isEqualTo(near.fill(0, LENGTH, far.done.immediate()));
            }
        }
        assertThat((long) arrived).isBetween(MESSAGES - 2 * dropped, (long) MESSAGES);
    }
}
