package io.verbs4j.transport;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A connection's bindings, and those of them that wait for room on the rails. The connection's lock guards it. */
final class Bindings {
    private final Set<Binding> open = new HashSet<>();
    private final ArrayDeque<Binding> unposted = new ArrayDeque<>(1);

    void bind(Binding binding) {
        open.add(binding);
        unposted.add(binding);
    }

    void revoke(Binding binding, Runnable then) {
        if (binding.revoke(then)) {
            unposted.add(binding);
        }
    }

    void forget(Binding binding) {
        open.remove(binding);
    }

    /** Returns whether a binding waits for a rail to run empty, so that nothing else may be posted. */
    boolean holdsRails(List<Rail> rails) {
        return !unposted.isEmpty() && rails.stream().anyMatch(rail -> rail.works() && rail.limits.bindsAlone());
    }

    void post(List<Rail> rails) {
        while (!unposted.isEmpty() && rails.stream().allMatch(rail -> !rail.works() || rail.hasRoomForWindow())) {
            unposted.remove().post(rails);
        }
    }

    /** Call it once every rail has closed. */
    void finishAll() {
        unposted.clear();
        List.copyOf(open).forEach(Binding::finish);
    }
}
