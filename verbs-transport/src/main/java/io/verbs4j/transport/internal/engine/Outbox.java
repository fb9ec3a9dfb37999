package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where users' threads hand their messages to the engine. A thread copies its message into the outgoing stream if there is room,
 * and the engine posts what the stream has gained. This class is the lock around a {@link Backlog}, which has the rules.
 */
public final class Outbox {
    private final Agent agent;
    private final SpinLock lock = new SpinLock();
    private final RecordWriter writer;
    private final Backlog backlog;

    private boolean wasBlocked;

    // What a stream of bytes waits for, and how it hears of that.
    private volatile boolean wantsRoom;
    private boolean wantsDelivery;
    private @Nullable Runnable watcher;

    Outbox(Agent agent, Admission admission, ChunkQueue chunks, Grants grants) {
        this.agent = agent;
        writer = new RecordWriter(chunks);
        backlog = new Backlog(agent, admission, writer, grants);
    }

    /** Sends a short message if it can be copied now, and else does nothing. If it throws, nothing has been sent. */
    public boolean trySend(MemorySegment source, long offset, int length) {
        lock.lock();
        try {
            if (!backlog.isClearFor(length) || !writer.write(RecordHeader.MESSAGE, source, offset, length)) {
                return false;
            }
            backlog.countSent(length);
        } finally {
            lock.unlock();
        }
        agent.advanceOrSchedule();
        return true;
    }

    /** Sends as many of the bytes as there is room for, as short messages, and returns how many. */
    public int sendBytes(MemorySegment source) {
        int sent = 0;
        lock.lock();
        try {
            for (int length = 1; length > 0 && sent < source.byteSize(); sent += length) {
                length = backlog.takeBytes(source, sent);
                if (length == 0) {
                    wantsRoom = true;
                }
            }
        } finally {
            lock.unlock();
        }
        agent.schedule();
        return sent;
    }

    /** Returns false from when {@link #sendBytes} has run out of room until there is some again. */
    public boolean takesBytes() {
        return !wantsRoom;
    }

    /** Returns whether the peer has all that was sent. If not, the peer is asked to say when it has. */
    public boolean confirmDelivery() {
        boolean asks;
        boolean delivered;
        lock.lock();
        try {
            delivered = backlog.isDelivered();
            asks = !delivered && !wantsDelivery;
            wantsDelivery |= asks;
        } finally {
            lock.unlock();
        }
        if (asks) {
            agent.schedule(); // Doing so each time would wake the very thread that waits.
        }
        return delivered;
    }

    /** Returns whether the peer has every message that has not failed. */
    public boolean isFlushed() {
        return ask(Backlog::isFlushed);
    }

    /** Returns a number that grows as the peer takes what was sent. */
    public long progress() {
        lock.lock();
        try {
            return backlog.progress();
        } finally {
            lock.unlock();
        }
    }

    /** The action runs in the engine when the room or the delivery has come, and when the connection has stopped. */
    public void watch(Runnable action) {
        watcher = action;
    }

    void tellWatcher() {
        if (watcher != null) {
            watcher.run();
        }
    }

    boolean carriesBytes() {
        return watcher != null;
    }

    /** Returns why no further message is taken, or null. */
    public @Nullable Failure refusal() {
        return backlog.refusal();
    }

    /** Lets the action fill a short message where it will be sent from, if there is room. The action runs under no lock. */
    public boolean trySendInPlace(int length, Consumer<MemorySegment> filler) {
        if (!claim(length)) {
            return false;
        }
        boolean filled = false;
        try (Arena arena = Arena.ofConfined()) {
            // While the claim lasts, nobody else moves the end of the stream.
            filler.accept(writer.chunks
                    .last()
                    .slot
                    .memory
                    .lend(writer.bodyOffset(), length, arena)
                    .fill((byte) 0));
            filled = true;
        } finally {
            int committed = filled ? length : -1;
            lock.run(() -> backlog.endClaim(committed));
            agent.advanceOrSchedule();
        }
        return true;
    }

