package io.verbs4j.transport.internal.engine;

import static io.verbs4j.transport.internal.wire.RecordHeader.LAYOUT;

import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.Credits;
import io.verbs4j.transport.internal.wire.DoorNotice;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.KeyAnswer;
import io.verbs4j.transport.internal.wire.KeyQuestion;
import io.verbs4j.transport.internal.wire.PacketHeader;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** All that two sides do over their rails once they have greeted each other. It joins the parts, and calls them in their order. */
public final class Session {
    private static final int HEARTBEATS_PER_TIMEOUT = 5;

    /** An idle connection finds a dead rail by its heartbeat, and its timeout counts from the last one. */
    private static final long LONGEST_HEARTBEAT = 5 * Clock.SECOND;

    /** The number that this side's grants carry. The peer's carry its complement. */
    public final long id;

    public final int peerMaxMessageSize;
    public final Admission admission = new Admission();
    public final Outbox outbox;
    public final Inbox inbox;
    public final Transfers transfers;
    public final Grants grants;

    final Notices notices;

    private final Agent agent;
    private final Rails rails;
    private final MessageMemory memory;
    private final Receiver receiver;
    private final Sender sender;
    private final Closing closing;
    private final Deadlines deadlines;
    private final Stalemate stalemate;
    private final StallWatch stallWatch;
    private final Doors doors;
    private final long heartbeatNanos;
    private final int largestClass;
    private volatile boolean peerHasDropped;
    private volatile boolean droppedInHaste;
    private volatile @Nullable Failure ending;

    Session(Agent agent, Rails rails, long id, Hello peer, EndpointMemory own, Latch drained) {
        this.agent = agent;
        this.rails = rails;
        this.id = id;
        Host host = agent.host;
        int window = Math.min(host.window, peer.window());
        int packet = window / Credits.RECEIVES;
        largestClass = Credits.classOf(packet);
        peerMaxMessageSize = peer.maxMessageSize();
        long shorterTimeout = Math.min(peer.timeoutMillis(), host.peerTimeout.toMillis());
        heartbeatNanos =
                Math.min(TimeUnit.MILLISECONDS.toNanos(shorterTimeout) / HEARTBEATS_PER_TIMEOUT, LONGEST_HEARTBEAT);
        notices = new Notices(agent);
        transfers = new Transfers(agent, admission, rails, notices);
        grants = new Grants(agent, admission, rails, notices, id);
        outbox = new Outbox(agent, admission, new ChunkQueue(host.buffers, own.outgoing(), window, packet), grants);
        inbox = new Inbox(agent, new ChunkQueue(host.buffers, own.incoming(), window, packet), drained);
        memory = new MessageMemory(agent, inbox, window);
        receiver = new Receiver(agent, inbox, memory, transfers);
        sender = new Sender(agent, outbox, receiver, notices, packet);
        closing = new Closing(agent, outbox, inbox, receiver, transfers);
        deadlines = new Deadlines(agent);
        doors = new Doors(agent, rails, notices);
        stallWatch = new StallWatch(agent.clock, rails);
        stalemate = new Stalemate(inbox, outbox, receiver, memory, notices);
    }

    /** Begins the orderly end. Any thread may call it. */
    public void shutdown() {
        outbox.locked(Backlog::noteShutdown);
        // A message that has been received may be answered from any thread.
        if (!inbox.hasUnhandledMessages()) {
            admission.admitOnlyReplies();
        }
        boolean byHandler = admission.isHandlerThread();
        agent.execute(() -> closing.request(byHandler));
    }

    /** A thread calls this before it waits for the end. */
    public void beforeAwaitingEnd() {
        if (admission.isHandlerThread()) {
            agent.execute(closing::stopWaitingForHandler);
        }
    }

    /** Returns whether the peer is frozen or cut off, and has all that this side has sent or asked for. Any thread may ask. */
    public boolean waitsOnlyForAbsentPeer() {
        return isPeerAbsent() && !transfers.hasRequests() && !inbox.hasUnhandledMessages() && outbox.isFlushed();
    }

    /** Returns whether the peer is frozen or cut off. Any thread may ask. */
    public boolean isPeerAbsent() {
        return rails.names().isEmpty() || deadlines.isSilentFor(heartbeatNanos + Clock.SECOND);
    }

    /** Has the connection outlast what one over TCP does, whatever the peer timeout. Any thread may call it. */
    public void setWaitsAsTcp(boolean waits) {
        agent.execute(() -> deadlines.setWaitsAsTcp(waits));
    }

    /** Gives up the messages that the handler has not taken in time, which counts as a loss. Any thread may call it. */
    public void dropUnhandled() {
        droppedInHaste = droppedInHaste || !inbox.isDiscarding();
        inbox.discard();
    }

    /** Any thread may call it. */
    public void setRequestTimeout(long nanos) {
        agent.execute(() -> deadlines.setRequestTimeout(nanos));
    }

