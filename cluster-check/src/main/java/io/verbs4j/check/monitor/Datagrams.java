package io.verbs4j.check.monitor;

import io.verbs4j.AddressHandle;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.QueuePair;
import io.verbs4j.SendFlags;
import io.verbs4j.SrdQueuePair;
import io.verbs4j.UdQueuePair;
import java.util.function.Function;

/**
 * The kind of datagram queue pair that a device has, which is SRD on EFA and UD elsewhere.
 *
 * @param headerBytes how many bytes of a receive come before the datagram
 * @param waitsForPeer whether a send stays outstanding until the peer has it
 */
record Datagrams(
        QueuePair queuePair,
        int headerBytes,
        boolean waitsForPeer,
        Function<QpAddress, AddressHandle> resolver,
        Sender sender) {
    /** Posts a send that gives a completion, and returns whether there was room. */
    interface Sender {
        boolean send(long id, MemoryRegion memory, long offset, int length, AddressHandle destination);
    }

    static Datagrams create(ProtectionDomain domain, QpOptions options) {
        if (options.port().device().attributes().srd().isPresent()) {
            SrdQueuePair srd = domain.createSrdQueuePair(options);
            return new Datagrams(srd, 0, true, srd::createAddressHandle, srd::send);
        }
        UdQueuePair ud = domain.createUdQueuePair(options);
        return new Datagrams(
                ud,
                UdQueuePair.HEADER_BYTES,
                false,
                ud::createAddressHandle,
                (id, memory, offset, length, destination) ->
                        ud.send(id, memory, offset, length, destination, SendFlags.SIGNALED));
    }
}
