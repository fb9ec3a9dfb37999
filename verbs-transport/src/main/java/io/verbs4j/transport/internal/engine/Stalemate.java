package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.ControlPacket;

/**
 * Watches a handler's progress. Two handlers can each wait in a send until the other takes a message. Each side then says that it
 * is stuck, and lets more wait in its inbox when it hears the same from the peer. The inbox shrinks again when it is idle.
 */
final class Stalemate {
    private final Inbox inbox;
    private final Outbox outbox;
    private final Receiver receiver;
    private final MessageMemory memory;
    private final Notices notices;
    private long lastHandled;
    private long lastReceived;
    private int idleTicks;
    private boolean stuck;

    Stalemate(Inbox inbox, Outbox outbox, Receiver receiver, MessageMemory memory, Notices notices) {
        this.inbox = inbox;
        this.outbox = outbox;
        this.receiver = receiver;
        this.memory = memory;
        this.notices = notices;
    }

    /** Returns whether the inbox needs no further tick. */
    boolean tick() {
        long handled = inbox.handled();
        boolean still = handled == lastHandled && receiver.received() == lastReceived;
        boolean empty = handled == inbox.chunks.tail();
        lastHandled = handled;
        lastReceived = receiver.received();
        stuck = still && !empty && receiver.isStalled() && outbox.wasBlocked() && !inbox.isHalted();
        stuck &= !outbox.carriesBytes(); // A stream's writers just wait, as on TCP.
        if (stuck && !notices.hasUnsent()) {
            notices.add(ControlPacket.STUCK, 0);
        }
        idleTicks = still ? idleTicks + 1 : 0;
        if (idleTicks >= Clock.SECOND / Clock.TICK && empty && receiver.allowsTrimming()) {
            memory.narrow();
            inbox.trim();
        }
        return !inbox.chunks.hasBorrowed() && !memory.isWidened();
    }

    void onPeerStuck() {
        if (stuck) {
            stuck = false;
            memory.widen();
        }
    }
}
