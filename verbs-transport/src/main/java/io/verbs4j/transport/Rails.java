package io.verbs4j.transport;

import io.verbs4j.RemoteRegion;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** The rails of one connection, and which of them carries its messages. The caller holds the connection's lock. */
final class Rails {
    /** Both sides have the same order. The list does not change once the connection is open, so lost rails stay in it. */
    final List<Rail> confirmed = new ArrayList<>(1);

    /** The links that are being tried, or have failed that test, and are not closed yet. */
    final List<Rail> candidates = new ArrayList<>(0);

    private int messageRail;

    /** Makes a rail of a candidate. One that has failed meanwhile keeps its place, so that both sides count alike. */
    void confirm(Rail candidate, RemoteRegion peerRing) {
        candidates.remove(candidate);
        candidate.index = confirmed.size();
        candidate.peerRing = peerRing;
        confirmed.add(candidate);
    }

    List<String> workingNames() {
        return confirmed.stream().filter(Rail::works).map(rail -> rail.name).toList();
    }

    Rail forMessages() {
        return confirmed.get(messageRail);
    }

    /** Moves the messages to the next rail, and returns false if there is none. */
    boolean moveMessages() {
        if (messageRail == confirmed.size() - 1) {
            return false;
        }
        messageRail++;
        return true;
    }

    /** Marks every rail and candidate as failed, and returns them for the caller to close. */
    List<Rail> failAll(String why) {
        List<Rail> all = Stream.concat(confirmed.stream(), candidates.stream()).toList();
        all.forEach(rail -> rail.failure = Objects.requireNonNullElse(rail.failure, why));
        return all;
    }
}