    /**
     * Once the connection has stopped, returns why a message may not have reached a handler, or null if all did.
     *
     * @param countsRefused whether a send counts that failed at once, since the endpoint took no more
     */
    public @Nullable Failure loss(boolean countsRefused) {
        Failure cause = ending;
        if (cause == null) {
            return null;
        }
        String what;
        if (outbox.ask(backlog -> backlog.hasLost(countsRefused))) {
            what = "Some messages may not have reached the peer. ";
        } else if (peerHasDropped) {
            what = "The peer dropped messages that its handler had not taken. ";
        } else if (droppedInHaste && receiver.hasDropped()) {
            what = "Messages of the peer were dropped, since the handler was paused or too slow. ";
        } else {
            return null;
        }
        return cause.kind().because(what + cause.message(), cause.cause());
    }

    /** Is like {@link #loss}, for a stream of bytes. As on TCP, what a reader leaves unread when it closes is no loss. */
    public @Nullable Failure lossOfBytes() {
        Failure cause = ending;
        return cause == null
                        || cause.kind() == Failure.Kind.PEER_CLOSED
                        || !outbox.ask(backlog -> backlog.hasLost(false))
                ? null
                : loss(false);
    }

    /** Any thread may ask. */
    Counts counts() {
        return new Counts()
                .add(outbox.counts())
                .add(inbox.counts)
                .add(transfers.counts)
                .add(memory.counts)
                .add(rails.counts);
    }

    void open(Runnable startDelivery) {
        deadlines.onHeard();
        inbox.open(startDelivery);
        rails.tell(inbox::addNews);
    }

    void onPacket(Rail rail, Receives.Packet packet, boolean isData, int immediate) {
        agent.require(
                packet.length % RecordHeader.BYTES == 0
                        && (isData
                                ? packet.length > 0
                                : packet.length >= ControlPacket.NOTICES && packet.length <= ControlPacket.MAX_BYTES),
                "it sent a malformed packet");
        MemorySegment bytes = packet.slot.memory.segment();
        int header = isData ? immediate : (int) bytes.get(LAYOUT, packet.offset + ControlPacket.HEADER);
        agent.require(
                rail.credits.receive(header) && PacketHeader.sizeClass(header) <= largestClass,
                "it broke the rules of flow control");
        rail.receives().wantedClass = Math.min(PacketHeader.wantedClass(header), largestClass);
        deadlines.onHeard();
        if (isData) {
            packet.position = rail.position;
            rail.position += packet.length;
            sender.onHeader(header, rail.position);
            rail.receives().held.add(packet);
        } else {
            onControl(rail, bytes, packet.offset, packet.length, header);
            if (!rail.isLost()) {
                rail.receives().repost(packet, false);
            }
        }
    }

    private void onControl(Rail rail, MemorySegment bytes, long at, int length, int header) {
        long position = bytes.get(LAYOUT, at + ControlPacket.POSITION);
        agent.require(
                position >= rail.position
                        && position <= Math.max(rail.position, receiver.received())
                        && position % RecordHeader.BYTES == 0,
                "it left bytes of its stream out");
        rail.position = position;
        sender.onHeader(header, position);
        sender.onAcknowledged(sender.acknowledged(), bytes.get(LAYOUT, at + ControlPacket.PULLED));
        notices.onAcknowledged(bytes.get(LAYOUT, at + ControlPacket.HEARD));
        long number = bytes.get(LAYOUT, at + ControlPacket.FIRST_NOTICE);
        for (int offset = ControlPacket.NOTICES; offset < length; offset += Long.BYTES) {
            if (notices.hear(number++)) {
                onNotice(bytes.get(LAYOUT, at + offset));
            }
        }
    }

    private void onNotice(long notice) {
        long value = ControlPacket.valueOf(notice);
        switch (ControlPacket.kindOf(notice)) {
            case ControlPacket.RAIL_STOPPED -> rails.onPeerStopped(value, "The peer has lost it.");
            case ControlPacket.REVOKE -> transfers.onRevoke(value);
            case ControlPacket.RELEASED -> grants.onReleased(value);
            case ControlPacket.STUCK -> stalemate.onPeerStuck();
            case ControlPacket.BODY -> notices.addToBody(value);
            case ControlPacket.QUESTION -> grants.onQuestion(notices.takeBody(KeyQuestion::read));
            case ControlPacket.ANSWER -> transfers.onAnswer(notices.takeBody(KeyAnswer::read));
            case ControlPacket.DOOR_OFFER -> doors.onOffer(notices.takeBody(DoorNotice::read));
            case ControlPacket.DOOR_ANSWER -> doors.onAnswer(notices.takeBody(DoorNotice::read));
            case ControlPacket.DOOR_OPEN -> {
                doors.onOpen(value);
                transfers.unpark();
            }
            case ControlPacket.DOOR_CLOSING -> doors.onClosing(value);
            case ControlPacket.DOOR_LEFT -> doors.onLeft(value);
            default -> agent.require(false, "it sent a notice that does not exist");
        }
    }

