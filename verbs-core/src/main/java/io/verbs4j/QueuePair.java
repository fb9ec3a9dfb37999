package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_qp;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.EfaQueues;
import io.verbs4j.internal.provider.ProviderPath;
import io.verbs4j.internal.provider.Quirks;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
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
public abstract sealed class QueuePair implements Receiver, AutoCloseable
        permits ConnectedQueuePair, UdQueuePair, SrdQueuePair {
    final ProtectionDomain domain;
    final long handle;
    final WorkQueue sends;
    final WorkQueue receives;

    /** Its port, as it was at the creation. */
    final PortAttributes port;

    final QpStateMachine stateMachine;
    final QpStatus status;
    final ResourceNode resource;

    /** The one or two queues that its requests complete on. */
    final List<CompletionQueue> completionQueues;

    private final QpCreation created;
    private final CompletionQueue sendCompletions;
    private final CompletionQueue receiveCompletions;
    private final @Nullable SharedReceiveQueue shared;

    /** The completion queues and the shared receive queue, which cannot close before this queue pair. */
    private final List<ResourceNode> uses = new ArrayList<>();

    private volatile QpAddress localAddress;

    // Guarded by the resource's lock.
    /** The last of RESET to READY_TO_SEND that it entered, which says which locks are open. */
    QpState reached = QpState.RESET;

    private boolean stopped;
    private boolean closing;

    QueuePair(ProtectionDomain domain, QpOptions options, Transport transport) {
        this.domain = domain;
        sendCompletions = QpCreation.check(domain, options, transport);
        receiveCompletions = Objects.requireNonNullElse(options.receiveCompletions, sendCompletions);
        completionQueues = sendCompletions == receiveCompletions
                ? List.of(sendCompletions)
                : List.of(sendCompletions, receiveCompletions);
        shared = options.sharedReceives;
        port = options.port.attributes();
        Addressing addressing = Addressing.choose(options, port);
        Mtu mtu = options.mtu == null ? port.activeMtu() : options.mtu.min(port.activeMtu());
        int message = transport == Transport.UD
                ? mtu.bytes()
                : (int) Math.clamp(
                        port.maxMessageSize(),
                        domain.device
                                .attributes()
                                .srd()
                                .map(SrdAttributes::maxTransferBytes)
                                .orElse(0),
                        Integer.MAX_VALUE);

        try {
            completionQueues.forEach(queue -> use(queue.resource));
            if (shared != null) {
                use(shared.resource);
            }
            created = QpCreation.of(domain, transport, options, sendCompletions, receiveCompletions);
        } catch (RuntimeException failure) {
            uses.forEach(ResourceNode::removeUser);
            throw failure;
        }
        handle = created.handle();
        stateMachine = new QpStateMachine(handle, transport, options, addressing);
        int number = RawMemory.getInt(handle + ibv_qp.qp_num$offset());
        localAddress = new QpAddress(
                port.lid(), addressing.sourceGid(), number, randomPsn(), mtu, stateMachine.incomingReads());
        DirectSends direct = created.direct();
        long context = domain.device.context;
        boolean critical = domain.device.criticalCalls;
        EfaQueues srd = transport == Transport.SRD
                ? EfaQueues.of(context, handle, created.sendDepth(), options.unsolicitedWrites, critical)
                : null;
        sends = WorkQueue.forSends(
                domain,
                direct != null
                        ? direct.path()
                        : srd != null ? srd.sends() : ProviderPath.forSends(context, handle, critical),
                new WorkQueue.Limits(
                        created.sendDepth(), options.maxElements, created.maxInline(), message, created.operations()),
                this::cannotSend);
        receives = WorkQueue.forReceives(
                domain,
                srd != null
                        ? srd.receives()
                        : ProviderPath.forReceives(handle, ContextOps.postReceive(context), critical),
                created.receiveDepth(),
                options.maxElements,
                this::cannotReceive,
                receiveCompletions::expectProvider);
        status = new QpStatus(
                domain, number, transport, receiveCompletions, shared == null ? receives.inFlight : null, srd);
        resource = new ResourceNode(ResourceNode.Kind.QUEUE_PAIR, domain.resource, this::destroy);

        completionQueues.forEach(queue -> queue.attach(number, status));
        if (direct != null) {
            direct.attach();
        } else {
            sendCompletions.expectProvider();
        }
        if (shared != null) {
            receiveCompletions.expectProvider();
            shared.progress.attach(status.receives, receiveCompletions);
        }
        reserveCompletions(1);
        domain.device.events.remember(handle, this);
        if (created.scatters()) {
            resource.closeIfFails(scatter()::addQueuePair);
        }
    }

    private void use(ResourceNode other) {
        other.addUser();
        uses.add(other);
    }

    private ScatterToCqe scatter() {
        return (shared == null ? receives : shared.receives).scatter;
    }

    /** Takes room with a sign of 1, and gives it back with -1. */
    private void reserveCompletions(int sign) {
        sendCompletions.reserve(sign * excess(stateMachine.options().sendDepth, created.sendDepth()));
        receiveCompletions.reserve(sign * excess(stateMachine.options().receiveDepth, created.receiveDepth()));
    }

    /** How much deeper a queue is than every completion queue allows for. */
    private static long excess(int asked, int granted) {
        return Math.max(0, granted - Quirks.usualRounding(asked));
    }

    private static int randomPsn() {
        return ThreadLocalRandom.current().nextInt(QpAddress.MAX_24_BITS + 1);
    }

    /** {@return its number, which its completions carry} In C this is {@code ibv_qp.qp_num}. */
    public int number() {
        return localAddress.number();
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

    /**
     * {@return why the queue pair has failed: its first failed request, or the device's event} It is empty if the queue pair
     * works, or was only {@linkplain #moveToError() stopped}. The failed completion is still there for its poller.
     */
    public Optional<VerbsException> failure() {
        domain.device.events.collect();
        if (!status.knowsCause()) {
            completionQueues.forEach(CompletionQueue::prefetch);
        }
        return status.failure();
    }

    /** {@return what the device holds for this queue pair now} In C this is {@code ibv_query_qp}. */
    public QpAttributes query() {
        return resource.get(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment answer = ibv_qp_attr.allocate(arena);
                long unused = ibv_qp_init_attr.allocate(arena).address();
                Failures.check(
                        NativeFunction.QUERY_QP.call(
                                handle,
                                answer.address(),
                                status.srd == null ? QpAttributes.MASK : QpAttributes.SRD_MASK,
                                unused),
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

    /** {@return whether it is on the {@linkplain QpOptions#direct(boolean) direct path}} */
    public boolean isDirect() {
        return created.direct() != null;
    }

    /** {@return why the provider posts its requests, in sentences; empty if it {@linkplain #isDirect() is direct}} */
    public Optional<String> whyNotDirect() {
        return isDirect() ? Optional.empty() : Optional.of(created.whyNotDirect());
    }

    /**
     * Lets only one thread post, which spares each post an atomic instruction. Posting from another thread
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
                status.expectFlush();
                stateMachine.to(QpState.ERROR);
                stopped = true;
                status.stop();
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
     * @throws CompletionTimeoutException if time ran out
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public void drain(Duration timeout, Consumer<Completions> each) throws InterruptedException {
        boolean flushed = flush(Deadline.after(timeout), false);
        for (CompletionQueue queue : completionQueues) {
            Completions done = queue.newBuffer(1);
            for (int left = queue.prefetch(); left > 0 && queue.poll(done) > 0; left--) {
                done.next();
                each.accept(done);
            }
        }
        if (!flushed) {
            domain.device.events.requireDeviceWorking();
            throw new CompletionTimeoutException(timeout);
        }
    }

    /**
     * Closes the queue pair without losing a completion. It refuses further posts, stops all traffic, and waits until every
     * outstanding request has completed, most as {@link CompletionStatus#FLUSHED}. That includes each receive that it took
     * from a shared queue. Whoever polls the completion queue then gets each of those once, before or after this returns.
     * Any thread may call this, the poller too.
     *
     * @param timeout how long to wait for the device; the queue pair is closed either way
     * @return false if completions may be missing: time ran out, the device has gone, or the queue pair was closed already
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public boolean flushAndClose(Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        try {
            resource.run(() -> {
                closing = true;
                sends.shut();
                receives.shut();
            });
            return flush(deadline, true);
        } catch (IllegalStateException | VerbsException closedOrGone) {
            return false;
        } finally {
            completionQueues.forEach(CompletionQueue::prefetch);
            close();
        }
    }

    private boolean flush(Deadline deadline, boolean sharedReceivesToo) throws InterruptedException {
        try (Flush flush = new Flush(this)) {
            resource.run(() -> {
                moveToError();
                planFlush(flush, sharedReceivesToo);
            });
            return flush.await(deadline);
        }
    }

    /** Tells the flush of a stopped queue pair what to wait for. The caller holds the resource's lock. */
    void planFlush(Flush flush, boolean sharedReceivesToo) {
        if (reached == QpState.READY_TO_SEND) {
            flush.add(sends, sendCompletions, markerDestination());
        }
        if (reached != QpState.RESET && shared == null) {
            flush.add(receives, receiveCompletions, null);
        } else if (reached != QpState.RESET && sharedReceivesToo) {
            flush.addSharedReceives();
        }
    }

    /** Returns a new address for a request that will only be flushed, if the transport needs one. */
    @Nullable
    AddressHandle markerDestination() {
        return null;
    }

    /** Runs an action while the queue pair cannot leave the error state. */
    final void whileStopped(Runnable action) {
        resource.run(() -> {
            if (!stopped) {
                throw new IllegalStateException("The queue pair was reset while it was being flushed.");
            }
            action.run();
        });
    }

    /**
     * Returns the queue pair to {@link QpState#RESET}, from any state, to be used again under a new
     * {@link #localAddress()}. Outstanding requests are abandoned; {@link #drain} first to get their completions. In C
     * this is {@code ibv_modify_qp} with {@code IBV_QPS_RESET}.
     */
    public void reset() {
        resource.run(() -> {
            whileShut(() -> stateMachine.to(QpState.RESET));
            if (created.direct() != null) {
                created.direct().restart();
            }
            reached = QpState.RESET;
            stopped = false;
            status.stop();
            // The old connection's completions and events must not count against the new one.
            for (CompletionQueue queue : completionQueues) {
                queue.prefetch();
                queue.forgetMarkersOf(status);
            }
            domain.device.events.collect();
            receiveCompletions.betweenPolls(receives.inFlight::abandon);
            status.clear();
            // Packets of the old connection may still be on their way.
            QpAddress old = localAddress;
            localAddress =
                    new QpAddress(old.lid(), old.gid(), old.number(), randomPsn(), old.mtu(), old.incomingReads());
        });
    }

    /**
     * Destroys the queue pair. Outstanding requests are abandoned, and completions that are not yet polled may be
     * lost; {@link #flushAndClose} keeps them. In C this is {@code ibv_destroy_qp}.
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
            requireNotClosing();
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

    private void requireNotClosing() {
        if (closing) {
            throw resource.closedError();
        }
    }

    /** The caller holds the resource's lock. */
    final void initIfReset() {
        if (reached == QpState.RESET) {
            step(QpState.INIT, stateMachine::toInit);
        }
    }

    /** Takes a queue pair for datagrams from RESET to READY_TO_SEND. */
    final void activateWithoutPeer() {
        resource.run(() -> {
            initIfReset();
            step(QpState.READY_TO_RECEIVE, () -> stateMachine.to(QpState.READY_TO_RECEIVE));
            step(QpState.READY_TO_SEND, () -> stateMachine.toReadyToSend(localAddress.firstPsn(), 0));
        });
    }

    /** Returns why nothing at all may be posted, or else the given error. */
    private IllegalStateException refusal(Supplier<String> otherwise) {
        return resource.get(() -> closing
                ? resource.closedError()
                : new IllegalStateException(
                        stopped && status.srd != null
                                ? "The queue pair has been stopped: reset and activate it before posting."
                                : otherwise.get()));
    }

    private IllegalStateException cannotSend() {
        return refusal(() -> "The queue pair is in " + reached
                + ": call connect with the peer's address, or activate, before posting.");
    }

    private IllegalStateException cannotReceive() {
        return refusal(() -> shared == null
                ? "The queue pair is in RESET: call moveToInit, connect or activate before posting receives."
                : "The queue pair uses a shared receive queue: post receives there.");
    }

    /** Leaves the locks shut, unless the action fails. */
    private void whileShut(Runnable action) {
        status.expectFlush();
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

    /** Gives up whatever would keep the device from destroying the queue pair. */
    void beforeDestroy() {}

    void destroy() {
        Device device = domain.device;
        beforeDestroy();
        whileShut(() ->
                device.events.forgetWhile(handle, () -> device.checkDestroyed(NativeFunction.DESTROY_QP.call(handle))));
        if (created.direct() != null) {
            created.direct().detach();
        }
        // Detaching waits for a poll in progress, the last thing that could copy data for this queue pair.
        completionQueues.forEach(queue -> queue.detach(number(), status, !device.isLeaking()));
        if (shared != null) {
            shared.progress.detach(status.receives);
        }
        reserveCompletions(-1);
        device.free(created.threadDomain());
        if (created.scatters()) {
            scatter().removeQueuePair();
        }
        sends.dispose();
        receives.dispose();
        uses.forEach(ResourceNode::removeUser);
        status.stop();
    }

    /**
     * {@return the address of its {@code ibv_qp}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b> The provider may take no lock for it, so never post through
     * it while a thread posts through this object, and never post requests through one that {@linkplain #isDirect() is direct}.
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("0x" + Integer.toHexString(number()) + " (" + stateMachine.transport() + ") on "
                + stateMachine.options().port);
    }
}
