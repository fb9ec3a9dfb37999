package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.GrantKeys;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection's reads and writes. Each next chunk goes to the rail that has the fewest bytes outstanding, so that a faster rail
 * takes more of them. A transfer that names a revoked grant fails here, before any NIC sees it.
 */
public final class Transfers implements Transfer.Owner {
    private static final int MAX_PENDING = 1024;

    private final Agent agent;
    private final Admission admission;
    private final Rails rails;
    private final Notices notices;
    private final RevokedGrants revoked = new RevokedGrants();

    /** The revoked grants that outstanding chunks still use. */
    private final List<Long> revoking = new ArrayList<>(0);

    /** All that have not ended, the oldest first. */
    private final ArrayDeque<Transfer> active = new ArrayDeque<>(1);

    /** Those of them that have chunks to post. */
    private final ArrayDeque<Transfer> queue = new ArrayDeque<>(1);

    // Users' threads share these with the engine.
    final Counts counts = new Counts();
    private final SpinLock lock = new SpinLock();
    private final ArrayDeque<Transfer> submitted = new ArrayDeque<>(1);
    private volatile boolean hasSubmitted;
    private volatile int pending;

    Transfers(Agent agent, Admission admission, Rails rails, Notices notices) {
        this.agent = agent;
        this.admission = admission;
        this.rails = rails;
        this.notices = notices;
    }

    /** Starts a request. Any thread may call it. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
    public void start(Transfer transfer) {
        transfer.begin();
        transfer.startedAt = agent.clock.time();
        transfer.isRequest = true;
        lock.lock();
        Failure refusal = admission.check();
        boolean accepted = ++pending <= MAX_PENDING && refusal == null;
        try {
            hasSubmitted = accepted ? submitted.add(transfer) : hasSubmitted;
        } finally {
            lock.unlock();
        }
        if (accepted) {
            agent.advanceOrSchedule();
            return;
        }
        settle(
                transfer,
                refusal != null
                        ? refusal
                        : Failure.Kind.QUEUE_FULL.because(MAX_PENDING + " reads and writes to " + agent.peer()
                                + " are pending. Wait for some of them first."));
        agent.schedule();
    }

    /** Reads a message. */
    void pull(Transfer read) {
        read.begin();
        activate(read);
    }

    private void activate(Transfer transfer) {
        transfer.owner = this;
        transfer.denied = transfer.usesAny(revoked);
        active.add(transfer);
        onChange(transfer, false);
    }

    @Override
    public void onChange(Transfer transfer) {
        onChange(transfer, true);
    }

    private void onChange(Transfer transfer, boolean urgent) {
        if (transfer.hasUnposted() && !transfer.denied) {
            if (!transfer.queued) {
                transfer.queued = urgent ? queue.offerFirst(transfer) : queue.offerLast(transfer);
            }
        } else if (!transfer.hasOutstanding()) {
            active.remove(transfer);
            settle(
                    transfer,
                    transfer.hasUnposted()
                            ? Failure.Kind.ACCESS_DENIED.because(
                                    "The peer at " + agent.peer() + " has revoked the grant. Ask it for another.")
                            : null);
            confirmRevocations();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
    private void settle(Transfer transfer, @Nullable Failure cause) {
        transfer.release();
        if (transfer.isRequest) {
            lock.lock();
            pending--;
            if (cause == null) {
                transfer.count(counts);
            } else {
                counts.failures++;
            }
            lock.unlock();
        }
        transfer.end(cause);
    }

    /** The peer revokes a grant, and waits until none of our chunks uses it. */
    void onRevoke(long grant) {
        agent.require(revoked.add(grant), "it revoked a grant that it cannot have");
        for (Transfer transfer : List.copyOf(active)) {
            if (transfer.uses(grant)) {
                transfer.denied = true;
                transfer.queued = transfer.queued && !queue.remove(transfer);
                onChange(transfer);
            }
        }
        revoking.add(grant);
        confirmRevocations();
    }

    private void confirmRevocations() {
        for (int index = revoking.size() - 1; index >= 0; index--) {
            long grant = revoking.get(index);
            if (active.stream().noneMatch(transfer -> transfer.hasOutstanding() && transfer.uses(grant))) {
                revoking.remove(index);
                notices.add(ControlPacket.RELEASED, grant);
            }
        }
    }

    /** Takes the requests that users have started. */
    void admit() {
        while (hasSubmitted) {
            lock.lock();
            Transfer transfer = submitted.remove();
            hasSubmitted = !submitted.isEmpty();
            lock.unlock();
            activate(transfer);
        }
    }

    void post() {
        if (queue.isEmpty()) {
            return;
        }
        for (Transfer first = queue.peek(); first != null && postNext(first); first = queue.peek()) {
            if (!first.hasUnposted()) {
                queue.remove().queued = false;
            }
        }
        for (int index = 0; index < rails.all.size(); index++) {
            if (rails.all.get(index).works()) {
                rails.all.get(index).chunks().flush();
            }
        }
    }

    private boolean postNext(Transfer transfer) {
        GrantKeys grant = transfer.nextKeys();
        boolean reachable = false;
        Rail emptiest = null;
        GrantKeys.OnRail keys = null;
        for (int index = 0; index < rails.all.size(); index++) {
            Rail rail = rails.all.get(index);
            GrantKeys.OnRail onRail = rail.works() ? grant.on(rail.id) : null;
            reachable |= onRail != null;
            if (onRail != null
                    && rail.chunks().hasRoom()
                    && (emptiest == null || rail.sends.bytes() < emptiest.sends.bytes())) {
                emptiest = rail;
                keys = onRail;
            }
        }
        if (!reachable) {
            throw new FatalException(Failure.Kind.CONNECTION_LOST.because(
                    "No rail leads to " + agent.peer() + " any more. The peer has lost those that work here."));
        }
        if (emptiest == null || keys == null) {
            return false;
        }
        transfer.postNext(emptiest, keys);
        return true;
    }

    boolean hasRequests() {
        return pending > 0;
    }

    /** Refuses further requests of any kind if none of the user's transfers is pending, and returns whether it did. */
    boolean refuseIfIdle(Failure refusal) {
        lock.run(() -> {
            if (pending == 0) {
                admission.refuse(refusal);
            }
        });
        return admission.refusal() != null;
    }

    /** Returns the request that has waited longest. */
    @Nullable
    Transfer oldest() {
        return pending == 0
                ? null
                : active.stream()
                        .filter(transfer -> transfer.isRequest)
                        .findFirst()
                        .orElse(null);
    }

    /** Ends all of them. Requests are refused already, and every rail has been retired. */
    void stop(Failure cause) {
        lock.run(() -> {
            active.addAll(submitted);
            submitted.clear();
            hasSubmitted = false;
        });
        queue.clear();
        for (Transfer transfer = active.poll(); transfer != null; transfer = active.poll()) {
            transfer.queued = false;
            settle(transfer, cause);
        }
    }
}
