package io.verbs4j.transport;

import io.verbs4j.internal.ports.GidOrder;
import io.verbs4j.internal.ports.Partitions;
import io.verbs4j.transport.internal.wire.Credits;
import io.verbs4j.transport.internal.wire.Hello;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** The settings of a {@link Transport}. Immutable: each setter returns a changed copy. */
public final class TransportOptions {
    private static final int LARGEST_MESSAGE = 1 << 30;
    private static final long SMALLEST_BUDGET = 256 << 10;
    private static final int MOST_ENGINES = 256;
    private static final int MOST_HANDLER_THREADS = 100_000;
    private static final Duration LONGEST_TIME = Duration.ofDays(1);

    private List<String> devices = List.of();
    private Duration peerTimeout = Duration.ofSeconds(150);
    private Duration spin = Duration.ofNanos(100_000);
    private int maxMessageSize = 16 << 20;
    private int maxEndpoints = 10_000;
    private int window = 512 << 10;
    private OptionalLong memoryBudget = OptionalLong.empty();
    private int engines = 1;
    private int handlerThreads = 256;
    private OptionalInt partitionKey = OptionalInt.empty();
    private OptionalInt gidIndex = OptionalInt.empty();
    private int trafficClass;
    private int serviceLevel;

    private TransportOptions() {}

    /** {@return the default settings} */
    public static TransportOptions defaults() {
        return new TransportOptions();
    }

    /**
     * Chooses the devices whose ports become rails. By default it takes all, the fastest first. It leaves out a virtual
     * function that reaches no other network than its card does.
     *
     * @param names the devices; messages take the first that reaches the peer
     * @return the changed copy
     */
    public TransportOptions devices(List<String> names) {
        return with(copy -> copy.devices = names.stream().distinct().toList());
    }

    /**
     * Sets how long a connection waits for a peer that is frozen, or to which no rail leads; 150 s by default. That outlasts a
     * heap dump, and a link that flaps for a minute, after which TCP may pause for another. A peer that is killed is noticed at once.
     *
     * @param timeout from 1 s to a day
     * @return the changed copy
     */
    public TransportOptions peerTimeout(Duration timeout) {
        requireWithin("The peer timeout", timeout, Duration.ofMillis(Hello.MIN_TIMEOUT_MILLIS), LONGEST_TIME);
        return with(copy -> copy.peerTimeout = timeout);
    }

    /**
     * Sets how long each engine keeps polling after the last completion, before it sleeps; 100 µs by default.
     *
     * @param time up to a day, which keeps a core busy for the lowest latency
     * @return the changed copy
     */
    public TransportOptions spin(Duration time) {
        requireWithin("The time to spin", time, Duration.ZERO, LONGEST_TIME);
        return with(copy -> copy.spin = time);
    }

    /**
     * Sets the longest message that peers may send to this side; 16 MiB by default. It is lowered to half of the
     * {@linkplain #memoryBudget(long) memory budget}, if that is less.
     *
     * @param bytes up to 1 GiB
     * @return the changed copy
     */
    public TransportOptions maxMessageSize(int bytes) {
        requireWithin("The longest message", bytes, 0, LARGEST_MESSAGE);
        return with(copy -> copy.maxMessageSize = bytes);
    }

    /**
     * Sets how many endpoints may be open or connecting before listeners refuse further clients; 10,000 by default.
     *
     * @param count at least 1
     * @return the changed copy
     */
    public TransportOptions maxEndpoints(int count) {
        requireWithin("The number of endpoints", count, 1, Integer.MAX_VALUE);
        return with(copy -> copy.maxEndpoints = count);
    }

    /**
     * Sets how many bytes of copied messages may be on their way in each direction; 512 KiB by default, which fills 400 Gb/s at a
     * round trip of 10 µs. A connection takes the smaller of its two sides' values, and only a busy one uses that much memory.
     * It is lowered to a sixteenth of the memory budget, if that is less.
     *
     * @param bytes a power of two from 16 KiB to 1 MiB
     * @return the changed copy
     */
    public TransportOptions window(int bytes) {
        requireWithin("The window", bytes, Credits.MIN_WINDOW, Credits.MAX_WINDOW);
        if (Integer.bitCount(bytes) != 1) {
            throw new IllegalArgumentException("The window must be a power of two, not " + bytes + ".");
        }
        return with(copy -> copy.window = bytes);
    }

    /**
     * Sets how much memory the transport may pin for itself, which is all but the user's pools, mappings and kept messages. Half is for endpoints,
     * and half for long messages that are arriving. It never exceeds the locked-memory limit. The default is 2 GiB or four
     * of the longest messages, but at most half of that limit and a quarter of the machine's or the container's memory.
     *
     * @param bytes at least 256 KiB
     * @return the changed copy
     */
    public TransportOptions memoryBudget(long bytes) {
        requireWithin("The memory budget", bytes, SMALLEST_BUDGET, Long.MAX_VALUE);
        return with(copy -> copy.memoryBudget = OptionalLong.of(bytes));
    }

