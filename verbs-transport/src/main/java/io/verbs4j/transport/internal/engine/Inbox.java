package io.verbs4j.transport.internal.engine;

import static io.verbs4j.transport.internal.wire.RecordHeader.BYTES;
import static io.verbs4j.transport.internal.wire.RecordHeader.LAYOUT;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Where the engine hands what has arrived to the handler. Its entries are records that the engine has checked. One thread at a
 * time delivers them, at its own pace and under no lock, while the engine adds more.
 */
public final class Inbox {
    /** The first entry, which tells the handler of the connection. */
    private static final int OPENED = 0x40;

    /** An entry that stands for the next {@link Arrival}. */
    private static final int ARRIVAL = 0x41;

    /** Takes the entries, and never throws. */
    public interface Reader {
        void onOpened();

        /** The block is the message's own memory, if it has any. The bytes stay as they are until this returns. */
        void onMessage(Memory memory, long offset, int length, @Nullable Block block);

        void onEndOfInput();

        /** Returns whether it takes no further entry in this delivery. */
        default boolean isFull() {
            return false;
        }

        /** The loss is null for a port that has begun to lead to the peer. */
        void onRailChanged(String port, @Nullable String loss);
    }

    /** What the thread that has delivered does next. */
    public enum Next {
        DELIVER,
        REST,
        DISCONNECT
    }

    final Counts counts = new Counts();

    /** Only the engine adds to it. It takes the lock to change chunks. */
    final ChunkQueue chunks;

    private final Agent agent;
    private final Latch drained;
    private final SpinLock lock = new SpinLock();
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>(1);
    private final RailNews news = new RailNews();
    private Runnable startDelivery = () -> {};
    private long visible;
    private long visibleMessages;
    private volatile long handled;
    private volatile long arrivalBytes;
    private volatile int arrivalCount;
    private volatile boolean paused;
    private volatile boolean discarding;

    /** Whether the engine waits for the handler, and has to hear of its progress. */
    private volatile boolean watched;

    private boolean delivering;
    private @Nullable Failure ending;

    Inbox(Agent agent, ChunkQueue chunks, Latch drained) {
        this.agent = agent;
        this.chunks = chunks;
        this.drained = drained;
    }

    /** The action has {@link #deliver} called on some thread, and is never run again before {@link #next} says to rest. */
    void open(Runnable onWork) {
        startDelivery = onWork;
        chunks.add(BYTES);
        publish(BYTES, 0);
    }

    /** Returns whether the last chunk has room for so many bytes. */
    boolean makeRoom(int bytes) {
        if (chunks.room() >= bytes) {
            return true;
        }
        lock.lock();
        try {
            chunks.release(handled);
            return chunks.makeRoom(bytes);
        } finally {
            lock.unlock();
        }
    }

    /** Adds an entry without a body, for which there is room. */
    void addEntry(int kind) {
        chunks.last().segment.set(LAYOUT, chunks.last().offsetOf(chunks.tail()), RecordHeader.of(kind, 0, 0));
        chunks.add(BYTES);
    }

