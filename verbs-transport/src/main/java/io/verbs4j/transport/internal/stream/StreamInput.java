package io.verbs4j.transport.internal.stream;

import io.verbs4j.transport.internal.engine.Connection;
import io.verbs4j.transport.internal.engine.Failure;
import io.verbs4j.transport.internal.engine.Inbox;
import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads an inbox's messages as bytes. What a reader has no room for of a message waits here, as its <i>rest</i>. Thread-safe. */
final class StreamInput implements Inbox.Reader {
    /** A peer that is leaving may write again once the reserve has fewer bytes than this, which is about what TCP buffers on one host. */
    private static final int CAUGHT_UP_BELOW = 3 << 20;

    private final Connection connection;
    private final Reserve reserve;
    private final Inbox inbox;
    private final Runnable onGone;
    private final MemorySegment restOfShort = Arena.ofAuto().allocate(RecordHeader.MAX_SHORT);

    /** A long message has memory of its own, where its rest stays. */
    private @Nullable Block restOfLong;

    private int restStart;
    private int restEnd;

    // The read that is under way.
    private MemorySegment target = MemorySegment.NULL;
    private int filled;

    /** Whether the inbox waits for this side to take entries. */
    private volatile boolean hasNews;

    private volatile boolean abandoned;
    /** Whether the peer has asked for a {@link Handover}, and has had no answer. */
    private volatile boolean takesOver;

    private boolean peerExits;
    private boolean ended;
    private @Nullable Failure reset;

    StreamInput(Connection connection, Inbox inbox, Runnable onGone) {
        this.connection = connection;
        this.inbox = inbox;
        this.onGone = onGone;
        reserve = new Reserve(connection.heapAllowance());
    }

    void onNews() {
        hasNews = true;
        if (abandoned) {
            dropAll();
        } else if (takesOver) {
            takeOver();
        }
    }

    synchronized void onPeerLeaving() {
        takesOver = true;
        takeOver();
    }

    /** Empties the inbox into the reserve, and answers the peer when that is due. */
    private synchronized void takeOver() {
        try {
            while (!abandoned && availableInInbox() > 0) {
                if (!reserve.fill(this::readInbox)) {
                    return;
                }
            }
        } catch (IOException alsoThrownToTheReader) {
            return;
        }
        if (takesOver && reserve.bytes() < CAUGHT_UP_BELOW) {
            takesOver = false;
            connection.sendStreamFrame(new Frame.CaughtUp());
        }
    }

    synchronized int read(MemorySegment into) throws IOException {
        int count = reserve.bytes() > 0 ? reserve.read(into) : readInbox(into);
        if (takesOver) {
            takeOver();
        }
        return count;
    }

    private int readInbox(MemorySegment into) throws IOException {
        int room = (int) Math.min(into.byteSize(), Integer.MAX_VALUE);
        filled = Math.min(room, restEnd - restStart);
        takeRest(into);
        target = into;
        try {
            while (filled < room && hasNews) {
                take();
            }
        } finally {
            target = MemorySegment.NULL;
        }
        if (filled == 0 && !ended && reset != null) {
            throw ByteStream.failure("Connection reset", reset);
        }
        return filled == 0 && ended ? -1 : filled;
    }

    private void takeRest(MemorySegment into) throws IOException {
        Block block = restOfLong;
        if (block == null) {
            MemorySegment.copy(restOfShort, restStart, into, 0, filled);
        } else {
            try {
                block.memory.copyTo(block.offset + restStart, into, 0, filled);
            } catch (IllegalStateException memoryIsFreed) {
                throw ByteStream.failure("Connection reset", closed(memoryIsFreed));
            }
        }
        restStart += filled;
        if (restStart == restEnd) {
            dropRest();
        }
    }

    private void dropRest() {
        restStart = 0;
        restEnd = 0;
        if (restOfLong != null) {
            restOfLong.release();
            restOfLong = null;
        }
    }

    private static Failure closed(RuntimeException cause) {
        return Failure.Kind.CLOSED.because("The transport or the buffer was closed.", cause);
    }

    synchronized boolean isReadable() {
        return available() > 0 || ended || reset != null;
    }

    synchronized int available() {
        return reserve.bytes() + availableInInbox();
    }

    private int availableInInbox() {
        filled = 0;
        while (restStart == restEnd && hasNews) {
            take();
        }
        return restEnd - restStart;
    }

    private void take() {
        try {
            inbox.deliver(this, Integer.MAX_VALUE);
        } catch (RuntimeException memoryIsFreed) {
            fail(closed(memoryIsFreed));
        }
        hasNews = false;
        switch (inbox.next()) {
            case DELIVER -> hasNews = true;
            case DISCONNECT -> finish(Objects.requireNonNull(inbox.ending()));
            case REST -> {}
        }
    }

    private void fail(Failure cause) {
        reset = cause;
        connection.abort(cause);
        inbox.discard();
    }

    private void finish(Failure cause) {
        boolean socketHasClosed = cause.kind() == Failure.Kind.CONNECTION_LOST && cause.cause() instanceof IOException;
        if (reset == null
                && !inbox.isDiscarding()
                && (cause.kind() == Failure.Kind.PEER_CLOSED || (peerExits && socketHasClosed))) {
            ended = true;
        } else if (reset == null) {
            reset = cause;
        }
        onGone.run();
    }

    /** Nobody reads from now on, so whoever brings the news of the end frees the inbox. */
    void abandon() {
        abandoned = true;
        inbox.discard();
        dropAll();
    }

    private synchronized void dropAll() {
        while (hasNews) {
            dropRest();
            filled = 0;
            take();
        }
        dropRest();
        reserve.drop();
    }

    @Override
    public boolean isFull() {
        return restStart < restEnd;
    }

    @Override
    public void onMessage(Memory memory, long offset, int length, @Nullable Block block) {
        peerExits |= length == 0;
        int direct = (int) Math.min(length, target.byteSize() - filled);
        memory.copyTo(offset, target, filled, direct);
        filled += direct;
        if (direct < length && block != null && block.tryHold()) {
            restOfLong = block;
            restStart = direct;
            restEnd = length;
        } else if (direct < length) {
            memory.copyTo(offset + direct, restOfShort, 0, length - direct);
            restStart = 0;
            restEnd = length - direct;
        }
    }

    @Override
    public void onEndOfInput() {
        ended = true;
    }

    @Override
    public void onOpened() {}

    @Override
    public void onRailChanged(String port, @Nullable String loss) {}
}
