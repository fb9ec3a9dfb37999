package io.verbs4j.transport.internal.engine;

import static io.verbs4j.transport.internal.wire.RecordHeader.BYTES;
import static io.verbs4j.transport.internal.wire.RecordHeader.LAYOUT;
import static io.verbs4j.transport.internal.wire.RecordHeader.padded;

import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.wire.GrantKeys;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes the peer's stream out of its packets, checks its records, and puts them into the inbox. Where there is no room, the packet
 * stays in its receive, and the peer soon runs out of credits.
 */
final class Receiver {
    private static final String MALFORMED = "it sent a record that is malformed or too long";

    /** What the next bytes of the stream are. */
    private enum Stage {
        HEADER,
        SHORT_BODY,
        LONG_BODY,
        KEYS,
        /** The keys are complete, and their message needs memory before anything else is taken. */
        PULL
    }

    private final Agent agent;
    private final Inbox inbox;
    private final ChunkQueue chunks;
    private final MessageMemory memory;
    private final Transfers transfers;
    private final ArrayDeque<Arrival> incomplete = new ArrayDeque<>(1);
    private Stage stage = Stage.HEADER;

    // The body that is arriving: where it goes, its length, and how much of it and its padding has come.
    private MemorySegment target = MemorySegment.NULL;
    private long targetOffset;
    private int length;
    private int arrived;
    private long bodyBeganAt;
    private @Nullable GrantKeys keys;

    private int sequence;
    private long received;
    private long pulled;
    private long messages;
    private long published = BYTES;
    private boolean heardEndOfOutput;
    private boolean heardLast;
    private boolean peerHasDropped;
    private boolean stalled;

    Receiver(Agent agent, Inbox inbox, MessageMemory memory, Transfers transfers) {
        this.agent = agent;
        this.inbox = inbox;
        this.memory = memory;
        this.transfers = transfers;
        chunks = inbox.chunks;
    }

    /** Returns how many bytes of the stream have been taken. */
    long received() {
        return received;
    }

    /** Returns how many messages have been read from the peer's memory. */
    long pulled() {
        return pulled;
    }

    boolean heardLast() {
        return heardLast;
    }

    boolean peerHasDropped() {
        return peerHasDropped;
    }

    /** Returns whether something waits for the handler or for memory. */
    boolean isStalled() {
        return stalled;
    }

    /** Returns whether a message has been begun and is not complete. */
    boolean hasIncomplete() {
        return stage != Stage.HEADER || !incomplete.isEmpty();
    }

    /** Returns whether messages have been taken that the handler will never get. */
    boolean hasDropped() {
        return inbox.isDiscarding() && inbox.counts.messagesReceived < messages;
    }

    /** Returns the length of the long message that the peer is in the middle of, or 0. */
    int halfSentLength() {
        return stage == Stage.LONG_BODY ? length : 0;
    }

    long bodyBeganAt() {
        return bodyBeganAt;
    }

    /** Takes all that there is room for. It sets the watch before its last try, so that it misses no progress of the handler. */
    void advance(@Nullable Rail rail, boolean keepsWatching) {
        stalled = !takeHeld(rail);
        inbox.watch(stalled || keepsWatching);
        stalled = stalled && !takeHeld(rail);
        publish();
    }

    private boolean takeHeld(@Nullable Rail rail) {
        if (stage == Stage.PULL && !startPull()) {
            return false;
        }
        if (rail == null) {
            return true;
        }
        Receives receives = rail.receives();
        for (Receives.Packet packet = receives.held.peek(); packet != null; packet = receives.held.peek()) {
            if (!take(packet)) {
                return false;
            }
            receives.repost(receives.held.remove(), true);
        }
        return stage != Stage.PULL;
    }

    /** After a change of rail, a packet may start with bytes that have been taken. */
    private boolean take(Receives.Packet packet) {
        MemorySegment bytes = packet.slot.memory.segment();
        for (long end = packet.position + packet.length; received < end; ) {
            long at = packet.offset + received - packet.position;
            int available = (int) (end - received);
            int taken = switch (stage) {
                case HEADER -> takeRecords(bytes, at, available);
                case PULL -> 0;
                default -> takeBody(bytes, at, available);
            };
            if (taken == 0) {
                return false;
            }
            received += taken;
        }
        return true;
    }

    /** Whole short messages are by far the commonest, and a run of them is copied at once. */
    private int takeRecords(MemorySegment bytes, long at, int available) {
        int limit = heardLast || heardEndOfOutput || inbox.isDiscarding() ? 0 : Math.min(available, chunks.room());
        int longest = Math.min(RecordHeader.MAX_SHORT, agent.host.maxMessageSize);
        int run = 0;
        while (run < limit) {
            long header = bytes.get(LAYOUT, at + run);
            int size = RecordHeader.length(header);
            if (RecordHeader.kind(header) != RecordHeader.MESSAGE
                    || !RecordHeader.hasSequence(header, sequence)
                    || Integer.compareUnsigned(size, longest) > 0
                    || run + BYTES + padded(size) > limit) {
                break;
            }
            run += BYTES + padded(size);
            sequence++;
            messages++;
        }
        if (run > 0) {
            MemorySegment.copy(bytes, at, chunks.last().segment, chunks.last().offsetOf(chunks.tail()), run);
            chunks.add(run);
            return run;
        }
        if (!begin(bytes.get(LAYOUT, at))) {
            return 0;
        }
        sequence++;
        return BYTES;
    }

