package io.verbs4j.transport;

import io.verbs4j.transport.internal.wire.Hello;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** The settings of a {@link Transport}. Immutable: each setter returns a changed copy. */
public final class TransportOptions {
    private static final int LARGEST_MESSAGE = 1 << 30;
    private static final Duration LONGEST_TIME = Duration.ofDays(1);

    private List<String> devices = List.of();
    private Duration peerTimeout = Duration.ofSeconds(10);
    private Duration spin = Duration.ofNanos(100_000);
    private int maxMessageSize = 16 << 20;
    private int maxEndpoints = 10_000;
    private int trafficClass;
    private int serviceLevel;

    private TransportOptions() {}

    /** {@return the default settings} */
    public static TransportOptions defaults() {
        return new TransportOptions();
    }

    /**
     * Chooses the devices whose active ports become rails. By default it takes all, the fastest first.
     *
     * @param names the devices; messages take the first that reaches the peer
     * @return the changed copy
     */
    public TransportOptions devices(List<String> names) {
        return with(copy -> copy.devices = names.stream().distinct().toList());
    }

    /**
     * Sets how soon a peer that is frozen or cut off is noticed; 10 s by default. A peer's longest garbage collection must be
     * shorter.
     *
     * @param timeout from 1 s to a day
     * @return the changed copy
     */
    public TransportOptions peerTimeout(Duration timeout) {
        requireWithin("The peer timeout", timeout, Duration.ofMillis(Hello.MIN_TIMEOUT_MILLIS), LONGEST_TIME);
        return with(copy -> copy.peerTimeout = timeout);
    }

    /**
     * Sets how long each port's thread keeps polling after the last completion, before it sleeps; 100 µs by default.
     *
     * @param time up to a day, which keeps a core busy for the lowest latency
     * @return the changed copy
     */
    public TransportOptions spin(Duration time) {
        requireWithin("The time to spin", time, Duration.ZERO, LONGEST_TIME);
        return with(copy -> copy.spin = time);
    }

    /**
     * Sets the longest message that peers may send to this side; 16 MiB by default. Each endpoint may pin that much while it
     * receives one.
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

    /** {@return how soon a silent peer is noticed} */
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