    Arrival addArrival(Block block, boolean isPulled) {
        Arrival arrival = new Arrival(block, chunks.tail(), isPulled);
        lock.run(() -> {
            arrivals.add(arrival);
            countArrival(block.length);
        });
        addEntry(ARRIVAL);
        return arrival;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
    private void countArrival(long change) {
        arrivalBytes += change;
        arrivalCount = arrivals.size();
    }

    /** Lets the entries before the position be delivered. So many messages have been taken in all. */
    void publish(long position, long messages) {
        lock.lock();
        visible = position;
        visibleMessages = messages;
        unlockAndDeliver();
    }

    private void unlockAndDeliver() {
        boolean starts = !delivering && (hasDeliverable() || isOver());
        delivering |= starts;
        lock.unlock();
        if (starts) {
            startDelivery.run();
        }
    }

    private boolean hasDeliverable() {
        return hasNews() || (handled < visible && (handled == 0 || !isHalted()));
    }

    /** News passes the messages that wait, and comes to a paused endpoint too. */
    private boolean hasNews() {
        return !news.isEmpty() && handled > 0 && !discarding;
    }

    void addNews(String port, @Nullable String loss) {
        RailNews.Item item = new RailNews.Item(port, loss);
        lock.run(() -> news.add(item));
        lock.lock();
        unlockAndDeliver();
    }

    private boolean isOver() {
        return ending != null && (handled == visible || discarding);
    }

    /** Gives the reader some entries, and returns how many. */
    public int deliver(Reader reader, int most) {
        lock.lock();
        if (hasNews()) {
            RailNews.Item item = news.take();
            lock.unlock();
            reader.onRailChanged(item.port(), item.loss());
            return 1;
        }
        long position = handled;
        ChunkQueue.Chunk chunk = chunks.chunkAt(position);
        long base = chunk.offsetOf(0);
        long limit = Math.min(visible, chunk.end());
        lock.unlock();
        int count = 0;
        try {
            for (; position < limit && count < most && !reader.isFull() && (position == 0 || !isHalted()); count++) {
                // A handler hears of its endpoint even if the transport has freed the memory meanwhile.
                long header =
                        position == 0 ? RecordHeader.of(OPENED, 0, 0) : chunk.segment.get(LAYOUT, base + position);
                long body = base + position + BYTES;
                position += BYTES + RecordHeader.padded(RecordHeader.length(header));
                switch (RecordHeader.kind(header)) {
                    case OPENED -> reader.onOpened();
                    case ARRIVAL -> deliverArrival(reader);
                    case RecordHeader.END_OF_OUTPUT -> reader.onEndOfInput();
                    default -> deliver(reader, chunk.slot.memory, body, RecordHeader.length(header), null);
                }
            }
        } finally {
            handled = position;
        }
        return count;
    }

    private void deliver(Reader reader, Memory memory, long offset, int length, @Nullable Block block) {
        counts.messagesReceived++;
        counts.bytesReceived += length;
        reader.onMessage(memory, offset, length, block);
    }

    private void deliverArrival(Reader reader) {
        lock.lock();
        Block block = arrivals.element().block;
        lock.unlock();
        deliver(reader, block.memory, block.offset, (int) block.length, block);
        lock.run(this::removeArrival);
        tellEngine();
    }

    private void removeArrival() {
        Block block = arrivals.remove().block;
        countArrival(-block.length);
        block.release();
    }

    /** Says what follows a call of {@link #deliver}. If it is to disconnect, the inbox's memory has been freed. */
    public Next next() {
        lock.lock();
        Next next = hasDeliverable() ? Next.DELIVER : isOver() ? Next.DISCONNECT : Next.REST;
        delivering = next != Next.REST;
        lock.unlock();
        tellEngine();
        if (next == Next.DISCONNECT) {
            free();
        }
        return next;
    }

    private void tellEngine() {
        if (watched) {
            agent.schedule();
        }
    }

    void free() {
        lock.run(() -> {
            while (!arrivals.isEmpty()) {
                removeArrival();
            }
            chunks.free();
        });
        drained.open(null);
    }

    /** Returns why the connection has ended, once it is time to disconnect. */
    public @Nullable Failure ending() {
        return ending;
    }

    public void setPaused(boolean pausing) {
        lock.lock();
        paused = pausing;
        unlockAndDeliver();
        agent.schedule();
    }

    /** Delivers no further message. */
    public void discard() {
        lock.lock();
        discarding = true;
        unlockAndDeliver();
        agent.schedule();
    }

    /** Call it once no rail touches any memory. */
    void end(Failure cause) {
        lock.lock();
        ending = cause;
        unlockAndDeliver();
    }

    /** The engine sets it before it looks at the handler's progress, so that it misses none. */
    void watch(boolean wanted) {
        if (watched != wanted) {
            watched = wanted;
        }
    }

    /** Returns whether the peer's messages, or the connection's end, wait for the reader. */
    public boolean isAwaited() {
        return watched;
    }

    public boolean isPaused() {
        return paused;
    }

    public boolean isDiscarding() {
        return discarding;
    }

    boolean isHalted() {
        return paused || discarding;
    }

    /** Returns the position before which the handler has returned from every entry. */
    public long handled() {
        return handled;
    }

    /** Returns whether a message has been taken that the handler has not returned from. Any thread may ask. */
    public boolean hasUnhandledMessages() {
        lock.lock();
        boolean any = !arrivals.isEmpty() || (handled < visible && visibleMessages > 0);
        lock.unlock();
        return any;
    }

    long arrivalBytes() {
        return arrivalBytes;
    }

    int arrivalCount() {
        return arrivalCount;
    }

    /** Gives back the chunks that it does not need. No entry may be half written. */
    void trim() {
        lock.run(() -> {
            chunks.release(handled);
            chunks.trim();
        });
    }
}
