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
 * A handler that stands still for a second, paused or not, is no longer waited for if only the peer wants to end, or if that handler
 * has asked for the end itself. It still gets its messages afterwards.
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
    private boolean patient;
    private boolean waitsForHandler = true;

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

    /** The user asks for the end. A handler that does so may go on to wait for it. */
    void request(boolean byHandler) {
        patient = !byHandler && (patient || !local);
        local = true;
        begin();
    }

    /** The handler waits for the end, so the end cannot wait for the handler. */
    void stopWaitingForHandler() {
        waitsForHandler = false;
    }

    /** Returns a number that grows while the handler works on what has to be handled before the end. */
    long progress() {
        return receiver.heardLast() ? inbox.handled() : Math.min(inbox.handled(), cut);
    }

    private void begin() {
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
            begin();
        }
        if (state == State.OPEN) {
            return false;
        }
        waitsForHandler = waitsForHandler && !inbox.isDiscarding() && (patient || !standsStill());
        if (state == State.ANSWERING && (inbox.handled() >= cut || !waitsForHandler)) {
            seal();
        }
        boolean hasAll = receiver.heardLast() && !receiver.hasIncomplete();
        boolean inputIsOver =
                waitsForHandler ? hasAll && inbox.handled() == inbox.chunks.tail() : hasAll || receiver.isStalled();
        return state == State.SEALED && inputIsOver && outbox.isFlushed();
    }

    private boolean standsStill() {
        if (inbox.handled() > lastHandled || inbox.handled() == inbox.chunks.tail()) {
            lastHandled = inbox.handled();
            lastHandledAt = agent.clock.time();
        }
        return agent.clock.hasPassed(lastHandledAt, Clock.SECOND);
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
}
