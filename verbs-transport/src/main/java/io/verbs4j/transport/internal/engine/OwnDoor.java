package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.nic.Door;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.DoorNotice;
import io.verbs4j.transport.internal.wire.Frame;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** This side's {@link Door} on one rail. It is created for the first alias, and offered to the peer, who connects a link to it. */
final class OwnDoor implements Link.Listener {
    private final Agent agent;
    private final Rail rail;
    private final Notices notices;
    private @Nullable Door door;
    private @Nullable Throwable refusal;
    private boolean creating;
    private boolean answered;

    OwnDoor(Agent agent, Rail rail, Notices notices) {
        this.agent = agent;
        this.rail = rail;
        this.notices = notices;
    }

    /** Returns it, or null while it is being created or is refused. */
    @Nullable
    Door get() {
        if (door == null && !creating && refusal == null) {
            creating = true;
            rail.offload(() -> rail.port.queue.createDoor(rail.route(), this), this::onCreated, refused -> {
                creating = false;
                refusal = refused;
            });
        }
        return door;
    }

    private void onCreated(Door created) {
        door = created;
        if (!rail.isLost()) {
            notices.add(
                    ControlPacket.DOOR_OFFER,
                    new DoorNotice(rail.id, Rail.endOf(created, created.scratch())).toBytes());
        }
    }

    /** Returns why the device has refused it since the last call, if it has. It is then tried again. */
    @Nullable
    Throwable takeRefusal() {
        Throwable last = refusal;
        refusal = null;
        return last;
    }

    void onAnswer(Frame.LinkEnd peer) {
        agent.require(door != null && !answered, "it answered a door that was not offered");
        answered = true;
        rail.connect(Objects.requireNonNull(door), peer, () -> notices.add(ControlPacket.DOOR_OPEN, rail.id));
    }

    /** It runs on a thread for slow work, when the rail has no other job. */
    void close(List<Nic.Key> aliases) {
        if (door != null) {
            door.close(aliases);
        }
    }

    /** Nothing is posted on it. */
    @Override
    public void onCompleted() {}

    /** It has no receives. */
    @Override
    public void onReceived(int length, boolean hasImmediate, int immediate) {}

    @Override
    public void onFailed(String cause, boolean denied) {
        rail.onFailed(cause, false);
    }
}
