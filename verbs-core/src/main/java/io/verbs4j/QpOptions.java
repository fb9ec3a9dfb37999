package io.verbs4j;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to create and connect a queue pair. Immutable: each setter returns a changed copy, so one set of options can
 * serve many queue pairs. Only {@link #completions} has no default.
 */
public final class QpOptions {
    static final int UNSET = -1;

    final Port port;

    @Nullable
    CompletionQueue completions;

    @Nullable
    Mtu mtu;

    int sendDepth = 128;
    int maxInline;
    int gidIndex = UNSET;
    int outstandingReads = QpAddress.MAX_READS;
    int remoteAccess = Access.flags(Access.REMOTE_READ, Access.REMOTE_WRITE);
    int ackTimeout = 14;
    int retryCount = 6;

    private QpOptions(Port port) {
        this.port = Objects.requireNonNull(port, "port");
    }

    /**
     * Starts from the defaults.
     *
     * @param port the port that the queue pair will use
     * @return the options
     */
    public static QpOptions on(Port port) {
        return new QpOptions(port);
    }

    /**
     * Sets where requests complete.
     *
     * @param queue a completion queue of the same device
     * @return the changed copy
     */
    public QpOptions completions(CompletionQueue queue) {
        QpOptions copy = copy();
        copy.completions = Objects.requireNonNull(queue, "queue");
        return copy;
    }

    /**
     * Sets how many requests may be outstanding; 128 by default. A request leaves the queue when it, or a later one,
     * is signaled and polled.
     *
     * @param requests from 1 to {@link DeviceAttributes#maxQueueDepth()}
     * @return the changed copy
     */
    public QpOptions sendDepth(int requests) {
        QpOptions copy = copy();
        int most = port.device().attributes().maxQueueDepth();
        copy.sendDepth = Arguments.inRange("The send depth on " + port.device(), requests, 1, most);
        return copy;
    }

    /**
     * Asks for room for {@linkplain SendRequest#inline() inline} data; none by default. Devices publish no limit, so
     * too much shows as a failure to create the queue pair.
     *
     * @param bytes the largest inline message
     * @return the changed copy
     */
    public QpOptions maxInline(int bytes) {
        QpOptions copy = copy();
        copy.maxInline = Arguments.inRange("The inline size", bytes, 0, 1 << 16);
        return copy;
    }

    /**
     * Sets the source GID, and so addresses the peer by GID. By default a port that {@linkplain
     * PortAttributes#requiresGid() requires one} uses {@link Port#preferredGid()}, and any other uses LIDs. That
     * default reads the whole table for each queue pair, so name the index when you create many.
     *
     * @param index a slot of the port's GID table
     * @return the changed copy
     */
    public QpOptions gidIndex(int index) {
        QpOptions copy = copy();
        copy.gidIndex = Arguments.inRange("The GID index", index, 0, GidTable.MAX_SOURCE_INDEX);
        return copy;
    }

    /**
     * Limits the MTU. A connection uses the smallest of this, the port's active MTU and the peer's.
     *
     * @param limit the largest MTU to use
     * @return the changed copy
     */
    public QpOptions mtu(Mtu limit) {
        QpOptions copy = copy();
        copy.mtu = Objects.requireNonNull(limit, "limit");
        return copy;
    }

    /**
     * Limits the reads in flight in each direction. The device's and the peer's limits also apply, and are the default.
     *
     * @param reads from 1 to 255
     * @return the changed copy
     */
    public QpOptions outstandingReads(int reads) {
        QpOptions copy = copy();
        copy.outstandingReads = Arguments.inRange("The number of outstanding reads", reads, 1, QpAddress.MAX_READS);
        return copy;
    }

    /**
     * Sets what the peer may do through this queue pair; by default, whatever each region allows.
     *
     * @param access the remote operations to accept; none refuses all
     * @return the changed copy
     */
    public QpOptions remoteAccess(Access... access) {
        QpOptions copy = copy();
        copy.remoteAccess = Access.flags(access) & ~Access.RELAXED_ORDERING.flag;
        return copy;
    }

    /**
     * Sets how long the device waits for an acknowledgement before it sends again; 14, or 67 ms, by default.
     *
     * @param exponent from 1 to 31, for 4.096 µs times 2 to that power; 0 waits for ever
     * @return the changed copy
     */
    public QpOptions ackTimeout(int exponent) {
        QpOptions copy = copy();
        copy.ackTimeout = Arguments.inRange("The acknowledgement timeout's exponent", exponent, 0, 31);
        return copy;
    }

    /**
     * Sets how often the device sends again before a request fails; 6 by default, since Soft-RoCE takes 7 as for ever.
     *
     * @param retries from 0 to 7
     * @return the changed copy
     */
    public QpOptions retryCount(int retries) {
        QpOptions copy = copy();
        copy.retryCount = Arguments.inRange("The retry count", retries, 0, 7);
        return copy;
    }

    private QpOptions copy() {
        QpOptions copy = new QpOptions(port);
        copy.completions = completions;
        copy.mtu = mtu;
        copy.sendDepth = sendDepth;
        copy.maxInline = maxInline;
        copy.gidIndex = gidIndex;
        copy.outstandingReads = outstandingReads;
        copy.remoteAccess = remoteAccess;
        copy.ackTimeout = ackTimeout;
        copy.retryCount = retryCount;
        return copy;
    }
}
