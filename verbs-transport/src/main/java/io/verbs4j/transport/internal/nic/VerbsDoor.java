package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.VerbsException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** An RC queue pair that is alone in its protection domain. */
final class VerbsDoor extends VerbsLink implements Door {
    private final ProtectionDomain domain;
    private final VerbsMemory scratch;
    private final Map<Memory, Backing.Part> markers = new ConcurrentHashMap<>();

    /** It takes the domain over, unless it throws. */
    VerbsDoor(
            VerbsQueue queue,
            RcQueuePair queuePair,
            long id,
            Listener listener,
            ProtectionDomain domain,
            VerbsMemory scratch) {
        super(queue, queuePair, id, listener);
        this.domain = domain;
        this.scratch = scratch;
        markers.put(scratch, scratch.registerIn(domain));
    }

    private RemoteRegion viewOf(Memory marker) {
        return markers.computeIfAbsent(marker, _ -> ((VerbsMemory) marker).registerIn(domain))
                .region()
                .remoteView();
    }

    @Override
    public RemoteRegion scratch() {
        return viewOf(scratch);
    }

    @Override
    public Alias createAlias(Memory memory, long offset, long length, Access[] access) {
        RemoteRegion marker = viewOf(memory.marker());
        Backing.Part part = ((VerbsMemory) memory).registerIn(domain, offset, length, access);
        return new Alias(part.region().remoteView(), marker, part.close());
    }

    @Override
    public void close(Collection<Nic.Key> keys) {
        super.close(keys);
        try {
            markers.values().forEach(marker -> marker.close().run());
            domain.close();
        } catch (VerbsException refused) {
            // Its queue pair has stopped, so no peer reaches anything. Closing the device tries again.
        }
    }
}
