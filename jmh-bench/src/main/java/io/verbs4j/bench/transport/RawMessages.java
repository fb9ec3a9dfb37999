package io.verbs4j.bench.transport;

import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.SendFlags;

/** One thread sends inline messages through verbs-core and receives them, with no flow control beyond its own counts. */
final class RawMessages {
    private static final int DEPTH = 256;
    private static final int SIGNAL_EVERY = 32;
    private static final SendFlags SIGNALED = SendFlags.INLINE.and(SendFlags.SIGNALED);

    private final RcQueuePair queuePair;
    private final CompletionQueue queue;
    private final Completions done;
    private final MemoryRegion memory;
    private long posted;
    private long completed;
    private long received;

    RawMessages(String name) {
        Device device = Device.open(name);
        ProtectionDomain domain = device.createProtectionDomain();
        queue = device.createCompletionQueue(2 * DEPTH);
        done = queue.newBuffer(SIGNAL_EVERY);
        memory = domain.allocate(2L * Workload.MESSAGE_BYTES);
        queuePair = domain.createRcQueuePair(QpOptions.on(device.port(1))
                .completions(queue)
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .maxInline(Workload.MESSAGE_BYTES));
        queuePair.connect(queuePair.localAddress());
        queuePair.confineTo(Thread.currentThread());
        queue.confineTo(Thread.currentThread());
        for (int count = 0; count < DEPTH; count++) {
            postReceive();
        }
    }

    private void postReceive() {
        queuePair.receive(0, memory, Workload.MESSAGE_BYTES, Workload.MESSAGE_BYTES);
    }

    long step() {
        while (posted - Math.min(completed, received) < DEPTH) {
            queuePair.send(
                    0, memory, 0, Workload.MESSAGE_BYTES, ++posted % SIGNAL_EVERY == 0 ? SIGNALED : SendFlags.INLINE);
        }
        queue.poll(done);
        while (done.next()) {
            done.requireSuccess();
            if (done.isReceive()) {
                received++;
                postReceive();
            } else {
                completed += SIGNAL_EVERY;
            }
        }
        return received;
    }
}
