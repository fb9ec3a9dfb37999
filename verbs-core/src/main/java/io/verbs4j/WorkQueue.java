package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.provider.Mlx5SendQueue;
import io.verbs4j.internal.provider.PostPath;
import io.verbs4j.internal.provider.SendWrFields;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.provider.WorkRequests;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.InFlightCounter;
import io.verbs4j.internal.runtime.LockWord;
import io.verbs4j.internal.runtime.QueueLock;
import java.lang.ref.Reference;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A send or receive queue's data path: the checks on each request, and the one call that hands requests to its
 * {@link PostPath}. It extends the lock in place of holding one, to save a pointer load on each post.
 */
final class WorkQueue extends QueueLock {
    /** What a queue takes. Lengths are in bytes, and the operations are bits of {@link WorkRequestBits}. */
    record Limits(int depth, int elements, int inline, int message, int operations) {}

    final ProtectionDomain domain;
    final InFlightCounter inFlight = new InFlightCounter();
    final ScatterToCqe scatter = new ScatterToCqe();
    final Limits limits;

    private final PostPath path;
    private final int maxMessageSize;
    /** The bits of a command that call for a closer look: the inline flag, and each operation that is not allowed. */
    private final int restricted;

    /** It runs before the first receive is posted, and may run again. */
    private final Runnable beforeReceiving;

    private final Supplier<IllegalStateException> whyShut;
    private final WorkRequests single = WorkRequests.single();
    private final long singleAddress = single.addressOf(0);
    private final long singleRejected = single.rejectedPointer();

    private final boolean receives;

    // Guarded by the lock: the regions and windows that know this queue as a user, and the region noted last.
    private final Set<QueueUsers> used = Collections.newSetFromMap(new IdentityHashMap<>(2));
    private @Nullable MemoryRegion lastUsed;

    private WorkQueue(
            ProtectionDomain domain,
            PostPath path,
            boolean receives,
            Limits limits,
            Supplier<IllegalStateException> whyShut,
            Runnable beforeReceiving) {
        this.domain = domain;
        this.path = path;
        this.beforeReceiving = beforeReceiving;
        this.limits = limits;
        this.whyShut = whyShut;
        maxMessageSize = limits.message();
        restricted = WorkRequestBits.INLINE | (WorkRequestBits.OPERATIONS & ~limits.operations());
        this.receives = receives;
    }

    static WorkQueue forSends(
            ProtectionDomain domain, PostPath path, Limits limits, Supplier<IllegalStateException> whyShut) {
        return new WorkQueue(domain, path, false, limits, whyShut, () -> {});
    }

    static WorkQueue forReceives(
            ProtectionDomain domain,
            PostPath path,
            int depth,
            int elements,
            Supplier<IllegalStateException> whyShut,
            Runnable beforeReceiving) {
        return new WorkQueue(
                domain, path, true, new Limits(depth, elements, 0, Integer.MAX_VALUE, 0), whyShut, beforeReceiving);
    }

    /** Posts a write, read or send. Like the other single posts, it returns false if the queue is full. */
    boolean postPlain(
            int command, long id, MemoryRegion local, long localOffset, int length, long remoteAddress, int remoteKey) {
        check(command, local, localOffset, length);
        // Loads cannot pass the lock's compare-and-set, so whatever is constant is fetched before it.
        PostPath own = path;
        long request = singleAddress;
        long address = local.addressFor(command) + localOffset;
        int localKey = local.localKey;
        LockWord held = enterOrThrow();
        try {
            use(command, local);
            return isTaken(own.postPlain(
                    request, singleRejected, id, command, address, length, localKey, remoteAddress, remoteKey));
        } finally {
            held.leave();
            Reference.reachabilityFence(this);
        }
    }

    /** Posts a request that has a tag, an atomic's operands or a datagram's destination. */
    boolean postWithOperands(
            int command,
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            long remoteAddress,
            int remoteKey,
            long operand,
            long swap,
            @Nullable AddressHandle destination) {
        check(command, local, localOffset, length);
        LockWord held = enterOrThrow();
        try {
            use(command, local);
            long address = local.addressFor(command) + localOffset;
            WorkRequests.set(singleAddress, id, command, address, length, local.localKey, remoteAddress, remoteKey);
            setOperands(singleAddress, command, remoteAddress, remoteKey, operand, swap, destination);
            return submit(singleAddress);
        } finally {
            held.leave();
            Reference.reachabilityFence(this);
        }
    }

