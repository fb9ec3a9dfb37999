package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.MemoryRegion;
import java.util.ArrayList;
import java.util.List;

/**
 * One memory's regions on one port. Memory that is larger than the device's largest region gets one for each piece. Each reaches
 * one request's length into the next, so that no request has to be cut.
 */
final class Regions {
    final PortContext context;

    /** How far the port is from the memory. */
    final int distance;

    private final Backing.Part[] parts;
    private final long stride;

    /** It throws if the device refuses, and then leaves nothing registered. */
    Regions(PortContext context, int distance, Backing backing, Access... access) {
        this.context = context;
        this.distance = distance;
        long length = backing.length();
        long largest = RequestLimits.largestRegionOf(context.device.attributes());
        stride = length <= largest ? Long.MAX_VALUE : RequestLimits.pieceWithin(largest);
        List<Backing.Part> registered = new ArrayList<>(1);
        try {
            for (long start = 0; start < length; start += stride) {
                long rest = length - start;
                long size =
                        rest - RequestLimits.LONGEST_REQUEST > stride ? stride + RequestLimits.LONGEST_REQUEST : rest;
                registered.add(backing.register(context.domain, start, size, access));
            }
        } catch (RuntimeException | OutOfMemoryError refused) {
            registered.forEach(part -> part.close().run());
            throw refused;
        }
        parts = registered.toArray(Backing.Part[]::new);
    }

    /** Returns the region for a request that starts at this offset of the memory. */
    MemoryRegion at(long offset) {
        return parts[offset < stride ? 0 : (int) (offset / stride)].region();
    }

    /** Returns where an offset of the memory lies in its region. */
    long within(long offset) {
        return offset < stride ? offset : offset % stride;
    }

    void close() {
        for (Backing.Part part : parts) {
            part.close().run();
        }
    }
}
