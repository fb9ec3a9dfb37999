package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.DoorNotice;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes the peer's notices about doors to their rails. One for a rail that is lost needs nothing, since the peer loses it too. */
record Doors(Agent agent, Rails rails, Notices notices) {
    private Optional<Rail> railOf(long id) {
        Optional<Rail> found = Optional.ofNullable(rails.withId(id)).filter(rail -> !rail.isLost());
        agent.require(found.map(Rail::isListed).orElse(true), "it named a link that is not a rail");
        return found;
    }

    void onOffer(DoorNotice offer) {
        railOf(offer.rail()).ifPresent(rail -> {
            agent.require(rail.peerDoor == null, "it offered a second door");
            rail.peerDoor = new PeerDoor(agent, rail, notices, offer.end());
            rail.peerDoor.create();
        });
    }

    void onAnswer(DoorNotice answer) {
        railOf(answer.rail()).ifPresent(rail -> present(rail.exposures).door.onAnswer(answer.end()));
    }

    void onOpen(long id) {
        railOf(id).ifPresent(rail -> present(rail.peerDoor).onOpen());
    }

    void onClosing(long id) {
        railOf(id).ifPresent(rail -> {
            PeerDoor door = present(rail.peerDoor);
            if (door.sends.size() > 0) {
                rails.lose(rail, "The peer has closed a door that a transfer uses.");
            } else {
                door.leave();
                rail.peerDoor = null;
            }
        });
    }

    void onLeft(long id) {
        railOf(id).ifPresent(rail -> present(rail.exposures).door.onLeft());
    }

    private <T> T present(@Nullable T part) {
        if (part == null) {
            throw agent.breach("it spoke of a door that does not exist");
        }
        return part;
    }

    /** Tries again for the links that the device has refused, and returns whether there is none. */
    boolean tick() {
        boolean quiet = true;
        for (int index = 0; index < rails.all.size(); index++) {
            Rail rail = rails.all.get(index);
            quiet &= rail.peerDoor == null || rail.isLost() || rail.peerDoor.create();
        }
        return quiet;
    }
}