    boolean postReceive(long id, MemoryRegion local, long offset, int length) {
        check(WorkRequestBits.RECEIVE, local, offset, length);
        LockWord held = enterOrThrow();
        try {
            use(WorkRequestBits.RECEIVE, local);
            WorkRequests.set(
                    singleAddress,
                    id,
                    WorkRequestBits.RECEIVE,
                    local.addressFor(WorkRequestBits.RECEIVE) + offset,
                    length,
                    local.keyFor(WorkRequestBits.RECEIVE),
                    0,
                    0);
            boolean posted = submit(singleAddress);
            if (posted) {
                inFlight.notePosted(1);
            }
            return posted;
        } finally {
            held.leave();
            Reference.reachabilityFence(this);
        }
    }

    /** Posts an empty request for the library itself, from any thread, even if the queue is shut or confined. */
    boolean postMarker(long id, @Nullable AddressHandle destination) {
        beforeReceiving.run();
        AtomicBoolean posted = new AtomicBoolean();
        runEvenIfShut(() -> {
            int command = receives ? WorkRequestBits.RECEIVE : WorkRequestBits.SEND | WorkRequestBits.SIGNALED;
            WorkRequests.set(singleAddress, id, command, 0, 0, 0, 0, 0);
            if (destination != null) {
                destination.address(singleAddress);
            }
            posted.set(submit(singleAddress));
        });
        return posted.get();
    }

    /** Posts a request that names no local memory. The first action finishes it; the second follows if it is taken. */
    boolean postEmpty(int command, long id, LongConsumer finish, Runnable taken) {
        LockWord held = enterOrThrow();
        try {
            WorkRequests.set(singleAddress, id, command, 0, 0, 0, 0, 0);
            finish.accept(singleAddress);
            boolean posted = submit(singleAddress);
            if (posted) {
                taken.run();
            }
            return posted;
        } finally {
            held.leave();
            Reference.reachabilityFence(this);
        }
    }

    private boolean submit(long request) {
        return isTaken(path.post(request, singleRejected));
    }

    private boolean isTaken(int status) {
        if (status != 0) {
            requireMerelyFull(status, 0);
            return false;
        }
        return true;
    }

    /** The caller holds the lock. The operand is a tag, or what an atomic compares with or adds. */
    private static void setOperands(
            long request,
            int command,
            long remoteAddress,
            int remoteKey,
            long operand,
            long swap,
            @Nullable AddressHandle destination) {
        if ((command & WorkRequestBits.ATOMIC_OPERATIONS) != 0) {
            SendWrFields.atomic(request, remoteAddress, remoteKey, operand, swap);
            return;
        }
        SendWrFields.tag(request, (int) operand);
        if ((command & WorkRequestBits.DATAGRAM) != 0) {
            Objects.requireNonNull(destination).address(request);
        }
    }

    LockWord enterOrThrow() {
        LockWord held = enter();
        if (held == null) {
            throw whyShut.get();
        }
        return held;
    }

    /** The caller holds the lock. */
    int post(long firstRequest, long rejectedPointer) {
        return path.post(firstRequest, rejectedPointer);
    }

    /** The caller holds the lock. If the provider will follow the region's address, it stays valid until the lock is left. */
    void use(int command, MemoryRegion region) {
        if (!region.open) {
            throw closed("memory region");
        }
        if ((command & WorkRequestBits.FOLLOWED_BY_CPU) != 0 && region != lastUsed) {
            beforeReceiving.run();
            join(region.users, "memory region");
            lastUsed = region;
        }
    }

    /** The caller holds the lock. */
    void join(QueueUsers users, String noun) {
        if (!used.contains(users)) {
            if (!users.add(this)) {
                throw closed(noun);
            }
            used.add(users);
        }
    }

    /** Waits for a post in progress. */
    void forget(QueueUsers users) {
        runEvenIfShut(() -> {
            used.remove(users);
            lastUsed = null;
        });
    }

    /** For a queue that is shut and destroyed, once no poll can be copying its data. */
    void dispose() {
        inFlight.abandon();
        runEvenIfShut(() -> {
            used.forEach(users -> users.remove(this));
            used.clear();
            lastUsed = null;
        });
        RawMemory.free(singleAddress);
        domain.queues.datagramQueues.remove(this);
        domain.queues.unmapSettled();
    }

    void check(int command, MemoryRegion local, long offset, int length) {
        if (local.domain != domain || length > maxMessageSize) {
            throw unsuitable(local, length);
        }
        Arguments.requireWithin(offset, length, local.length);
        if ((command & (local.refuses | restricted)) != 0) {
            checkRestricted(command, local, length);
        }
    }