    /**
     * Sets how many engines the transport polls on threads of its own; 1 by default. Each endpoint belongs to one, and each can
     * keep a core busy. With 0, the caller drives one engine through {@link Transport#poll()}.
     *
     * @param count from 0 to 256
     * @return the changed copy
     */
    public TransportOptions engines(int count) {
        requireWithin("The number of engines", count, 0, MOST_ENGINES);
        return with(copy -> copy.engines = count);
    }

    /**
     * Sets how many handlers may block or be slow at once; 256 by default. Further ones wait their turn. The threads start when
     * they are needed, and end after a second without work.
     *
     * @param count from 1 to 100,000
     * @return the changed copy
     */
    public TransportOptions handlerThreads(int count) {
        requireWithin("The number of threads for handlers", count, 1, MOST_HANDLER_THREADS);
        return with(copy -> copy.handlerThreads = count);
    }

    /**
     * Keeps all traffic in one InfiniBand partition, and leaves out the ports that are not in it. By default each pair of ports
     * takes the first partition in which both are full members, or else the first in which one of them is.
     *
     * @param key the partition's key, with or without the bit 0x8000 that marks a full member
     * @return the changed copy
     */
    public TransportOptions partitionKey(int key) {
        if (key < 1 || key > 0xffff || key == Partitions.FULL_MEMBER) {
            throw new IllegalArgumentException("A partition key is from 0x1 to 0x7fff, or that plus 0x8000, and not 0x"
                    + Integer.toHexString(key) + ".");
        }
        return with(copy -> copy.partitionKey = OptionalInt.of(key));
    }

    /**
     * Has every port use the GID in one slot of its table, and leaves out the ports that have none there. By default each pair of
     * RoCE ports tries its addresses, the best first, and InfiniBand uses no GID.
     *
     * @param index 0 to 255, as {@code verbs4j devices} shows it
     * @return the changed copy
     */
    public TransportOptions gidIndex(int index) {
        requireWithin("The GID index", index, 0, GidOrder.MAX_INDEX);
        return with(copy -> copy.gidIndex = OptionalInt.of(index));
    }

    /**
     * Sets the traffic class of this side's packets, which on RoCE is four times the DSCP; 0 by default.
     *
     * @param value 0 to 255
     * @return the changed copy
     */
    public TransportOptions trafficClass(int value) {
        requireWithin("The traffic class", value, 0, 255);
        return with(copy -> copy.trafficClass = value);
    }

    /**
     * Sets the service level of this side's packets; 0 by default.
     *
     * @param level 0 to 15
     * @return the changed copy
     */
    public TransportOptions serviceLevel(int level) {
        requireWithin("The service level", level, 0, 15);
        return with(copy -> copy.serviceLevel = level);
    }

    /** {@return the chosen devices; empty for all} */
    public List<String> devices() {
        return devices;
    }

    /** {@return how long a silent peer is waited for} */
    public Duration peerTimeout() {
        return peerTimeout;
    }

    /** {@return how long a thread polls before it sleeps} */
    public Duration spin() {
        return spin;
    }

    /** {@return the longest message that peers may send} */
    public int maxMessageSize() {
        return maxMessageSize;
    }

    /** {@return the most endpoints} */
    public int maxEndpoints() {
        return maxEndpoints;
    }

    /** {@return the largest window} */
    public int window() {
        return window;
    }

    /** {@return the memory budget; empty for the default} */
    public OptionalLong memoryBudget() {
        return memoryBudget;
    }

    /** {@return how many engines have threads of their own} */
    public int engines() {
        return engines;
    }

    /** {@return how many handlers may block at once} */
    public int handlerThreads() {
        return handlerThreads;
    }

    /** {@return the key of the only partition to use; empty for any} */
    public OptionalInt partitionKey() {
        return partitionKey;
    }

    /** {@return the slot of the only GID to use; empty for any} */
    public OptionalInt gidIndex() {
        return gidIndex;
    }

    /** {@return the traffic class} */
    public int trafficClass() {
        return trafficClass;
    }

    /** {@return the service level} */
    public int serviceLevel() {
        return serviceLevel;
    }

    private static <T extends Comparable<T>> void requireWithin(String subject, T value, T least, T most) {
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException(
                    subject + " must be from " + least + " to " + most + ", not " + value + ".");
        }
    }

    private TransportOptions with(Consumer<TransportOptions> change) {
        TransportOptions copy = new TransportOptions();
        copy.devices = devices;
        copy.peerTimeout = peerTimeout;
        copy.spin = spin;
        copy.maxMessageSize = maxMessageSize;
        copy.maxEndpoints = maxEndpoints;
        copy.window = window;
        copy.memoryBudget = memoryBudget;
        copy.engines = engines;
        copy.handlerThreads = handlerThreads;
        copy.partitionKey = partitionKey;
        copy.gidIndex = gidIndex;
        copy.trafficClass = trafficClass;
        copy.serviceLevel = serviceLevel;
        change.accept(copy);
        return copy;
    }

    @Override
    public String toString() {
        return "TransportOptions[devices=" + devices + ", peerTimeout=" + peerTimeout + ", maxMessageSize="
                + maxMessageSize + "]";
    }
}
