package io.verbs4j.transport.internal.engine;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rails of one connection that have not been retired, in the order of their numbers. Messages take the first that works. A
 * rail is retired only when both ends have stopped it, so nothing is done again while one of its packets could still land.
 */
final class Rails {
    /** The peer has to confirm a stop within so many peer timeouts. */
    private static final int TIMEOUTS_TO_STOP = 3;

    final List<Rail> all = new ArrayList<>(1);
    final Counts counts = new Counts();

    private final Agent agent;
    private volatile List<String> names = List.of();
    private String lastFailure = "";
    private boolean ending;

    Rails(Agent agent) {
        this.agent = agent;
    }

    /** Returns the names of the ports that work. Any thread may ask. */
    List<String> names() {
        return names;
    }

    String lastFailure() {
        return lastFailure;
    }

    @Nullable
    Rail withId(long id) {
        return all.stream().filter(rail -> rail.id == id).findAny().orElse(null);
    }

    @Nullable
    Rail forMessages() {
        for (int index = 0; index < all.size(); index++) {
            if (all.get(index).works()) {
                return all.get(index);
            }
        }
        return null;
    }

    boolean anyIs(Rail.State state) {
        for (int index = 0; index < all.size(); index++) {
            if (all.get(index).state() == state) {
                return true;
            }
        }
        return false;
    }

    boolean allWork() {
        for (int index = 0; index < all.size(); index++) {
            if (!all.get(index).works()) {
                return false;
            }
        }
        return true;
    }

    void confirm(Rail rail) {
        rail.confirm();
        rename();
    }

    private void rename() {
        names = all.stream()
                .filter(Rail::works)
                .map(rail -> rail.port.nic().name())
                .toList();
    }

    void lose(Rail rail, String why) {
        if (!rail.isLost()) {
            counts.railsLost += rail.works() && !ending ? 1 : 0;
            rail.stop(why);
            lastFailure = rail.failure();
            rename();
        }
    }

    /** The peer leaves rails in their order, so those before one that it sends on have failed there. */
    void loseBefore(Rail used) {
        for (int index = 0; all.get(index) != used; index++) {
            lose(all.get(index), "The peer has left it.");
        }
    }

    void onPeerStopped(long id, String why) {
        Rail rail = withId(id);
        if (rail != null) {
            lose(rail, why);
            rail.notePeerHasStopped(true);
            retireIfStopped(rail);
        }
    }

    void retireIfStopped(Rail rail) {
        if (rail.hasStoppedAtBothEnds() || (ending && rail.state() == Rail.State.STOPPED)) {
            all.remove(rail);
            rail.retire();
        }
    }

    void checkDeadline() {
        for (int index = 0; index < all.size(); index++) {
            Rail rail = all.get(index);
            agent.require(
                    rail.state() != Rail.State.STOPPED
                            || !agent.clock.hasPassed(
                                    rail.failedAt(), TIMEOUTS_TO_STOP * agent.host.peerTimeout.toNanos()),
                    "it did not stop a rail that has failed");
        }
    }

    /** Stops all of them. Nothing is done again after that, so the peer's ends do not matter. */
    void stopAll() {
        ending = true;
        for (Rail rail : List.copyOf(all)) {
            lose(rail, "The connection has ended.");
            retireIfStopped(rail);
        }
    }
}
