package io.verbs4j;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How to create a completion queue and wait on it. Immutable: each setter returns a changed copy. In C this is
 * {@code ibv_cq_init_attr_ex}.
 */
public final class CqOptions {
    private final int capacity;
    private int vector;
    private boolean solicitedOnly;
    private boolean timestamps;
    private @Nullable Duration spin;
    private Duration longestPause = Duration.ofMillis(1);

    private CqOptions(int capacity) {
        this.capacity = capacity;
    }

    /**
     * Starts from the defaults.
     *
     * @param capacity as for {@link Device#createCompletionQueue(int)}
     * @return the options
     */
    public static CqOptions ofCapacity(int capacity) {
        return new CqOptions(capacity);
    }

    /**
     * Chooses the interrupt that reports to the queue's channel; 0 by default. Queues with different vectors are served
     * by different cores. In C this is {@code comp_vector}.
     *
     * @param index from 0, and below {@link DeviceAttributes#completionVectors()}
     * @return the changed copy
     */
    public CqOptions vector(int index) {
        CqOptions copy = copy();
        copy.vector = index;
        return copy;
    }

    /**
     * Lets only failures and {@linkplain SendFlags#SOLICITED solicited} messages end a sleep. Other completions wait in the
     * queue for the next poll. This needs a {@link CompletionChannel}. In C this is {@code solicited_only}.
     *
     * @param only false by default
     * @return the changed copy
     */
    public CqOptions solicitedOnly(boolean only) {
        CqOptions copy = copy();
        copy.solicitedOnly = only;
        return copy;
    }

    /**
     * Has the device {@linkplain Completions#timestamp() stamp} each completion. Polling then takes several native calls
     * for each. In C this is {@code IBV_WC_EX_WITH_COMPLETION_TIMESTAMP}.
     *
     * @param wanted false by default
     * @return the changed copy
     */
    public CqOptions timestamps(boolean wanted) {
        CqOptions copy = copy();
        copy.timestamps = wanted;
        return copy;
    }

    /**
     * Sets how long {@link CompletionQueue#await} polls before it first sleeps. By default that is 50 µs, but no time on a
     * channel's queue.
     *
     * @param time zero or more
     * @return the changed copy
     */
    public CqOptions spin(Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("The time to spin cannot be negative: " + time + ".");
        }
        CqOptions copy = copy();
        copy.spin = time;
        return copy;
    }

    /**
     * Limits the pauses between polls, on a queue without a channel; 1 ms by default. Each pause is a quarter of the time
     * waited so far.
     *
     * @param time more than zero
     * @return the changed copy
     */
    public CqOptions longestPause(Duration time) {
        if (!time.isPositive()) {
            throw new IllegalArgumentException("The longest pause must be more than zero, not " + time
                    + ". To wait without pauses, set a long spin.");
        }
        CqOptions copy = copy();
        copy.longestPause = time;
        return copy;
    }

    /** {@return the capacity asked for} */
    public int capacity() {
        return capacity;
    }

    /** {@return the completion vector} */
    public int vector() {
        return vector;
    }

    /** {@return whether only failures and solicited messages end a sleep} */
    public boolean solicitedOnly() {
        return solicitedOnly;
    }

    /** {@return whether completions have timestamps} */
    public boolean timestamps() {
        return timestamps;
    }

    /** {@return how long a wait spins, if that was set} */
    public Optional<Duration> spin() {
        return Optional.ofNullable(spin);
    }

    /** {@return the longest pause between two polls} */
    public Duration longestPause() {
        return longestPause;
    }

    private CqOptions copy() {
        CqOptions copy = new CqOptions(capacity);
        copy.vector = vector;
        copy.solicitedOnly = solicitedOnly;
        copy.timestamps = timestamps;
        copy.spin = spin;
        copy.longestPause = longestPause;
        return copy;
    }

    @Override
    public String toString() {
        return "CqOptions[capacity=" + capacity + ", vector=" + vector + ", solicitedOnly=" + solicitedOnly
                + ", timestamps=" + timestamps + ", spin=" + (spin == null ? "default" : spin) + ", longestPause="
                + longestPause + "]";
    }
}