    private void checkRestricted(int command, MemoryRegion local, int length) {
        requireOperation(command);
        requireSuitable(command, local);
        if ((command & WorkRequestBits.INLINE) != 0) {
            checkInline(command, length);
        }
    }

    void requireSuitable(int command, MemoryRegion local) {
        int conflict = command & local.refuses;
        if (conflict == WorkRequestBits.RECEIVES && local.isHostMemory()) {
            local.prepareForReceives();
        } else if (conflict == WorkRequestBits.RECEIVES) {
            scatter.admitDeviceMemory();
        } else if ((conflict & WorkRequestBits.INLINE) != 0) {
            throw new IllegalArgumentException(
                    "A mapped file or a device's memory cannot be sent inline: post it without that flag.");
        } else if (conflict != 0) {
            throw MemoryRegion.readOnly();
        }
    }

    void requireOperation(int command) {
        if ((command & restricted & WorkRequestBits.OPERATIONS) != 0) {
            throw notCreatedFor(Operation.ofRequest(command));
        }
    }

    private RuntimeException notCreatedFor(Operation operation) {
        DeviceAttributes device = domain.device.attributes();
        if (operation == Operation.READ
                ? !device.supportsReads()
                : operation == Operation.WRITE && !device.supportsWrites()) {
            return Failures.lackingOnInstance(domain.device, "ibv_wr_complete", operation);
        }
        if (path instanceof Mlx5SendQueue && (operation.bit & WorkRequestBits.WINDOW_OPERATIONS) != 0) {
            return new IllegalStateException("A direct queue pair has no " + operation
                    + ", since only the provider serves memory windows. Create it without QpOptions.direct.");
        }
        return new IllegalStateException("This queue pair was created without " + operation + ". Name it in"
                + " QpOptions.operations. For memory windows, the device may also need a smaller send depth.");
    }

    /** Checks the length of a request that has several elements. */
    void checkTotal(int command, long length) {
        if (length > maxMessageSize) {
            throw tooLong(length);
        }
        if ((command & WorkRequestBits.INLINE) != 0) {
            checkInline(command, length);
        }
    }

    private void checkInline(int command, long length) {
        if ((command & WorkRequestBits.FILLS) != 0 || length > limits.inline()) {
            throw cannotInline(command, length);
        }
    }

    /** Returns the address of a range of the peer's memory. */
    static long remoteAddress(RemoteRegion remote, long offset, long length) {
        Arguments.requireWithin(offset, length, remote.length());
        return remote.address() + offset;
    }

    long atomicAddress(RemoteRegion remote, long offset) {
        if (!domain.device.attributes().supportsAtomics()) {
            throw Failures.lacking(domain.device, "ibv_post_send", "atomic operations");
        }
        long address = remoteAddress(remote, offset, Long.BYTES);
        if (address % Long.BYTES != 0) {
            throw new IllegalArgumentException("An atomic's remote address must be a multiple of 8, and offset "
                    + offset + " of this region is not.");
        }
        return address;
    }

    void requireSameDomain(ProtectionDomain other, String noun) {
        if (other != domain) {
            throw foreign(noun);
        }
    }

    void requireMerelyFull(int status, int taken) {
        int errno = Math.abs(status);
        if (errno != Errno.ENOMEM) {
            throw Failures.of(
                    new NativeResult(receives ? "ibv_post_recv" : "ibv_post_send", status, errno),
                    "The device took " + taken
                            + " requests and refused the next: poll for a failed completion. Once that has been polled, the queue pair's failure() has the cause, and it must be reset. If none comes, the provider does not support that request.");
        }
    }

    static IllegalStateException closed(String noun) {
        return new IllegalStateException(
                "A request names a closed " + noun + ". If it is in a batch, clear the batch.");
    }

    private static IllegalArgumentException foreign(String noun) {
        return new IllegalArgumentException(
                "The " + noun + " and the queue must belong to the same protection domain.");
    }

    private IllegalArgumentException unsuitable(MemoryRegion local, int length) {
        return local.domain != domain ? foreign("memory region") : tooLong(length);
    }

    private IllegalArgumentException tooLong(long length) {
        return new IllegalArgumentException("One request carries at most " + maxMessageSize
                + " bytes on this queue pair, not " + length + ": split it.");
    }

    private IllegalArgumentException cannotInline(int command, long length) {
        return new IllegalArgumentException(
                (command & WorkRequestBits.FILLS) != 0
                        ? "A read cannot be inline, nor can an atomic: it sends no data."
                        : length + " bytes cannot be inline on a queue pair that allows " + limits.inline()
                                + ": raise QpOptions.maxInline.");
    }
}
