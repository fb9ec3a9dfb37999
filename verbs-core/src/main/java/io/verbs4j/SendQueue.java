package io.verbs4j;

import io.verbs4j.internal.ContextOps;
import io.verbs4j.internal.DataCall;
import io.verbs4j.internal.Errno;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.WorkRequests;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.function.Supplier;

/**
 * A queue pair's data path: the checks on each request, and the one call that hands requests to the provider. It is
 * its own gate, which saves each post a load.
 */
final class SendQueue extends Gate {
    final ProtectionDomain domain;
    final ReadLedger reads;
    final int maxInline;

    private final long handle;
    private final int maxMessageSize;
    private final MemorySegment postSend;
    private final boolean critical;
    private final boolean usual;
    private final Supplier<IllegalStateException> whyShut;
    private final WorkRequests single = new WorkRequests(1);
    private final long singleAddress = single.addressOf(0);
    private final long singleRejected = single.rejectedPointer();

    SendQueue(
            ProtectionDomain domain,
            long handle,
            ReadLedger reads,
            int maxInline,
            int maxMessageSize,
            Supplier<IllegalStateException> whyShut) {
        this.domain = domain;
        this.handle = handle;
        this.reads = reads;
        this.maxInline = maxInline;
        this.maxMessageSize = maxMessageSize;
        this.whyShut = whyShut;
        postSend = ContextOps.postSend(domain.device.context);
        critical = domain.device.criticalCalls;
        usual = critical && DataCall.offerAsUsual(postSend);
    }

    /** Returns false if the queue is full. */
    boolean postOne(
            int opcode,
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            int flags) {
        check(local, localOffset, length, remote, remoteOffset);
        if ((flags & WorkRequests.INLINE) != 0) {
            checkInline(opcode, length);
        }
        // Loads cannot pass the gate's compare-and-set, so whatever is constant is fetched before it.
        long request = singleAddress;
        long address = local.address + localOffset;
        int localKey = local.localKey;
        long remoteAddress = remote.address() + remoteOffset;
        int remoteKey = remote.key();
        enterOrThrow();
        try {
            if (!local.open) {
                throw closedRegion();
            }
            WorkRequests.set(request, id, opcode, flags, address, length, localKey, remoteAddress, remoteKey);
            int status = post(request, singleRejected);
            if (status != 0) {
                requireMerelyFull(status, 0);
                return false;
            }
            if (signaledReads(opcode, flags) != 0) {
                reads.notePosted(1);
            }
            return true;
        } finally {
            leave();
            Reference.reachabilityFence(this);
        }
    }

    void enterOrThrow() {
        if (!enter()) {
            throw whyShut.get();
        }
    }

    /** The caller holds the gate. */
    int post(long firstRequest, long rejectedPointer) {
        return usual
                ? DataCall.callUsual(handle, firstRequest, rejectedPointer)
                : DataCall.call(critical, postSend, handle, firstRequest, rejectedPointer);
    }

    void check(MemoryRegion local, long localOffset, int length, RemoteRegion remote, long remoteOffset) {
        if (local.domain != domain || length > maxMessageSize) {
            throw unsuitable(local, length);
        }
        requireWithin(localOffset, length, local.length);
        requireWithin(remoteOffset, length, remote.length());
    }

    void checkInline(int opcode, int length) {
        if (opcode == WorkRequests.READ || length > maxInline) {
            throw cannotInline(opcode, length);
        }
    }

    static void requireWithin(long offset, int length, long size) {
        if ((offset | length) < 0 || offset > size - length) {
            throw outside(offset, length, size);
        }
    }

    /** Returns 1 for a signaled read, else 0. */
    static int signaledReads(int opcode, int flags) {
        return opcode == WorkRequests.READ ? Integer.bitCount(flags & WorkRequests.SIGNALED) : 0;
    }

    static void requireMerelyFull(int status, int taken) {
        int errno = Math.abs(status);
        if (errno != Errno.ENOMEM) {
            throw Failures.of(
                    new Outcome("ibv_post_send", status, errno),
                    "The device took " + taken + " requests and refused the next: poll for a failed completion.");
        }
    }

    static IllegalStateException closedRegion() {
        return new IllegalStateException(
                "A request names a closed memory region. If it is in a batch, clear the batch.");
    }

    private static IndexOutOfBoundsException outside(long offset, int length, long size) {
        return new IndexOutOfBoundsException(
                length + " bytes at offset " + offset + " are outside a region of " + size + " bytes.");
    }

    private IllegalArgumentException unsuitable(MemoryRegion local, int length) {
        return new IllegalArgumentException(
                local.domain != domain
                        ? "The memory region and the queue pair must belong to the same protection domain."
                        : "One request carries at most " + maxMessageSize + " bytes on this port, not " + length
                                + ": split it.");
    }

    private IllegalArgumentException cannotInline(int opcode, int length) {
        return new IllegalArgumentException(
                opcode == WorkRequests.READ
                        ? "A read cannot be inline: it sends no data."
                        : length + " bytes cannot be inline on a queue pair that allows " + maxInline
                                + ": raise QpOptions.maxInline.");
    }
}
