package io.verbs4j.transport;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A window over one range on each rail of a connection, from its binding to its revocation. The connection's lock guards it. */
final class Binding implements Rail.Work {
    private enum State {
        BINDING,
        BOUND,
        REVOKING,
        REVOKED
    }

    /** Runs once the windows are bound, or the connection has ended first. */
    Runnable onBound = () -> {};

    private final Connection connection;
    private final Buffer buffer;
    private final long offset;
    private final long length;
    private final Access[] access;
    private final List<Runnable> onRevoked = new ArrayList<>(1);
    private Link.@Nullable Window[] windows = {};
    private State state = State.BINDING;
    private int outstanding;

    /** It takes over a hold on the buffer. */
    Binding(Connection connection, Buffer buffer, long offset, long length, Access... access) {
        this.connection = connection;
        this.buffer = buffer;
        this.offset = offset;
        this.length = length;
        this.access = access;
    }

    boolean isBound() {
        return state == State.BOUND;
    }

    RemoteBuffer remoteView() {
        @Nullable RemoteRegion[] regions = new RemoteRegion[windows.length];
        for (int rail = 0; rail < windows.length; rail++) {
            Link.Window window = windows[rail];
            regions[rail] = window == null ? null : window.remoteView();
        }
        return new RemoteBuffer(connection.id(), length, List.of(access), regions);
    }

    /** Returns whether the revocation still has to be posted. The action runs once the peer has no access. */
    boolean revoke(Runnable then) {
        if (state == State.REVOKED) {
            then.run();
            return false;
        }
        onRevoked.add(then);
        boolean first = state == State.BOUND;
        state = State.REVOKING;
        return first;
    }

    /** Posts the binding or the revocation. Each rail that works has room for it. */
    void post(List<Rail> rails) {
        if (state == State.BINDING) {
            windows = new Link.Window[rails.size()];
        }
        for (Rail rail : rails) {
            Link.Window window = windows[rail.index];
            if (rail.works()) {
                rail.add(this, 0, 0, 0);
                outstanding++;
                if (window == null) {
                    windows[rail.index] = rail.link.bind(buffer.memory, buffer.offset + offset, length, access);
                } else {
                    rail.link.invalidate(window);
                }
            } else if (window != null && rail.awaitClose(this)) {
                outstanding++;
            }
        }
    }

    @Override
    public void ended(Rail rail, boolean succeeded, int part, long at, int size) {
        if (succeeded && state == State.REVOKING) {
            rail.link.recycle(Objects.requireNonNull(windows[rail.index]));
        }
        if (!succeeded || state == State.REVOKING) {
            windows[rail.index] = null;
        }
        if (--outstanding > 0 || connection.hasEnded()) {
            return;
        }
        if (state == State.BINDING) {
            state = State.BOUND;
            onBound.run();
        } else {
            finish();
        }
    }

    /** Call it when no rail has the windows any more. */
    void finish() {
        boolean wasBinding = state == State.BINDING;
        state = State.REVOKED;
        connection.bindings.forget(this);
        buffer.release();
        if (wasBinding) {
            onBound.run();
        }
        onRevoked.forEach(Runnable::run);
    }
}
