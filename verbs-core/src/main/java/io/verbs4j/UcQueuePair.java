package io.verbs4j;

/**
 * One end of an unreliable connection: it sends and writes, but a message that loses a packet, or finds no receive, is
 * dropped without notice. A request completes once it is on the wire. In C this is {@code IBV_QPT_UC}.
 */
public final class UcQueuePair extends ConnectedQueuePair {
    UcQueuePair(ProtectionDomain domain, QpOptions options) {
        super(domain, options, Transport.UC);
    }

    @Override
    public ConnectedSendBatch newSendBatch(int capacity) {
        return resource.get(() -> new ConnectedSendBatch(sends, capacity));
    }
}
