package io.verbs4j;

import io.verbs4j.internal.runtime.Arguments;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How to create and connect a queue pair. Immutable: each setter returns a changed copy, so one set of options can
 * serve many queue pairs. Only {@link #completions} has no default. In C this is {@code ibv_qp_init_attr} and
 * {@code ibv_qp_attr}.
 */
public final class QpOptions {
    static final int MAX_HOPS = 255;
    static final int UNSET = -1;
    static final int FOR_EVER = 7;
    private static final int FULL_MEMBER = 0x8000;

    final Port port;

    @Nullable
    CompletionQueue completions;

    @Nullable
    CompletionQueue receiveCompletions;

    @Nullable
    SharedReceiveQueue sharedReceives;

    @Nullable
    Mtu mtu;

    int sendDepth = 128;
    int receiveDepth = 128;
    int maxElements = 1;
    int maxInline;
    int operations = UNSET;
    int gidIndex = UNSET;
    int outstandingReads = QpAddress.MAX_READS;
    int remoteAccess = Access.REMOTE;
    int ackTimeout = UNSET;
    int receiverRetryDelay = 12;
    int retryCount = 6;
    int receiverRetryCount = FOR_EVER;
    int queueKey = 0x11111111;
    int serviceLevel;
    int trafficClass;
    int flowLabel;
    int hopLimit = MAX_HOPS;
    int partitionKeyIndex;
    boolean receivesIntoDeviceMemory;
    boolean unsolicitedWrites;
    boolean direct;
    String whyNotDirect = "Its options did not ask for the direct path.";

    boolean managed;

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
     * Sets where requests complete. In C this is {@code ibv_qp_init_attr.send_cq}.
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
     * Sets how many requests may be outstanding; 128 by default. A request leaves the queue when it, or a later one, is
     * signaled and polled. In C this is {@code ibv_qp_cap.max_send_wr}.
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
     * Names the operations that will be posted, as the {@code send_ops_flags} of {@code ibv_create_qp_ex} do. Posting
     * another throws {@link IllegalStateException}; receives are always allowed. On ConnectX, leaving out {@link
     * Operation#BIND} and {@link Operation#INVALIDATE} makes the send queue a quarter of the size.
     *
     * <p>By default a queue pair allows all that its transport does. If its queue is then too large for the device, as
     * one of more than 8192 requests is for ConnectX, it allows all but those two.
     *
     * @param operations the operations, each with its variants that carry immediate data or invalidate a key
     * @return the changed copy
     */
    public QpOptions operations(Operation... operations) {
        QpOptions copy = copy();
        copy.operations = 0;
        for (Operation operation : operations) {
            copy.operations |= operation.bit;
        }
        return copy;
    }

    /**
     * Asks for room for {@linkplain SendRequest#inline() inline} data; none by default. Devices publish no limit, so
     * too much shows as a failure to create the queue pair. In C this is {@code ibv_qp_cap.max_inline_data}.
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
     * Sets the source GID, and so addresses the peer by GID. By default a port that
     * {@linkplain PortAttributes#requiresGid() requires one} uses {@link Port#preferredGid()}, and any other uses LIDs.
     * That default reads the whole table for each queue pair, so name the index when you create many. In C this is
     * {@code ibv_qp_attr.ah_attr.grh.sgid_index}.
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
     * Limits the MTU. A connection uses the smallest of this, the port's active MTU and the peer's. In C this is
     * {@code ibv_qp_attr.path_mtu}.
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
     * Limits the reads and atomics in flight in each direction. The device's and the peer's limits also apply, and are
     * the default. In C this is {@code ibv_qp_attr.max_rd_atomic} and {@code max_dest_rd_atomic}.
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
     * Sets what the peer may do through this queue pair; by default, whatever each region allows. In C this is
     * {@code ibv_qp_attr.qp_access_flags}.
     *
     * @param access the remote operations to accept; none refuses all
     * @return the changed copy
     */
    public QpOptions remoteAccess(Access... access) {
        QpOptions copy = copy();
        copy.remoteAccess = Access.flags(access) & Access.REMOTE;
        return copy;
    }

    /**
     * Sets how long the device waits for an acknowledgement before it sends again. By default that is 14, or 67 ms, but
     * what rdma_cm derives from the path on its connections. ConnectX takes an exponent below 16 as 16 and waits
     * about twice the time, so each of its retries lasts half a second or more. In C this is
     * {@code ibv_qp_attr.timeout}.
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
     * In C this is {@code ibv_qp_attr.retry_cnt}.
     *
     * @param retries from 0 to 7
     * @return the changed copy
     */
    public QpOptions retryCount(int retries) {
        QpOptions copy = copy();
        copy.retryCount = Arguments.inRange("The retry count", retries, 0, 7);
        return copy;
    }

    /**
     * Sends the completions of receives to a queue of their own; by default they go to {@link #completions}. In C this
     * is {@code ibv_qp_init_attr.recv_cq}.
     *
     * @param queue a completion queue of the same device
     * @return the changed copy
     */
    public QpOptions receiveCompletions(CompletionQueue queue) {
        QpOptions copy = copy();
        copy.receiveCompletions = Objects.requireNonNull(queue, "queue");
        return copy;
    }

    /**
     * Sets how many receives may be outstanding; 128 by default. In C this is {@code ibv_qp_cap.max_recv_wr}.
     *
     * @param receives from 1 to {@link DeviceAttributes#maxQueueDepth()}
     * @return the changed copy
     */
    public QpOptions receiveDepth(int receives) {
        QpOptions copy = copy();
        int most = port.device().attributes().maxQueueDepth();
        copy.receiveDepth = Arguments.inRange("The receive depth on " + port.device(), receives, 1, most);
        return copy;
    }

    /**
     * Takes receives from a shared queue, in place of the queue pair's own. In C this is {@code ibv_qp_init_attr.srq}.
     *
     * @param queue a queue of the same protection domain
     * @return the changed copy
     */
    public QpOptions sharedReceives(SharedReceiveQueue queue) {
        QpOptions copy = copy();
        copy.sharedReceives = Objects.requireNonNull(queue, "queue");
        return copy;
    }

    /**
     * Sets how many ranges of local memory one request may {@linkplain SendRequest#and gather} or
     * {@linkplain ReceiveRequest#and scatter}; 1 by default. In C this is {@code ibv_qp_cap.max_send_sge} and
     * {@code max_recv_sge}.
     *
     * @param ranges from 1 to {@link DeviceAttributes#maxElements()}
     * @return the changed copy
     */
    public QpOptions maxElements(int ranges) {
        QpOptions copy = copy();
        int most = port.device().attributes().maxElements();
        copy.maxElements = Arguments.inRange("The elements of a request on " + port.device(), ranges, 1, most);
        return copy;
    }

    /**
     * Sets how often a send is repeated when the peer has no receive posted; for ever by default. In C this is
     * {@code ibv_qp_attr.rnr_retry}.
     *
     * @param retries from 0 to 6, or 7 for ever
     * @return the changed copy
     */
    public QpOptions receiverRetryCount(int retries) {
        QpOptions copy = copy();
        copy.receiverRetryCount = Arguments.inRange("The receiver retry count", retries, 0, 7);
        return copy;
    }

    /**
     * Sets the key that datagrams to and from a {@link UdQueuePair} or an {@link SrdQueuePair} carry; 0x11111111, as in rdma-core's tools, by
     * default. Datagrams with another key are dropped. In C this is {@code ibv_qp_attr.qkey}.
     *
     * @param key the same on both sides, and not negative, since those keys are privileged
     * @return the changed copy
     */
    public QpOptions queueKey(int key) {
        QpOptions copy = copy();
        copy.queueKey = Arguments.inRange("The queue key", key, 0, Integer.MAX_VALUE);
        return copy;
    }

    /**
     * Sets InfiniBand's service level, which is the VLAN priority on RoCE v1; 0 by default. In C this is
     * {@code ibv_qp_attr.ah_attr.sl}.
     *
     * @param level from 0 to 15
     * @return the changed copy
     */
    public QpOptions serviceLevel(int level) {
        QpOptions copy = copy();
        copy.serviceLevel = Arguments.inRange("The service level", level, 0, 15);
        return copy;
    }

    /**
     * Sets the traffic class of packets addressed by GID, which on RoCE v2 is their DSCP times 4; 0 by default. In C
     * this is {@code ibv_qp_attr.ah_attr.grh.traffic_class}.
     *
     * @param trafficClass from 0 to 255
     * @return the changed copy
     */
    public QpOptions trafficClass(int trafficClass) {
        QpOptions copy = copy();
        copy.trafficClass = Arguments.inRange("The traffic class", trafficClass, 0, 255);
        return copy;
    }

    /**
     * Sets the flow label of packets addressed by GID, which on RoCE v2 picks their UDP source port; 0 by default. In C
     * this is {@code ibv_qp_attr.ah_attr.grh.flow_label}.
     *
     * @param label 20 bits
     * @return the changed copy
     */
    public QpOptions flowLabel(int label) {
        QpOptions copy = copy();
        copy.flowLabel = Arguments.inRange("The flow label", label, 0, 0xfffff);
        return copy;
    }

    /**
     * Sets how many routers a packet addressed by GID may pass; 255 by default. In C this is
     * {@code ibv_qp_attr.ah_attr.grh.hop_limit}.
     *
     * @param hops 0 to 255
     * @return the changed copy
     */
    public QpOptions hopLimit(int hops) {
        QpOptions copy = copy();
        copy.hopLimit = Arguments.inRange("The hop limit", hops, 0, MAX_HOPS);
        return copy;
    }

    /**
     * Sets the partition; index 0 by default. In C this is {@code ibv_qp_attr.pkey_index}.
     *
     * @param index a slot of the port's partition key table
     * @return the changed copy
     */
    public QpOptions partitionKeyIndex(int index) {
        QpOptions copy = copy();
        copy.partitionKeyIndex = Arguments.inRange("The partition key index", index, 0, 0xffff);
        return copy;
    }

    /**
     * Sets the partition by its key, since the same key has different indices on different hosts. The port's entry as a
     * full member is preferred to one as a limited member. In C this is {@code ibv_get_pkey_index}.
     *
     * @param key from 1 to 0xffff, with or without the top bit
     * @return the changed copy
     * @throws IllegalArgumentException if the port is not in that partition now
     */
    public QpOptions partitionKey(int key) {
        int partition = Arguments.inRange("The partition key", key, 1, 0xffff) & ~FULL_MEMBER;
        List<Integer> keys = port.partitionKeys();
        int index = keys.indexOf(keys.contains(partition | FULL_MEMBER) ? partition | FULL_MEMBER : partition);
        if (index < 0 || partition == 0) {
            throw new IllegalArgumentException(port + " is not in partition 0x" + Integer.toHexString(key) + ". It has "
                    + keys.stream()
                            .filter(each -> (each & ~FULL_MEMBER) != 0)
                            .map(each -> "0x" + Integer.toHexString(each))
                            .toList()
                    + ": choose one of those, or add the port in the subnet manager.");
        }
        return partitionKeyIndex(index);
    }

    /**
     * Sets how long the peer is told to wait before it repeats a send that found no receive here; 12, or 0.64 ms, by
     * default. In C this is {@code ibv_qp_attr.min_rnr_timer}.
     *
     * @param code from 1, for 0.01 ms, to 31, for 492 ms, doubling with every second step; 0 is 655 ms
     * @return the changed copy
     */
    public QpOptions receiverRetryDelay(int code) {
        QpOptions copy = copy();
        copy.receiverRetryDelay = Arguments.inRange("The receiver retry delay's code", code, 0, 31);
        return copy;
    }

    /**
     * Prepares for receives into a GPU's memory or a dma-buf, which ConnectX must be told when the queue pair is created.
     * Small messages then arrive a little later. You need this only if the domain gets its first such region after the
     * queue pair. In C this is {@code MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE}.
     *
     * @param wanted false by default
     * @return the changed copy
     */
    public QpOptions receivesIntoDeviceMemory(boolean wanted) {
        QpOptions copy = copy();
        copy.receivesIntoDeviceMemory = wanted;
        return copy;
    }

    /**
     * Asks for the direct path, on which the library writes the card's requests and reads their completions itself. A list then costs about half the CPU
     * time. It is for RC and UC on ConnectX-4 or later and x86-64, with a completion queue that has no channel and no timestamps. Otherwise the
     * provider is used, and {@link QueuePair#whyNotDirect()} says why. A direct queue pair binds no memory windows.
     *
     * <p>Before a port's first direct queue pair, the library moves checked bytes over a loopback one, which takes milliseconds, or up to 2 s if
     * it fails.
     *
     * @param wanted false by default
     * @return the changed copy
     */
    public QpOptions direct(boolean wanted) {
        QpOptions copy = copy();
        copy.direct = wanted;
        return copy;
    }

    /**
     * Lets a peer's write with immediate data complete on an {@link SrdQueuePair} without taking a receive. Such a completion has the identifier
     * 0. Both queue pairs must have this. Nothing then holds the peer back, so your protocol must keep the completion queue from
     * overflowing. In C this is {@code EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV}.
     *
     * @param wanted false by default
     * @return the changed copy
     */
    public QpOptions unsolicitedWrites(boolean wanted) {
        QpOptions copy = copy();
        copy.unsolicitedWrites = wanted;
        return copy;
    }

    /** {@return whether a peer's write with immediate data takes no receive} */
    public boolean unsolicitedWrites() {
        return unsolicitedWrites;
    }

    /** {@return whether it asks for the direct path} */
    public boolean direct() {
        return direct;
    }

    QpOptions throughProvider(String why) {
        QpOptions copy = direct(false);
        copy.whyNotDirect = why;
        return copy;
    }

    /** Returns default options for a queue pair with the same port, GID and partition. */
    QpOptions onSamePath() {
        QpOptions plain = new QpOptions(port);
        plain.gidIndex = gidIndex;
        plain.partitionKeyIndex = partitionKeyIndex;
        return plain;
    }

    /** {@return the port} */
    public Port port() {
        return port;
    }

    /** {@return the send depth asked for} In C this is {@code ibv_qp_cap.max_send_wr}. */
    public int sendDepth() {
        return sendDepth;
    }

    /** {@return the receive depth asked for} In C this is {@code ibv_qp_cap.max_recv_wr}. */
    public int receiveDepth() {
        return receiveDepth;
    }

    /** {@return where requests complete, if that was set} */
    public Optional<CompletionQueue> completions() {
        return Optional.ofNullable(completions);
    }

    /** {@return where receives complete, if they have a queue of their own} */
    public Optional<CompletionQueue> receiveCompletions() {
        return Optional.ofNullable(receiveCompletions);
    }

    /** {@return the shared receive queue, if there is one} */
    public Optional<SharedReceiveQueue> sharedReceives() {
        return Optional.ofNullable(sharedReceives);
    }

    /** {@return the limit on the MTU, if there is one} */
    public Optional<Mtu> mtu() {
        return Optional.ofNullable(mtu);
    }

    /** {@return the source GID's slot, if that was set} */
    public OptionalInt gidIndex() {
        return ifSet(gidIndex);
    }

    /** {@return the acknowledgement timeout's exponent, if that was set} */
    public OptionalInt ackTimeout() {
        return ifSet(ackTimeout);
    }

    /** {@return what may be posted to the send queue, as far as the transport allows} */
    public Set<Operation> allowedOperations() {
        return Arrays.stream(Operation.values())
                .filter(each -> (operations & each.bit) != 0)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** {@return what the peer may do through the queue pair} */
    public Set<Access> allowedRemoteAccess() {
        return Arrays.stream(Access.values())
                .filter(each -> (remoteAccess & each.flag) != 0)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** {@return how many ranges one request may name} */
    public int maxElements() {
        return maxElements;
    }

    /** {@return the inline bytes asked for} */
    public int maxInline() {
        return maxInline;
    }

    /** {@return the limit on reads and atomics in flight} */
    public int outstandingReads() {
        return outstandingReads;
    }

    /** {@return how often the device sends again} */
    public int retryCount() {
        return retryCount;
    }

    /** {@return how often a send that finds no receive is repeated} */
    public int receiverRetryCount() {
        return receiverRetryCount;
    }

    /** {@return the code of the delay after a send that finds no receive} */
    public int receiverRetryDelay() {
        return receiverRetryDelay;
    }

    /** {@return the key of datagrams} */
    public int queueKey() {
        return queueKey;
    }

    /** {@return the service level} */
    public int serviceLevel() {
        return serviceLevel;
    }

    /** {@return the traffic class} */
    public int trafficClass() {
        return trafficClass;
    }

    /** {@return the flow label} */
    public int flowLabel() {
        return flowLabel;
    }

    /** {@return the hop limit} */
    public int hopLimit() {
        return hopLimit;
    }

    /** {@return the partition key's slot} */
    public int partitionKeyIndex() {
        return partitionKeyIndex;
    }

    /** {@return whether receives into a device's memory were announced} */
    public boolean receivesIntoDeviceMemory() {
        return receivesIntoDeviceMemory;
    }

    private static OptionalInt ifSet(int value) {
        return value == UNSET ? OptionalInt.empty() : OptionalInt.of(value);
    }

    /** For a queue pair that rdma_cm connects, and so needs no GID of our choosing. */
    QpOptions managed() {
        QpOptions copy = copy();
        copy.managed = true;
        return copy;
    }

    private QpOptions copy() {
        QpOptions copy = new QpOptions(port);
        copy.completions = completions;
        copy.mtu = mtu;
        copy.sendDepth = sendDepth;
        copy.maxInline = maxInline;
        copy.operations = operations;
        copy.gidIndex = gidIndex;
        copy.outstandingReads = outstandingReads;
        copy.remoteAccess = remoteAccess;
        copy.ackTimeout = ackTimeout;
        copy.retryCount = retryCount;
        copy.receiveCompletions = receiveCompletions;
        copy.sharedReceives = sharedReceives;
        copy.receiveDepth = receiveDepth;
        copy.maxElements = maxElements;
        copy.receiverRetryCount = receiverRetryCount;
        copy.queueKey = queueKey;
        copy.serviceLevel = serviceLevel;
        copy.trafficClass = trafficClass;
        copy.flowLabel = flowLabel;
        copy.hopLimit = hopLimit;
        copy.partitionKeyIndex = partitionKeyIndex;
        copy.receiverRetryDelay = receiverRetryDelay;
        copy.receivesIntoDeviceMemory = receivesIntoDeviceMemory;
        copy.unsolicitedWrites = unsolicitedWrites;
        copy.managed = managed;
        copy.direct = direct;
        copy.whyNotDirect = whyNotDirect;
        return copy;
    }

    @Override
    public String toString() {
        return "QpOptions[port=" + port + ", sendDepth=" + sendDepth + ", receiveDepth=" + receiveDepth
                + ", maxElements=" + maxElements + ", maxInline=" + maxInline + "]";
    }
}
