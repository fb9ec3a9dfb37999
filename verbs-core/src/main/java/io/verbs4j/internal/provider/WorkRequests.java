package io.verbs4j.internal.provider;

import static io.verbs4j.internal.ffi.RawMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_send_wr;
import io.verbs4j.internal.ibverbs.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.function.LongFunction;

/**
 * A native list of {@code ibv_send_wr}, each followed by its {@code ibv_sge} elements. An {@code ibv_recv_wr} is a
 * prefix of that, so the list also serves for receives. The caller serialises access, and keeps this object reachable
 * during it.
 */
public final class WorkRequests {

    // The opcode follows the count of elements, and the key the length, so one store fills each pair.
    private static final int FIRST_HALF = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? 0 : Integer.SIZE;
    private static final int SECOND_HALF = Integer.SIZE - FIRST_HALF;
    private static final long LOW_BITS = 0xffffffffL;

    static final long ID = ibv_send_wr.wr_id$offset();
    static final long NEXT = ibv_send_wr.next$offset();
    private static final long SGE_LIST = ibv_send_wr.sg_list$offset();
    static final long SGE_COUNT = ibv_send_wr.num_sge$offset();
    static final long FLAGS = ibv_send_wr.send_flags$offset();
    private static final long RDMA = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    static final long REMOTE_ADDRESS = RDMA + ibv_send_wr.wr.rdma.remote_addr$offset();
    static final long REMOTE_KEY = RDMA + ibv_send_wr.wr.rdma.rkey$offset();
    static final long OPCODE = ibv_send_wr.opcode$offset();
    static final long SGE = ibv_send_wr.sizeof();
    static final long SGE_BYTES = ibv_sge.sizeof();
    static final long LOCAL_ADDRESS = SGE + ibv_sge.addr$offset();
    static final long LENGTH = SGE + ibv_sge.length$offset();
    static final long LOCAL_KEY = SGE + ibv_sge.lkey$offset();

    @SuppressWarnings("FieldCanBeLocal") // keeps an automatic arena's memory
    private final MemorySegment memory;

    private final long stride;
    private final long first;
    private final long rejectedPointer;
    private long last;

    /** Creates a list that the collector frees. The device reads none of it after a post returns. */
    public WorkRequests(int capacity, int elements) {
        this(capacity, elements, bytes -> Arena.ofAuto().allocate(bytes, RawMemory.CACHE_LINE));
    }

    /** Creates a list of one request with one element, which the caller gives to {@link RawMemory#free}. */
    public static WorkRequests single() {
        return new WorkRequests(1, 1, RawMemory::allocate);
    }

    private WorkRequests(int capacity, int elements, LongFunction<MemorySegment> allocator) {
        stride = SGE + elements * SGE_BYTES;
        memory = allocator.apply(capacity * stride + RawMemory.CACHE_LINE);
        first = memory.address();
        rejectedPointer = first + capacity * stride;
        last = rejectedPointer - stride;
        for (long offset = 0; offset < capacity * stride; offset += stride) {
            memory.set(JAVA_LONG, offset + SGE_LIST, first + offset + SGE);
            memory.set(JAVA_LONG, offset + NEXT, first + offset == last ? 0 : first + offset + stride);
        }
    }

    /** Where a request lies. Valid while this object is reachable. */
    public long addressOf(int index) {
        return first + index * stride;
    }

    /**
     * Fills a request that has one element. It uses no helpers: in a large caller the compiler runs out of inlining
     * budget, and would call one for each store.
     */
    public static void set(
            long at, long id, int command, long address, int length, int key, long remoteAddress, int remoteKey) {
        long request = RawMemory.bounded(at);
        ALL.set(JAVA_LONG_UNALIGNED, request + ID, id);
        // Some devices read an element of length 0 as 2 GiB, so an empty request has no element.
        int count = -length >>> 31;
        int opcode = command >>> WorkRequestBits.OPCODE_SHIFT;
        ALL.set(JAVA_LONG_UNALIGNED, request + SGE_COUNT, (long) count << FIRST_HALF | (long) opcode << SECOND_HALF);
        ALL.set(JAVA_INT_UNALIGNED, request + FLAGS, command & WorkRequestBits.FLAGS);
        ALL.set(JAVA_LONG_UNALIGNED, request + LOCAL_ADDRESS, address);
        ALL.set(
                JAVA_LONG_UNALIGNED,
                request + LENGTH,
                (length & LOW_BITS) << FIRST_HALF | (key & LOW_BITS) << SECOND_HALF);
        ALL.set(JAVA_LONG_UNALIGNED, request + REMOTE_ADDRESS, remoteAddress);
        ALL.set(JAVA_INT_UNALIGNED, request + REMOTE_KEY, remoteKey);
    }

    public static void setFlags(long request, int command) {
        RawMemory.setInt(request + FLAGS, command & WorkRequestBits.FLAGS);
    }

    public static long id(long request) {
        return RawMemory.getLong(request + ID);
    }

    /** Returns the address of the first element. */
    public static long address(long request) {
        return RawMemory.getLong(request + LOCAL_ADDRESS);
    }

    /** Returns the length of the first element. */
    public static int length(long request) {
        return RawMemory.getInt(request + LENGTH);
    }

    /**
     * Adds an element to a request that was {@linkplain #set set}. An empty element takes no place, so the request's
     * first place stays as it was set until a later element needs it.
     *
     * @param earlier how many elements it has had so far, empty ones included; less than this list allows
     */
    public static void append(long request, int earlier, long address, int length, int key) {
        if (length > 0) {
            // The limit matters only if threads race, and then keeps the store inside this request.
            int count = Math.min(RawMemory.getInt(request + SGE_COUNT), earlier);
            long element = request + count * SGE_BYTES;
            RawMemory.setLong(element + LOCAL_ADDRESS, address);
            RawMemory.setInt(element + LENGTH, length);
            RawMemory.setInt(element + LOCAL_KEY, key);
            RawMemory.setInt(request + SGE_COUNT, count + 1);
        }
    }

    /** Makes the list end after so many requests, at least one. It starts out as long as its capacity. */
    public void endAfter(int count) {
        long request = first + (count - 1) * stride;
        ALL.set(JAVA_LONG_UNALIGNED, last + NEXT, last + stride);
        ALL.set(JAVA_LONG_UNALIGNED, request + NEXT, 0);
        last = request;
    }

    /** Where the provider reports the first request that it did not take. */
    public long rejectedPointer() {
        return rejectedPointer;
    }

    /** After a failed post of {@code [from, to)}, returns the first request that the provider did not take. */
    public int firstRejected(int from, int to) {
        long index = (RawMemory.getLong(rejectedPointer) - first) / stride;
        ALL.set(JAVA_LONG_UNALIGNED, rejectedPointer, 0);
        return index >= from && index < to ? (int) index : from;
    }
}
