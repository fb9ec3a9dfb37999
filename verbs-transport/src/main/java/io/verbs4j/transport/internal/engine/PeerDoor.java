package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.DoorNotice;
import io.verbs4j.transport.internal.wire.Frame;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** This side's link to the peer's {@link Door} on one rail. It carries the transfers whose keys say so, and fails with its rail. */
final class PeerDoor implements Link.Listener {
    final SendQueue sends = new SendQueue();

    private final Agent agent;
    private final Rail rail;
    private final Notices notices;
    private final Frame.LinkEnd door;
    private @Nullable Link link;
    private @Nullable ChunkPoster chunks;
    private boolean creating;
    private boolean answered;

    PeerDoor(Agent agent, Rail rail, Notices notices, Frame.LinkEnd door) {
        this.agent = agent;
        this.rail = rail;
        this.notices = notices;
        this.door = door;
    }

    /** Creates the link unless it has one, and returns whether it has. After a refusal, the next tick calls it again. */
    boolean create() {
        if (link == null && !creating) {
            creating = true;
            rail.offload(() -> rail.port.queue.createLink(rail.route(), this), this::onCreated, _ -> creating = false);
        }
        return link != null;
    }

    private void onCreated(Link created) {
        link = created;
        if (!rail.isLost()) {
            rail.connect(created, door, () -> {
                answered = true;
                notices.add(
                        ControlPacket.DOOR_ANSWER,
                        new DoorNotice(rail.id, Rail.endOf(created, door.scratch())).toBytes());
            });
        }
    }

    void onOpen() {
        agent.require(answered && chunks == null, "it opened a door that was not answered");
        chunks = new ChunkPoster(Objects.requireNonNull(link), sends, agent.host.provider.scratch(), door.scratch());
    }

    /** Returns null until the door is open. */
    @Nullable
    ChunkPoster chunks() {
        return chunks;
    }

    /** Closes the link, on which nothing is outstanding, and then tells the peer. */
    void leave() {
        agent.require(chunks != null, "it closed a door that was not open");
        rail.closeEarly(this::close, () -> notices.add(ControlPacket.DOOR_LEFT, rail.id));
    }

    /** It runs on a thread for slow work. */
    void close() {
        if (link != null) {
            link.close(List.of());
        }
    }

    @Override
    public void onCompleted() {
        rail.onCompleted(sends);
    }

    /** It has no receives. */
    @Override
    public void onReceived(int length, boolean hasImmediate, int immediate) {}

    @Override
    public void onFailed(String cause, boolean denied) {
        rail.onFailed(cause, denied);
    }
}