    /** Does all that can be done now, which without a rail is only to take requests in. Returns why the connection ends, or null if it goes on. */
    @Nullable
    Failure advance() {
        Rail rail = rails.forMessages();
        receiver.advance(rail, closing.hasBegun());
        transfers.admit();
        grants.admit();
        sender.advance(!rails.mayReadOldMessages(true));
        if (rail != null && !grants.post()) {
            sender.post(rail);
            transfers.post();
        }
        Failure broken = outbox.broken();
        if (broken != null && outbox.isFlushed()) {
            return broken;
        }
        return closing.advance() ? closing.orderlyEnd() : null;
    }

    /** Checks the deadlines, and returns the time before which no further tick is needed. */
    long tick() {
        deadlines.checkSilence(rails);
        deadlines.checkHalfSent(receiver);
        transfers.checkDeadlines(deadlines);
        grants.checkDeadlines(deadlines);
        if (outbox.wasBlocked()) {
            outbox.locked(backlog -> deadlines.checkRequest(backlog.oldest()));
        }
        if (isEndOverdue(closing.hasBegun() || outbox.ask(Backlog::isEnding), closing.progress())) {
            throw new FatalException(
                    closing.hasBegun() && outbox.isFlushed()
                            ? closing.orderlyEnd()
                            : Failure.Kind.TIMED_OUT.because("The peer at " + agent.peer()
                                    + " did not take the last messages within the request timeout."));
        }
        grants.tick();
        transfers.unpark();
        rails.checkDeadline();
        sender.tick(heartbeatNanos, grants.isQuiet(), !rails.mayReadOldMessages(false));
        boolean railsAreQuiet = stallWatch.tick() && rails.countWorking() == rails.all.size();
        boolean doorsAreQuiet = doors.tick();
        boolean inboxIsQuiet = stalemate.tick();
        if (closing.hasBegun() || receiver.isStalled()) {
            agent.touch();
        }
        boolean quiet = inboxIsQuiet
                && sender.isQuiet()
                && grants.isQuiet()
                && railsAreQuiet
                && doorsAreQuiet
                && !transfers.hasRequests()
                && !receiver.hasIncomplete();
        return quiet ? Math.min(sender.lastPostedAt() + heartbeatNanos, deadlines.silenceEndsAt()) : 0;
    }

    /** An endpoint that stays paused after its shutdown must not keep its memory for ever. */
    private boolean isEndOverdue(boolean isEnding, long handled) {
        boolean overdue = deadlines.isEndOverdue(isEnding, sender.acknowledged() + handled);
        if (overdue && closing.isLocal() && inbox.isPaused()) {
            dropUnhandled();
        }
        return overdue;
    }

    /** It takes the place of {@link #tick} while the handler still has messages of a connection that has stopped. */
    void tickAfterStop() {
        isEndOverdue(closing.isLocal(), inbox.handled());
    }

    /** Takes the peer's last word, and returns why the connection ends. */
    Failure onGoodbye(Frame.Goodbye goodbye) {
        sender.onAcknowledged(goodbye.received(), Math.max(sender.pulled(), goodbye.pulled()));
        peerHasDropped = goodbye.dropped();
        return goodbye.orderly()
                ? closing.orderlyEnd()
                : Failure.Kind.CONNECTION_LOST.because(
                        "The peer at " + agent.peer() + " gave up, and said: " + goodbye.cause());
    }

    /** Refuses further requests, and returns our last word. */
    Frame.Goodbye beginEnd(Failure cause) {
        Failure.Kind kind = cause.kind();
        admission.refuse(cause);
        receiver.publish();
        boolean wasClosed = kind == Failure.Kind.CLOSED || kind == Failure.Kind.PEER_CLOSED;
        // The messages that came before a peer left are still delivered.
        if (!wasClosed && kind != Failure.Kind.CONNECTION_LOST) {
            inbox.discard();
        }
        return new Frame.Goodbye(
                wasClosed && outbox.ask(backlog -> backlog.isWhole(sender.acknowledged(), sender.pulled())),
                receiver.received(),
                receiver.pulled(),
                receiver.hasDropped(),
                // A handler's exception may say what the peer must not know.
                kind == Failure.Kind.HANDLER_FAILED ? "Its handler threw an exception." : cause.message());
    }

    /** Keeps what the rails that hang may still touch. Each binding sees to its own range when it is stopped. */
    void addTo(Quarantine quarantine) {
        transfers.addTo(quarantine);
        outbox.locked(backlog -> backlog.setQuarantined(true));
        quarantine.onLift(() -> outbox.locked(backlog -> backlog.setQuarantined(false)));
    }

    /** Ends every request, once no rail touches any memory that is not in quarantine. */
    void stop(Failure cause) {
        grants.stop(cause);
        transfers.stop(cause);
        memory.stop();
        outbox.locked(backlog -> backlog.stop(cause, sender.acknowledged(), sender.pulled()));
        peerHasDropped = peerHasDropped || receiver.peerHasDropped();
        ending = cause;
        outbox.tellWatcher();
    }

    /** Any thread may ask. */
    public boolean hasStopped() {
        return ending != null;
    }
}
