package io.verbs4j;

import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.provider.WorkRequestBits;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A reusable cursor over the completions of one poll. It holds copies, so it needs no closing and stays readable after
 * its queue is closed. Use it from one thread at a time. In C each completion is an {@code ibv_wc}.
 *
 * {@snippet :
 * queue.poll(done);
 * while (done.next()) {
 *     done.requireSuccess();
 *     finish(done.id());
 * }
 * }
 */
public final class Completions {
    private static final int WORDS = 4;
    static final int SAVED_WORDS = WORDS + 1;
    private static final int STATUS_BITS = 8;
    private static final int STATUS_MASK = (1 << STATUS_BITS) - 1;

    final int capacity;

    /**
     * For each completion: the identifier; then the opcode or vendor error (32 bits), queue pair (24) and status (8).
     * A receive adds its tag (32) and length (32); then its path (32), sender (24) and flags (8). A failure adds 1 if its
     * memory may be a GPU's, and 2 on SRD.
     */
    private final long[] words;

    /** Allocated once the buffer meets a queue with timestamps. */
    private long @Nullable [] timestamps;

    private boolean hasTimestamps;
    private int count;
    private int current = -1;

    Completions(int capacity) {
        this.capacity = capacity;
        words = new long[WORDS * capacity];
    }

    void set(int index, long id, int status, int queuePair, int opcodeOrVendorError) {
        words[WORDS * index] = id;
        words[WORDS * index + 1] = pack(opcodeOrVendorError, queuePair << STATUS_BITS | (status & STATUS_MASK));
    }

    void setReceived(int index, WorkCompletions polled) {
        words[WORDS * index + 2] = pack(polled.tag(index), polled.length(index));
        words[WORDS * index + 3] =
                pack(polled.path(index), polled.sender(index) << Byte.SIZE | (polled.flags(index) & 0xff));
    }

    void setCircumstances(int index, boolean deviceMemory, boolean srd) {
        words[WORDS * index + 2] = (deviceMemory ? 1 : 0) | (srd ? 2 : 0);
    }

    private static long pack(int high, int low) {
        return (long) high << 32 | Integer.toUnsignedLong(low);
    }

    void reset(int count) {
        this.count = count;
        current = -1;
        hasTimestamps = false;
    }

    /** Call it after {@link #reset}. Returns where the timestamps go. */
    long[] startTimestamps() {
        if (timestamps == null) {
            timestamps = new long[capacity];
        }
        hasTimestamps = true;
        return timestamps;
    }

    /** Copies the current completion, with its timestamp last. */
    void save(long[] to, int at) {
        System.arraycopy(words, WORDS * current, to, at, WORDS);
        to[at + WORDS] = hasTimestamps ? startTimestamps()[current] : 0;
    }

    /** Call it after {@link #reset}, and after {@link #startTimestamps} if there are any. */
    void restore(int index, long[] from, int at) {
        System.arraycopy(from, at, words, WORDS * index, WORDS);
        if (hasTimestamps) {
            startTimestamps()[index] = from[at + WORDS];
        }
    }

    /** {@return true after moving to the next completion, or false if there is none left} */
    public boolean next() {
        current = Math.min(current + 1, count);
        return current < count;
    }

    /** {@return the identifier that the current completion's request was given} In C this is {@code ibv_wc.wr_id}. */
    public long id() {
        return word(0);
    }

    /** {@return how the current completion's request ended} In C this is {@code ibv_wc.status}. */
    public CompletionStatus status() {
        return CompletionStatus.of(statusCode());
    }

    /**
     * {@return the {@linkplain QpAddress#number() number} of the queue pair that the current request was posted to} In
     * C this is {@code ibv_wc.qp_num}.
     */
    public int queuePairNumber() {
        return (int) word(1) >>> STATUS_BITS;
    }

    /**
     * Checks the current completion.
     *
     * @throws FailedCompletionException if its request failed, with the likely cause
     */
    public void requireSuccess() {
        if (statusCode() != WorkCompletions.SUCCESS) {
            throw failure();
        }
    }

