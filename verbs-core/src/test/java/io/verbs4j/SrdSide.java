package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** One EFA, with the usual resources. */
final class SrdSide implements AutoCloseable {
    static final int DEPTH = 64;

    final Device device;
    final ProtectionDomain domain;
    final CompletionQueue queue;
    final MemoryRegion region;
    final SrdQueuePair queuePair;
    private final Completions one;

    SrdSide(String name) {
        device = Device.open(name);
        domain = device.createProtectionDomain();
        queue = device.createCompletionQueue(16 * DEPTH);
        List<Access> access = new ArrayList<>();
        if (device.attributes().supportsReads()) {
            access.add(Access.REMOTE_READ);
        }
        if (device.attributes().supportsWrites()) {
            access.add(Access.REMOTE_WRITE);
        }
        region = domain.allocate(1 << 20, access.toArray(Access[]::new));
        queuePair = domain.createSrdQueuePair(options());
        one = queue.newBuffer(1);
    }

    QpOptions options() {
        return QpOptions.on(device.port(1))
                .completions(queue)
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .maxElements(2)
                .maxInline(16);
    }

    AddressHandle handleOf(SrdSide peer) {
        return queuePair.createAddressHandle(peer.queuePair.localAddress());
    }

    Completions next() throws InterruptedException {
        assertThat(queue.await(one, Duration.ofSeconds(60))).isOne();
        one.next();
        return one;
    }

    Completions nextSuccess() throws InterruptedException {
        next().requireSuccess();
        return one;
    }

    byte[] fill(long offset, int length, int seed) {
        byte[] data = new byte[length];
        new Random(seed).nextBytes(data);
        region.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(data));
        return data;
    }

    byte[] bytes(long offset, int length) {
        return region.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }

    @Override
    public void close() {
        device.close();
    }
}
