package io.verbs4j.transport.internal.engine;

import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.wire.GrantKeys;
import io.verbs4j.transport.internal.wire.RailKeys;
import org.jspecify.annotations.Nullable;

/**
 * Posts the chunks of reads and writes on one rail, so that each ends only when its bytes are in memory.
 *
 * <p>A NIC completes a write when the peer's NIC has it. It completes a read into a GPU's memory when it has sent the bytes over
 * PCIe. In both cases the bytes may land later, and only a PCIe read from the same device is sure to come after them. So such
 * chunks are not signaled, and a few at a time are followed by a <i>flush</i> that makes the NIC in question read a marker.
 */
final class ChunkPoster {
    /** That is 80 µs at 400 Gb/s. More would only delay the messages behind it. */
    private static final long MAX_OUTSTANDING_BYTES = 4 << 20;

    private static final int CHUNKS_PER_FLUSH = 4;

    private final Link link;
    private final SendQueue sends;
    private final Memory scratch;
    private final RemoteRegion peerScratch;
    private @Nullable RemoteRegion afterWrites;
    private @Nullable Memory afterReads;
    private int unflushed;

    ChunkPoster(Link link, SendQueue sends, Memory scratch, RemoteRegion peerScratch) {
        this.link = link;
        this.sends = sends;
        this.scratch = scratch;
        this.peerScratch = peerScratch;
    }

    long outstandingBytes() {
        return sends.bytes();
    }

    boolean hasRoom() {
        return sends.size() < SendQueue.FOR_TRANSFERS && sends.bytes() < MAX_OUTSTANDING_BYTES;
    }

    /** The offset counts from the start of the transfer's part, which lies at the two other offsets. */
    void write(SendQueue.Work work, int index, Transfer.Part part, RailKeys keys, long offset, int length) {
        if (!keys.marker().equals(afterWrites)) {
            flush();
        }
        sends.add(work, index, offset, length, false);
        link.write(
                part.memory(),
                part.localOffset + offset,
                length,
                keys.window(),
                part.remoteOffset + offset - keys.start());
        afterWrites = keys.marker();
        countUnflushed();
    }

    void read(SendQueue.Work work, int index, Transfer.Part part, RailKeys keys, long offset, int length) {
        Memory local = part.memory();
        boolean signaled = local.isHostMemory();
        if (signaled || !local.marker().equals(afterReads)) {
            flush();
        }
        sends.add(work, index, offset, length, signaled);
        link.read(
                local,
                part.localOffset + offset,
                length,
                keys.window(),
                part.remoteOffset + offset - keys.start(),
                signaled);
        if (!signaled) {
            afterReads = local.marker();
            countUnflushed();
        }
    }

    /** Posts a read of the peer's scratch bytes. No chunk is waiting for its flush. */
    void probe(SendQueue.@Nullable Work work) {
        sends.add(work, 0, 0, 0, true);
        link.read(scratch, 0, GrantKeys.FLUSH_BYTES, peerScratch, 0, true);
    }

    private void countUnflushed() {
        if (++unflushed == CHUNKS_PER_FLUSH) {
            flush();
        }
    }

    /** Call it before anything else is posted on the rail, whose completion would end the chunks too soon. */
    void flush() {
        if (afterWrites != null) {
            sends.add(null, 0, 0, 0, true);
            link.read(scratch, 0, GrantKeys.FLUSH_BYTES, afterWrites, 0, true);
        } else if (afterReads != null) {
            sends.add(null, 0, 0, 0, true);
            link.writeAfterReads(afterReads, GrantKeys.FLUSH_BYTES, peerScratch);
        }
        afterWrites = null;
        afterReads = null;
        unflushed = 0;
    }
}
