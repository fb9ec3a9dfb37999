package io.verbs4j.transport.internal.engine;

import io.verbs4j.Access;
import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.GrantKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A window over one range on each rail of a connection. As an operation, it ends when the windows are bound. */
public final class Binding extends Operation implements SendQueue.Work {
    enum State {
        WAITING,
        BINDING,
        BOUND,
        /** The peer has been told of the revocation, and has not confirmed it yet. */
        ANNOUNCED,
        /** The windows wait to be invalidated. */
        RELEASED,
        INVALIDATING,
        ENDED
    }

    /** Hears when a binding's requests have ended on all rails. */
    interface Owner {
        void onSettled(Binding binding);
    }

    private record Window(Rail rail, Nic.Window window, GrantKeys.OnRail keys) {}

    /** It opens when the peer has no access any more. */
    final Latch revoked = new Latch();

    State state = State.WAITING;

    long announcedAt;

    /** Whether it is for a message, which has no identity and needs no announcement. */
    boolean isForMessage;

    /** Whether it is no longer wanted, though its windows are still being bound. */
    boolean abandoned;

    private final Block block;
    private final long offset;
    private final long length;
    private final Access[] access;
    private final List<Window> windows = new ArrayList<>(1);
    private @Nullable Owner owner;
    private @Nullable GrantKeys keys;
    private int outstanding;

    /** It takes a hold on the block over. The offset counts in the block's memory. */
    public Binding(Block block, long offset, long length, Access... access) {
        this.block = block;
        this.offset = offset;
        this.length = length;
        this.access = access;
    }

    /** It is there once the operation has succeeded. */
    public GrantKeys keys() {
        return Objects.requireNonNull(keys);
    }

    /** Returns whether it may fail. A message in host memory is then copied, but one in a GPU's has to wait for its windows. */
    boolean hasAlternative() {
        return !isForMessage || block.memory.isHostMemory();
    }

    boolean hasEnded() {
        return state == State.ENDED;
    }

    /** Each rail that works has a spare window, and room for a request. */
    void postBind(Owner listener, List<Rail> rails) {
        owner = listener;
        state = State.BINDING;
        for (Rail rail : rails) {
            if (rail.works()) {
                Nic.Window window = rail.port.windows().take();
                rail.windows.add(window);
                rail.sends.add(this, windows.size(), 0, 0, true);
                outstanding++;
                windows.add(new Window(
                        rail,
                        window,
                        new GrantKeys.OnRail(
                                rail.id,
                                rail.link().bind(window, block.memory, offset, length, access),
                                block.memory.marker().remoteView(rail.port.nic()))));
            }
        }
    }

    /** Makes the keys, and returns false if no rail is left for them. */
    boolean confirm(long connection, long id) {
        List<GrantKeys.OnRail> working = windows.stream()
                .filter(window -> window.rail.works())
                .map(Window::keys)
                .toList();
        List<Access> rights = List.of(access);
        keys = new GrantKeys(
                connection,
                id,
                length,
                rights.contains(Access.REMOTE_READ),
                rights.contains(Access.REMOTE_WRITE),
                working);
        state = State.BOUND;
        return !working.isEmpty();
    }

    /** Each rail that works has room for a request. A lost rail closes its windows itself. */
    void postInvalidate() {
        state = State.INVALIDATING;
        outstanding = 1;
        for (int index = 0; index < windows.size(); index++) {
            Rail rail = windows.get(index).rail;
            if (rail.works()) {
                rail.sends.add(this, index, 0, 0, true);
                outstanding++;
                rail.link().invalidate(windows.get(index).window);
            } else if (rail.whenRetired(this::countDown)) {
                outstanding++;
            }
        }
        countDown();
    }

    @Override
    public void ended(boolean succeeded, int part, long at, int size) {
        if (succeeded && state == State.INVALIDATING) {
            Window unbound = windows.get(part);
            unbound.rail.windows.remove(unbound.window);
            unbound.rail.port.windows().giveBack(unbound.window);
        }
        countDown();
    }

    private void countDown() {
        if (--outstanding == 0) {
            Objects.requireNonNull(owner).onSettled(this);
        }
    }

    /** Call it when no rail has its windows. The cause counts only if they were never bound. */
    void finish(@Nullable Failure cause) {
        state = State.ENDED;
        block.release();
        if (!isDone()) {
            end(cause);
        }
        revoked.open(null);
    }
}