    /** Returns false if the record has to wait. */
    private boolean begin(long header) {
        int kind = RecordHeader.kind(header);
        length = RecordHeader.length(header);
        arrived = 0;
        agent.require(RecordHeader.hasSequence(header, sequence), "it sent a record out of its sequence");
        agent.require(
                !heardLast && (!heardEndOfOutput || kind >= RecordHeader.LAST), "it sent a record after its last");
        switch (kind) {
            case RecordHeader.MESSAGE -> {
                agent.require(length >= 0 && length <= agent.host.maxMessageSize, MALFORMED);
                return !inbox.isDiscarding() && (length > RecordHeader.MAX_SHORT ? beginLong() : beginShort(header));
            }
            case RecordHeader.PULL -> {
                agent.require(length > 0 && length <= GrantKeys.MAX_BYTES, MALFORMED);
                expect(Stage.KEYS, MemorySegment.ofArray(new byte[length]), 0);
            }
            case RecordHeader.END_OF_OUTPUT -> {
                agent.require(length == 0, MALFORMED);
                heardEndOfOutput = inbox.makeRoom(BYTES);
                if (heardEndOfOutput) {
                    inbox.addEntry(kind);
                }
                return heardEndOfOutput;
            }
            default -> {
                peerHasDropped = kind == RecordHeader.LAST_AFTER_DROPPING;
                agent.require(length == 0 && (peerHasDropped || kind == RecordHeader.LAST), MALFORMED);
                heardLast = true;
            }
        }
        return true;
    }

    private void expect(Stage body, MemorySegment destination, long offset) {
        stage = body;
        target = destination;
        targetOffset = offset;
    }

    private boolean beginShort(long header) {
        if (!inbox.makeRoom(BYTES + padded(length))) {
            return false;
        }
        long at = chunks.last().offsetOf(chunks.tail());
        chunks.last().segment.set(LAYOUT, at, header);
        expect(Stage.SHORT_BODY, chunks.last().segment, at + BYTES);
        if (length == 0) {
            finishBody();
        }
        return true;
    }

    private boolean beginLong() {
        Block block = findMemory(length, false);
        if (block != null) {
            addArrival(block, false);
            bodyBeganAt = agent.clock.time();
            expect(Stage.LONG_BODY, block.memory.segment(), block.offset);
        }
        return block != null;
    }

    private @Nullable Block findMemory(int size, boolean isPulled) {
        return !inbox.isDiscarding() && inbox.makeRoom(BYTES) ? memory.find(size, isPulled) : null;
    }

    private Arrival addArrival(Block block, boolean isPulled) {
        memory.take();
        incomplete.add(inbox.addArrival(block, isPulled));
        messages++;
        return incomplete.getLast();
    }

    private int takeBody(MemorySegment bytes, long at, int available) {
        int taken = Math.min(available, padded(length) - arrived);
        MemorySegment.copy(bytes, at, target, targetOffset + arrived, Math.min(taken, length - arrived));
        arrived += taken;
        if (arrived >= length) {
            finishBody();
        }
        return taken;
    }

    private void finishBody() {
        Stage finished = stage;
        stage = Stage.HEADER;
        switch (finished) {
            case SHORT_BODY -> {
                chunks.add(BYTES + padded(length));
                messages++;
            }
            case LONG_BODY -> incomplete.getLast().complete = true;
            default -> {
                keys = readKeys();
                stage = Stage.PULL;
                startPull();
            }
        }
        target = MemorySegment.NULL;
    }

    private GrantKeys readKeys() {
        GrantKeys read = null;
        try {
            ByteBuffer bytes = target.asByteBuffer();
            read = GrantKeys.fromBytes(bytes);
        } catch (IllegalArgumentException malformed) {
            agent.require(false, MALFORMED);
        }
        agent.require(Objects.requireNonNull(read).length() <= agent.host.maxMessageSize && read.id() < 0, MALFORMED);
        return read;
    }

    private boolean startPull() {
        GrantKeys source = Objects.requireNonNull(keys);
        Block block = findMemory((int) source.length(), true);
        Block landing = block == null ? null : memory.landingFor(block);
        if (block == null || landing == null) {
            return false;
        }
        stage = Stage.HEADER;
        new Pull(transfers, addArrival(block, true), source, landing).readNext();
        return true;
    }

    /** Lets the handler have all before the first message that is incomplete. */
    void publish() {
        while (!incomplete.isEmpty() && incomplete.element().complete) {
            pulled += incomplete.remove().isPulled ? 1 : 0;
        }
        long position = incomplete.isEmpty() ? chunks.tail() : incomplete.element().position;
        if (position > published) {
            published = position;
            inbox.publish(position, messages);
        }
    }

    /** Returns whether the inbox's chunks may be exchanged now. */
    boolean allowsTrimming() {
        return stage != Stage.SHORT_BODY;
    }
}