    /**
     * {@return what the current request did} In C this is {@code ibv_wc.opcode}.
     *
     * @throws FailedCompletionException if it failed: the device then reports only its identifier
     */
    public Operation operation() {
        requireSuccess();
        return Operation.of((int) (word(1) >>> 32));
    }

    /**
     * {@return whether the current request was a receive} In C this is {@code IBV_WC_RECV}.
     *
     * @throws FailedCompletionException if it failed
     */
    public boolean isReceive() {
        requireSuccess();
        return (word(1) >>> 32 & WorkCompletions.RECEIVED) != 0;
    }

    /**
     * {@return how many bytes the current receive got, or the peer wrote with its immediate data} A UD datagram's count
     * includes its {@linkplain UdQueuePair#HEADER_BYTES header}. In C this is {@code ibv_wc.byte_len}.
     *
     * @throws IllegalStateException if the completion is not a receive's, as do the methods below
     */
    public int length() {
        return (int) receiveWord(2);
    }

    /** {@return whether the current receive has immediate data} In C this is {@code IBV_WC_WITH_IMM}. */
    public boolean hasImmediate() {
        return (receiveFlags() & WorkCompletions.WITH_IMMEDIATE) != 0;
    }

    /**
     * {@return the number that the peer sent with the current receive} In C this is {@code ibv_wc.imm_data}.
     *
     * @throws IllegalStateException if it sent none
     */
    public int immediate() {
        if (!hasImmediate()) {
            throw new IllegalStateException("This receive has no immediate data: ask hasImmediate() first.");
        }
        return WorkRequestBits.swapToOrFromWire((int) (word(2) >>> 32));
    }

    /**
     * {@return the key of the window that the current receive's sender invalidated; Soft-RoCE never tells} In C this is
     * {@code ibv_wc.invalidated_rkey}.
     */
    public OptionalInt invalidatedKey() {
        return (receiveFlags() & WorkCompletions.WITH_INVALIDATE) == 0
                ? OptionalInt.empty()
                : OptionalInt.of((int) (word(2) >>> 32));
    }

    /**
     * {@return the number of the queue pair that sent the current datagram; meaningless on a connection} In C this is
     * {@code ibv_wc.src_qp}.
     */
    public int senderNumber() {
        return (int) receiveWord(3) >>> Byte.SIZE;
    }

    /**
     * {@return when the current request completed, in ticks of the {@linkplain DeviceAttributes#clockKilohertz() device's
     * clock}} In C this is {@code ibv_wc_read_completion_ts}.
     *
     * @throws FailedCompletionException if it failed
     * @throws IllegalStateException if its queue was created without {@link CqOptions#timestamps(boolean)}
     */
    public long timestamp() {
        requireSuccess();
        if (!hasTimestamps) {
            throw new IllegalStateException(
                    "This completion has no timestamp: create its queue with CqOptions.timestamps.");
        }
        return startTimestamps()[current];
    }

    int receiveFlags() {
        return (int) receiveWord(3) & 0xff;
    }

    int receivePath() {
        return (int) (receiveWord(3) >>> 32);
    }

    private long receiveWord(int which) {
        if (!isReceive()) {
            throw new IllegalStateException("This completion is of a " + operation() + ": ask isReceive() first.");
        }
        return word(which);
    }

    private FailedCompletionException failure() {
        return new FailedCompletionException(
                statusCode(), id(), queuePairNumber(), (int) (word(1) >>> 32), (word(2) & 1) != 0, (word(2) & 2) != 0);
    }

    private int statusCode() {
        return (int) word(1) & STATUS_MASK;
    }

    private long word(int which) {
        if (current < 0 || current >= count) {
            throw new IllegalStateException(
                    "There is no current completion: call next() first, and stop when it is false.");
        }
        return words[WORDS * current + which];
    }

    @Override
    public String toString() {
        return count + " completions"
                + (current < 0 || current >= count
                        ? ""
                        : ", at " + status() + " of request " + id() + " on queue pair 0x"
                                + Integer.toHexString(queuePairNumber()));
    }
}
