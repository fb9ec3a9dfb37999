package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_qp;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.Quirks;
import io.verbs4j.internal.provider.ThreadDomain;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.QpCounters;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A send queue and a receive queue. Each subclass has the requests that its transport allows, and no others.
 * Thread-safe; posts to one queue from several threads take turns, unless it is {@linkplain #confineTo confined}. In C
 * this is {@code ibv_qp}.
 *
 * <p>A method that posts one request allocates nothing. It returns false, with nothing posted, if the queue is full:
 * poll for completions and try again. It throws {@link IndexOutOfBoundsException} if a range is outside its region, and
 * {@link IllegalStateException} if the queue pair is not ready, or it or anything that the request names is closed.
 */
public abstract sealed class QueuePair implements Receiver, AutoCloseable permits ConnectedQueuePair, UdQueuePair {
    final ProtectionDomain domain;
    final WorkQueue sends;
    final QpStateMachine stateMachine;
    final ResourceNode resource;

    private final long handle;
    private final WorkQueue receives;
    private final CompletionQueue sendCompletions;
    private final CompletionQueue receiveCompletions;
    private final @Nullable SharedReceiveQueue shared;
    private final @Nullable ThreadDomain threadDomain;
    private final QpCounters counters;
    private final long sendExcess;
    private final long receiveExcess;
    private volatile QpAddress localAddress;

    // Guarded by the device's lock.
    /** The last of RESET to READY_TO_SEND that it entered, which says which locks are open. */
    private QpState reached = QpState.RESET;

    private boolean stopped;

    QueuePair(ProtectionDomain domain, QpOptions options, Transport transport) {
        this.domain = domain;
        sendCompletions = QpCreation.check(domain, options);
        receiveCompletions = Objects.requireNonNullElse(options.receiveCompletions, sendCompletions);
        shared = options.sharedReceives;
        PortAttributes port = options.port.attributes();
        Addressing addressing = Addressing.choose(options, port);
        Mtu mtu = options.mtu == null ? port.activeMtu() : options.mtu.min(port.activeMtu());
        int message =
                transport == Transport.UD ? mtu.bytes() : (int) Math.min(port.maxMessageSize(), Integer.MAX_VALUE);

        QpCreation created = QpCreation.of(domain, transport, options, sendCompletions, receiveCompletions);
        handle = created.handle();
        threadDomain = created.threadDomain();
        stateMachine = new QpStateMachine(handle, transport, options, addressing);
        int number = RawMemory.getInt(handle + ibv_qp.qp_num$offset());
        localAddress = new QpAddress(
                port.lid(), addressing.sourceGid(), number, randomPsn(), mtu, stateMachine.incomingReads());
        sends = WorkQueue.forSends(
                domain,
                handle,
                new WorkQueue.Limits(
                        created.sendDepth(), options.maxElements, created.maxInline(), message, created.operations()),
                this::cannotSend);
        MemorySegment postReceive = ContextOps.postReceive(domain.device.context);
        receives = WorkQueue.forReceives(
                domain, handle, postReceive, created.receiveDepth(), options.maxElements, this::cannotReceive);
        counters = new QpCounters(number, receives.inFlight);
        for (CompletionQueue queue : completionQueues()) {
            queue.attach(counters);
        }
        sendExcess = excess(options.sendDepth, created.sendDepth());
        receiveExcess = excess(options.receiveDepth, created.receiveDepth());
        sendCompletions.reserve(sendExcess);
        receiveCompletions.reserve(receiveExcess);
        if (shared != null) {
            shared.users++;
        }
        domain.device.events.remember(handle, this);
        resource = new ResourceNode(ResourceNode.Kind.QUEUE_PAIR, domain.resource, this::destroy);
    }

    /** How much deeper a queue is than every completion queue allows for. */
    private static long excess(int asked, int granted) {
        return Math.max(0, granted - Quirks.usualRounding(asked));
    }

    private static int randomPsn() {
        return ThreadLocalRandom.current().nextInt(QpAddress.MAX_24_BITS + 1);
    }

    private List<CompletionQueue> completionQueues() {
        return sendCompletions == receiveCompletions
                ? List.of(sendCompletions)
                : List.of(sendCompletions, receiveCompletions);
    }

    /** {@return what a peer needs to reach this queue pair; {@link #reset()} changes it} */
    public QpAddress localAddress() {
        return localAddress;
    }

    /** {@return the domain that its requests' memory must come from} In C this is {@code ibv_qp.pd}. */
    public ProtectionDomain domain() {
        return domain;
    }

    /**
     * {@return where its requests complete, and its receives unless they were given a queue of their own} In C this is
     * {@code ibv_qp.send_cq}.
     */
    public CompletionQueue completions() {
        return sendCompletions;
    }

    /** {@return the state that the device reports now} In C this is {@code ibv_qp_attr.qp_state}. */
    public QpState state() {
        return query().state();
    }

    /** {@return what the device holds for this queue pair now} In C this is {@code ibv_query_qp}. */
    public QpAttributes query() {
        return resource.get(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment answer = ibv_qp_attr.allocate(arena);
                long unused = ibv_qp_init_attr.allocate(arena).address();
                Failures.check(
                        NativeFunction.QUERY_QP.call(handle, answer.address(), QpAttributes.MASK, unused),
                        Failures.SEE_KERNEL_LOG);
                return new QpAttributes(answer);
            }
        });
    }

    /**
     * {@return how many requests the device lets be outstanding: at least what was asked for} In C this is
     * {@code ibv_qp_cap.max_send_wr}.
     */
    public int sendDepth() {
        return sends.limits.depth();
    }

    /**
     * {@return how many receives the device lets be outstanding; 0 if it uses a shared queue} In C this is
     * {@code ibv_qp_cap.max_recv_wr}.
     */
    @Override
    public int receiveDepth() {
        return receives.limits.depth();
    }

    /**
     * {@return the largest inline message that the device allows: at least what was asked for} In C this is
     * {@code ibv_qp_cap.max_inline_data}.
     */
    public int maxInline() {
        return sends.limits.inline();
    }

    /**
     * Lets only one thread post, which spares each post an atomic instruction. Posting or draining from another thread
     * then throws {@link WrongThreadException}. Everything else, closing included, still works from any thread, and so
     * does this method, to hand the queue pair on. A shared receive queue stays open to all threads.
     *
     * @param thread the thread that will post
     */
    public void confineTo(Thread thread) {
        Objects.requireNonNull(thread, "thread");
        resource.run(() -> {
            sends.confineTo(thread);
            receives.confineTo(thread);
        });
    }

    @Override
    public boolean receive(long id, MemoryRegion local, long offset, int length) {
        return receives.postReceive(id, local, offset, length);
    }

    @Override
    public ReceiveBatch newReceiveBatch(int capacity) {
        if (shared != null) {
            throw cannotReceive();
        }
        return resource.get(() -> new ReceiveBatch(receives, capacity));
    }

    /**
     * Stops all traffic. Outstanding requests complete as {@link CompletionStatus#FLUSHED}, and so do later ones,
     * except receives on Soft-RoCE. In C this is {@code ibv_modify_qp} with {@code IBV_QPS_ERR}.
     */
    public void moveToError() {
        resource.run(() -> {
            if (reached != QpState.RESET) {
                stateMachine.to(QpState.ERROR);
                stopped = true;
            }
        });
    }

    /**
     * {@linkplain #moveToError() Stops all traffic}, and polls until every request posted so far has completed, so that
     * their buffers can be reused. No other thread may poll its completion queues meanwhile. Receives of a shared queue
     * stay there.
     *
     * @param timeout how long to wait in all
     * @param each gets the cursor at each completion taken, those of other queue pairs on the same queues included
     * @throws CompletionTimeoutException if time ran out; an extra flushed completion may then follow the others
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public void drain(Duration timeout, Consumer<Completions> each) throws InterruptedException {
        Drain drain = new Drain(Deadline.after(timeout), each, this::moveToError);
        QpState last = resource.get(() -> {
            moveToError();
            return reached;
        });
        if (last == QpState.READY_TO_SEND) {
            drainSends(drain, sendCompletions);
        }
        if (last != QpState.RESET && shared == null) {
            drain.of(receives, receiveCompletions, WorkRequestBits.RECEIVE, request -> {});
        }
    }

    abstract void drainSends(Drain drain, CompletionQueue completions) throws InterruptedException;

    /**
     * Returns the queue pair to {@link QpState#RESET}, from any state, to be used again under a new
     * {@link #localAddress()}. Outstanding requests are abandoned; {@link #drain} first to get their completions. In C
     * this is {@code ibv_modify_qp} with {@code IBV_QPS_RESET}.
     */
    public void reset() {
        resource.run(() -> {
            whileShut(() -> stateMachine.to(QpState.RESET));
            reached = QpState.RESET;
            stopped = false;
            receiveCompletions.betweenPolls(receives.inFlight::abandon);
            // Packets of the old connection may still be on their way.
            QpAddress old = localAddress;
            localAddress =
                    new QpAddress(old.lid(), old.gid(), old.number(), randomPsn(), old.mtu(), old.incomingReads());
        });
    }

    /**
     * Destroys the queue pair. Outstanding requests are abandoned, and may never complete. In C this is
     * {@code ibv_destroy_qp}.
     */
    @Override
    public void close() {
        resource.close();
    }

    /** Runs the transition into one of the three states that follow RESET, if it comes next. */
    final void step(QpState to, Runnable transition) {
        QpState from = switch (to) {
            case INIT -> QpState.RESET;
            case READY_TO_RECEIVE -> QpState.INIT;
            default -> QpState.READY_TO_RECEIVE;
        };
        resource.run(() -> {
            if (reached != from || stopped) {
                throw new IllegalStateException("A queue pair enters " + to + " from " + from + ", but this one is in "
                        + (stopped ? QpState.ERROR : reached) + ". To start again, reset it.");
            }
            transition.run();
            reached = to;
            if (to == QpState.INIT && shared == null) {
                receives.open();
            } else if (to == QpState.READY_TO_SEND) {
                sends.open();
            }
        });
    }

    /** The caller holds the device's lock. */
    final void initIfReset() {
        if (reached == QpState.RESET) {
            step(QpState.INIT, stateMachine::toInit);
        }
    }

    private IllegalStateException cannotSend() {
        return resource.get(() -> new IllegalStateException("The queue pair is in " + reached
                + ": call connect with the peer's address, or activate, before posting."));
    }

    private IllegalStateException cannotReceive() {
        return resource.get(() -> new IllegalStateException(
                shared == null
                        ? "The queue pair is in RESET: call moveToInit, connect or activate before posting receives."
                        : "The queue pair uses a shared receive queue: post receives there."));
    }

    /** Leaves the locks shut, unless the action fails. */
    private void whileShut(Runnable action) {
        sends.shut();
        receives.shut();
        try {
            action.run();
        } catch (RuntimeException failure) {
            if (reached == QpState.READY_TO_SEND) {
                sends.open();
            }
            if (reached != QpState.RESET && shared == null) {
                receives.open();
            }
            throw failure;
        }
    }

    private void destroy() {
        whileShut(() -> Failures.check(NativeFunction.DESTROY_QP.call(handle), Failures.SEE_KERNEL_LOG));
        // Detaching waits for a poll in progress, the last thing that could copy data for this queue pair.
        for (CompletionQueue queue : completionQueues()) {
            queue.detach(counters);
        }
        sendCompletions.reserve(-sendExcess);
        receiveCompletions.reserve(-receiveExcess);
        domain.device.free(threadDomain);
        if (shared != null) {
            shared.users--;
        }
        domain.device.events.forget(handle);
        domain.queues.forget(sends);
        domain.queues.forget(receives);
    }
}
