package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.SlabPool;
import io.verbs4j.transport.internal.memory.Slot;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.wire.Credits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One rail's receives. Each has a small cell in the rail's own page. While the peer sends more than those hold, it gets larger
 * ones from the pool. No peer has a key to any of them, so a late packet of an old rail can overwrite nothing.
 */
final class Receives {
    /** How many bytes of the rail's page the cells take. */
    static final int CELL_BYTES = Credits.RECEIVES * Credits.SMALLEST_RECEIVE;

    /** A receive, and the packet that has filled it. */
    static final class Packet {
        Slot slot;
        long offset;
        int length;

        /** Where its bytes start in the peer's stream. */
        long position;

        private final long cell;
        private int sizeClass;

        private Packet(Slot page, long cell) {
            this.cell = cell;
            slot = page;
            offset = cell;
        }
    }

    /** The packets of the stream that have arrived, and have not all been taken yet. */
    final ArrayDeque<Packet> held = new ArrayDeque<>(1);

    /** The size that the peer would like. */
    int wantedClass;

    private final Link link;
    private final Credits credits;
    private final SlabPool pool;
    private final Slot page;
    private final List<Packet> all = new ArrayList<>(Credits.RECEIVES);
    private final ArrayDeque<Packet> posted = new ArrayDeque<>(Credits.RECEIVES);

    Receives(Link link, Credits credits, SlabPool pool, Slot page) {
        this.link = link;
        this.credits = credits;
        this.pool = pool;
        this.page = page;
        for (int index = 0; index < Credits.RECEIVES; index++) {
            all.add(new Packet(page, page.offset + (long) index * Credits.SMALLEST_RECEIVE));
            post(all.getLast());
        }
    }

    /** Returns the packet that has just arrived. */
    Packet take(int length) {
        Packet packet = posted.remove();
        packet.length = length;
        return packet;
    }

    void repost(Packet packet, boolean afterData) {
        if (packet.sizeClass != wantedClass) {
            Slot slot = wantedClass == 0 ? null : pool.takeSpare(Credits.sizeOf(wantedClass));
            if (slot != null || packet.sizeClass > wantedClass) {
                replace(packet, slot);
            }
        }
        post(packet);
        credits.repost(packet.sizeClass, afterData);
    }

    private void replace(Packet packet, @Nullable Slot larger) {
        if (packet.sizeClass > 0) {
            packet.slot.free();
        }
        packet.slot = larger == null ? page : larger;
        packet.offset = larger == null ? packet.cell : larger.offset;
        packet.sizeClass = larger == null ? 0 : wantedClass;
    }

    private void post(Packet packet) {
        posted.add(packet);
        link.receive(packet.slot.memory, packet.offset, Credits.sizeOf(packet.sizeClass));
    }

    /** Call it once the link has closed. */
    void free() {
        all.forEach(packet -> replace(packet, null));
        held.clear();
    }
}