    private boolean claim(int length) {
        lock.lock();
        try {
            return backlog.claim(length);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Starts the send. If it is confined and has not ended, the caller goes on with {@link #detach} or {@link #feed}.
     *
     * @param insists whether a message beyond the limit breaks the stream; else it is not started, and false is returned
     */
    public boolean send(Send send, boolean insists) {
        lock.lock();
        try {
            if (!insists && isFull()) {
                return false;
            }
            backlog.add(send);
        } finally {
            lock.unlock();
        }
        agent.advanceOrSchedule();
        return true;
    }

    /** Returns whether the engine can finish the send by itself. For that it may copy a limited amount to the heap. */
    public boolean detach(Send send) {
        if (!send.confined || send.isDone()) {
            return true;
        }
        int rest = send.length - send.copied;
        if (!agent.host.snapshotBytes.tryAcquire(rest)) {
            return false;
        }
        boolean moved = false;
        try {
            moved = moveIfPending(send, new byte[rest]);
            agent.schedule();
            return true;
        } catch (OutOfMemoryError noHeap) {
            return false;
        } finally {
            agent.host.snapshotBytes.release(moved ? 0 : rest);
        }
    }

    private boolean moveIfPending(Send send, byte[] snapshot) {
        lock.lock();
        try {
            boolean pending = !send.isDone();
            if (pending) {
                send.moveTo(snapshot);
                send.setTurn(false);
            }
            return pending;
        } finally {
            lock.unlock();
        }
    }

    /** Copies the next part of a confined message, on its own thread, when its condition says that it has the turn. */
    public void feed(Send send) {
        lock.run(() -> backlog.feed(send));
        agent.advanceOrSchedule();
    }

    /** Returns whether the next message would be one too many. */
    public boolean isFull() {
        return backlog.pending() >= Backlog.MAX_PENDING && backlog.refusal() == null;
    }

    /** Returns whether messages are taken, and at most half as many are pending as may be. */
    public boolean hasRoom() {
        return backlog.hasRoom();
    }

    /** Starts an operation that ends when there is room, or fails when messages are refused. */
    public void awaitRoom(Operation operation) {
        lock.run(() -> backlog.awaitRoom(operation));
    }

    /** Ends the stream of messages. The operation ends when the peer has all of them. */
    public void shutdownOutput(Operation operation) {
        lock.run(() -> backlog.shutdownOutput(operation));
        agent.advanceOrSchedule();
    }

    /** Releases what the peer has taken, copies what waited for that room, and returns the end of the stream. */
    long advance(long acknowledged, long pulled, boolean releases) {
        boolean hasNews = false;
        lock.lock();
        try {
            if (releases) {
                writer.release(acknowledged);
            }
            backlog.advance(acknowledged, pulled);
            if (wantsRoom && backlog.isClearFor(0) && writer.hasRoomForBytes()) {
                wantsRoom = false;
                hasNews = true;
            }
            if (wantsDelivery && backlog.isDelivered()) {
                wantsDelivery = false;
                hasNews = true;
            }
            wasBlocked = backlog.pending() > 0 || backlog.isEnding() || wantsRoom || wantsDelivery;
            return writer.chunks.tail();
        } finally {
            lock.unlock();
            if (hasNews) {
                tellWatcher();
            }
        }
    }

    /** Returns whether, at the last advance, something waited for the peer to acknowledge. */
    boolean wasBlocked() {
        return wasBlocked;
    }

    ChunkQueue.Chunk chunkAt(long position) {
        lock.lock();
        try {
            return writer.chunks.chunkAt(position);
        } finally {
            lock.unlock();
        }
    }

    /** Gives the engine the backlog for a step that is not on the path of each message. */
    void locked(Consumer<Backlog> action) {
        lock.run(() -> action.accept(backlog));
    }

    boolean ask(Predicate<Backlog> question) {
        lock.lock();
        try {
            return question.test(backlog);
        } finally {
            lock.unlock();
        }
    }

    /** Returns why the stream takes no more messages after one that could not be sent, or null. */
    @Nullable
    Failure broken() {
        return backlog.broken();
    }

    Counts counts() {
        return backlog.counts;
    }
}
