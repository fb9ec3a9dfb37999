package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.wire.GrantKeys;

/** Reads one message from the peer. If no NIC can reach the message's memory, it comes piece by piece through a block that one can. */
final class Pull {
    private final Transfers transfers;
    private final Arrival arrival;
    private final GrantKeys source;
    private final Block landing;
    private long done;

    /** The landing is the arrival's own block, or else one whose hold this takes over. */
    Pull(Transfers transfers, Arrival arrival, GrantKeys source, Block landing) {
        this.transfers = transfers;
        this.arrival = arrival;
        this.source = source;
        this.landing = landing;
    }

    void readNext() {
        long length = Math.min(source.length() - done, landing.length);
        Transfer read = new Transfer();
        landing.tryHold();
        read.add(landing, 0, source, done, length);
        read.setOnEnd(() -> onRead(read.failure() == null, length));
        transfers.pull(read);
    }

    private void onRead(boolean succeeded, long length) {
        boolean isDirect = landing == arrival.block;
        if (succeeded && !isDirect) {
            arrival.block.memory.copyFrom(
                    arrival.block.offset + done, landing.memory.segment(), landing.offset, length);
        }
        done += length;
        arrival.complete = succeeded && done == source.length();
        if (succeeded && !arrival.complete) {
            readNext();
            return;
        }
        transfers.forget(source);
        if (!isDirect) {
            landing.release();
        }
    }
}
