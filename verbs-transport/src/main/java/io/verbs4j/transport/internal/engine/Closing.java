package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.RecordHeader;

/**
 * The orderly end of a connection, which either side may begin.
 *
 * <ol>
 *   <li>A side first lets its handler answer the messages that it has received, and lets its transfers end.
 *   <li>It then <i>seals</i> its stream with a last record, and refuses further requests.
 *   <li>The peer takes that record as a reason to do the same.
 *   <li>A side ends when the peer has its messages, and its handler has had the peer's.
 * </ol>
 *
 * A handler that is paused is not waited for. Nor is one that stands still for a second while only the peer wants to end.
 */
final class Closing {
    private enum State {
        OPEN,
        ANSWERING,
        SEALED
    }

    private final Agent agent;
    private final Outbox outbox;
    private final Inbox inbox;
    private final Receiver receiver;
    private final Transfers transfers;
    private State state = State.OPEN;
    private boolean local;

    /** The end of the inbox's entries when it began. */
    private long cut;

    private long lastHandled;
    private long lastHandledAt;

    Closing(Agent agent, Outbox outbox, Inbox inbox, Receiver receiver, Transfers transfers) {
        this.agent = agent;
        this.outbox = outbox;
        this.inbox = inbox;
        this.receiver = receiver;
        this.transfers = transfers;
    }

    boolean hasBegun() {
        return state != State.OPEN;
    }

    /** Returns whether this side's user has asked for it. */
    boolean isLocal() {
        return local;
    }

    void begin(boolean byUser) {
        local |= byUser;
        if (state == State.OPEN) {
            state = State.ANSWERING;
            cut = inbox.chunks.tail();
            lastHandledAt = agent.clock.time();
            inbox.watch(true);
        }
    }

    /** Returns what the handler hears after an orderly end. */
    Failure orderlyEnd() {
        return local
                ? Failure.Kind.CLOSED.because("The endpoint is closed.")
                : Failure.Kind.PEER_CLOSED.because("The peer at " + agent.peer() + " closed the connection.");
    }

    /** Returns whether the connection can end now. */
    boolean advance() {
        if (receiver.heardLast()) {
            begin(false);
        }
        if (local && inbox.isPaused() && !inbox.isDiscarding()) {
            inbox.discard();
        }
        if (state == State.ANSWERING && (inbox.handled() >= cut || inbox.isHalted() || keepsPeerWaiting())) {
            seal();
        }
        if (state != State.SEALED) {
            return false;
        }
        boolean handled = inbox.isDiscarding()
                || (!receiver.hasIncomplete() && (inbox.isPaused() || inbox.handled() == inbox.chunks.tail()));
        boolean peerIsDone = receiver.heardLast() || (inbox.isDiscarding() && receiver.isStalled());
        return handled && peerIsDone && isFlushed();
    }

    private boolean keepsPeerWaiting() {
        if (inbox.handled() > lastHandled) {
            lastHandled = inbox.handled();
            lastHandledAt = agent.clock.time();
        }
        return !local && agent.clock.hasPassed(lastHandledAt, Clock.SECOND);
    }

    private void seal() {
        if (!transfers.refuseIfIdle(local ? Admission.SHUTTING_DOWN : orderlyEnd())) {
            return;
        }
        state = State.SEALED;
        outbox.locked(
                backlog -> backlog.seal(receiver.hasDropped() ? RecordHeader.LAST_AFTER_DROPPING : RecordHeader.LAST));
        agent.touch();
    }

    private boolean isFlushed() {
        return outbox.ask(Backlog::isFlushed);
    }
}
