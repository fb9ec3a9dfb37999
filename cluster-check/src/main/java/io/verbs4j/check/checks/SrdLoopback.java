package io.verbs4j.check.checks;

import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.DeviceAttributes;
import io.verbs4j.MemoryRegion;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.SrdQueuePair;
import java.time.Duration;

/** Has an EFA move bytes to itself and back, by sends where its instance cannot write or read. */
final class SrdLoopback {
    private final DeviceAttributes card;
    private final int packet;
    private final CompletionQueue completions;
    private final Completions done;
    private final SrdQueuePair queuePair;
    private final AddressHandle self;
    private final Duration timeout;

    SrdLoopback(Port port, ProtectionDomain domain, Duration timeout) {
        this.timeout = timeout;
        card = port.device().attributes();
        packet = (int) port.attributes().maxMessageSize();
        completions = port.device().createCompletionQueue(64);
        done = completions.newBuffer(1);
        queuePair = domain.createSrdQueuePair(
                QpOptions.on(port).completions(completions).sendDepth(1).receiveDepth(1));
        self = queuePair.createAddressHandle(queuePair.localAddress());
    }

    /** Copies the first half of the local region to the remote one, and that back to the second half. */
    void thereAndBack(MemoryRegion local, MemoryRegion remote, int length) throws InterruptedException {
        if (card.supportsWrites()) {
            queuePair.write(0, local, 0, length, self, remote.remoteView(), 0);
            awaitOne();
        } else {
            send(local, remote, 0, length);
        }
        if (card.supportsReads()) {
            queuePair.read(0, local, length, length, self, remote.remoteView(), 0);
            awaitOne();
        } else {
            send(remote, local, length, length);
        }
    }

    /** One at a time, since sends could overtake each other. */
    private void send(MemoryRegion from, MemoryRegion to, int toOffset, int length) throws InterruptedException {
        for (int at = 0; at < length; at += packet) {
            int bytes = Math.min(packet, length - at);
            queuePair.receive(0, to, (long) toOffset + at, bytes);
            queuePair.send(0, from, at, bytes, self);
            awaitOne();
            awaitOne();
        }
    }

    private void awaitOne() throws InterruptedException {
        completions.await(done, timeout);
        done.next();
        done.requireSuccess();
    }
}
