package io.verbs4j.transport.internal.engine;

import io.verbs4j.Access;
import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.wire.ControlPacket;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a connection's peer may reach. A revocation is announced, and the windows are invalidated when the peer has confirmed it.
 * A NIC repeats its keys, so only that keeps an honest peer from using a stale one, and from failing a rail with it.
 */
public final class Grants implements Binding.Owner {
    static final int MAX_OPEN = 1 << 16;

    /** The peer has to confirm a revocation within so many peer timeouts. */
    private static final int TIMEOUTS_TO_CONFIRM = 3;

    private final Agent agent;
    private final Admission admission;
    private final Rails rails;
    private final Notices notices;
    private final long connection;
    private final Runnable onWindows;
    private final Set<Binding> open = new LinkedHashSet<>(0);
    private final ArrayDeque<Binding> toBind = new ArrayDeque<>(1);
    private final ArrayDeque<Binding> toInvalidate = new ArrayDeque<>(1);
    private final SequencedMap<Long, Binding> announced = new LinkedHashMap<>(0);
    private long lastId;

    // Users' threads share these with the engine.
    private final SpinLock lock = new SpinLock();
    private final ArrayDeque<Binding> submitted = new ArrayDeque<>(1);
    private volatile boolean hasSubmitted;

    Grants(Agent agent, Admission admission, Rails rails, Notices notices, long connection) {
        this.agent = agent;
        this.admission = admission;
        this.rails = rails;
        this.notices = notices;
        this.connection = connection;
        onWindows = agent::touch;
    }

    /** Starts the binding of a user's grant. Any thread may call it. */
    public void grant(Binding binding) {
        binding.begin();
        lock.run(() -> {
            Failure refusal = admission.check();
            if (refusal == null) {
                hasSubmitted = submitted.add(binding);
            } else {
                binding.finish(refusal);
            }
        });
        agent.advanceOrSchedule();
    }

    /** Starts the revocation of a user's grant, with which the operation ends. Any thread may call it. */
    public void revoke(Binding binding, Operation operation) {
        binding.revoked.add(operation);
        agent.execute(() -> {
            if (binding.state == Binding.State.BOUND) {
                binding.state = Binding.State.ANNOUNCED;
                binding.announcedAt = agent.clock.time();
                announced.put(binding.keys().id(), binding);
                notices.add(ControlPacket.REVOKE, binding.keys().id());
            }
        });
    }

    void onReleased(long id) {
        Binding binding = announced.remove(id);
        agent.require(binding != null, "it released a grant that was not revoked");
        if (binding != null) {
            release(binding);
        }
    }

    /** Lets the peer read a message. */
    Binding bindMessage(Block block, long offset, int length) {
        block.tryHold();
        Binding binding = new Binding(block, offset, length, Access.REMOTE_READ);
        binding.isForMessage = true;
        binding.begin();
        add(binding);
        return binding;
    }

    private void add(Binding binding) {
        binding.startedAt = agent.clock.time();
        open.add(binding);
        toBind.add(binding);
    }

    /** Ends a binding that the peer will not use again. */
    void release(Binding binding) {
        switch (binding.state) {
            case WAITING -> {
                toBind.remove(binding);
                finish(binding, null);
            }
            case BINDING -> binding.abandoned = true;
            case BOUND, ANNOUNCED -> {
                binding.state = Binding.State.RELEASED;
                toInvalidate.add(binding);
            }
            default -> {}
        }
    }

    @Override
    public void onSettled(Binding binding) {
        agent.touch();
        if (binding.state == Binding.State.INVALIDATING) {
            finish(binding, null);
        } else if (binding.confirm(connection, binding.isForMessage ? 0 : ++lastId)) {
            binding.end(null);
            if (binding.abandoned) {
                release(binding);
            }
        }
    }

    private void finish(Binding binding, @Nullable Failure cause) {
        open.remove(binding);
        binding.finish(cause);
    }

    /** Takes the grants that users have asked for. */
    void admit() {
        while (hasSubmitted) {
            lock.lock();
            Binding binding = submitted.remove();
            hasSubmitted = !submitted.isEmpty();
            lock.unlock();
            if (open.size() < MAX_OPEN) {
                add(binding);
            } else {
                binding.finish(Failure.Kind.QUEUE_FULL.because(
                        MAX_OPEN + " grants to " + agent.peer() + " are open. Close some of them first."));
            }
        }
    }

    /** Posts what it can. Returns whether a window waits for a rail to run empty, so that nothing else may be posted. */
    boolean post() {
        while (!toInvalidate.isEmpty() || (!toBind.isEmpty() && hasWindows())) {
            for (int index = 0; index < rails.all.size(); index++) {
                Rail rail = rails.all.get(index);
                if (rail.works() && rail.sends.size() >= (rail.limits.bindsAlone() ? 1 : SendQueue.FOR_WINDOWS)) {
                    return rail.limits.bindsAlone();
                }
            }
            if (toInvalidate.isEmpty()) {
                toBind.remove().postBind(this, rails.all);
            } else {
                toInvalidate.remove().postInvalidate();
            }
        }
        return false;
    }

    /** A device that has been reset refuses windows too, so a binding fails only after its rail has had time to. */
    private boolean hasWindows() {
        boolean all = true;
        for (int index = 0; index < rails.all.size(); index++) {
            Rail rail = rails.all.get(index);
            if (rail.works() && !rail.port.windows().hasSpare(onWindows)) {
                all = false;
                failOverdue(rail.port.windows().refusal());
            }
        }
        return all && !toBind.isEmpty();
    }

    private void failOverdue(@Nullable Throwable refusal) {
        if (refusal == null) {
            return;
        }
        for (Binding binding : List.copyOf(toBind)) {
            if (binding.hasAlternative() && agent.clock.hasPassed(binding.startedAt, Clock.SECOND)) {
                toBind.remove(binding);
                finish(binding, Failure.Kind.OUT_OF_RESOURCES.because(String.valueOf(refusal.getMessage()), refusal));
                agent.touch();
            }
        }
    }

    /** Returns the binding that has waited longest for its windows. */
    @Nullable
    Binding oldest() {
        return toBind.peek();
    }

    void checkDeadline() {
        long limit = TIMEOUTS_TO_CONFIRM * agent.host.peerTimeout.toNanos();
        agent.require(
                announced.isEmpty()
                        || !agent.clock.hasPassed(announced.firstEntry().getValue().announcedAt, limit),
                "it did not confirm a revocation");
    }

    boolean isQuiet() {
        return announced.isEmpty() && toBind.isEmpty() && toInvalidate.isEmpty();
    }

    /** Ends all of them. Requests are refused already, and every rail has been retired. */
    void stop(Failure cause) {
        lock.run(() -> {
            open.addAll(submitted);
            submitted.clear();
            hasSubmitted = false;
        });
        toBind.clear();
        toInvalidate.clear();
        announced.clear();
        List.copyOf(open).forEach(binding -> finish(binding, cause));
    }
}
