package io.verbs4j.transport.internal.engine;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The changes of the rails that a handler has not heard of yet. Its inbox's lock guards it. */
final class RailNews {
    /** The loss is null for a port that has begun to lead to the peer. */
    record Item(String port, @Nullable String loss) {}

    private final List<Item> items = new ArrayList<>(0);

    boolean isEmpty() {
        return items.isEmpty();
    }

    /** A port's changes alternate. So for a handler that is behind, a third one only cancels the second. */
    void add(Item item) {
        List<Item> ofPort =
                items.stream().filter(each -> each.port.equals(item.port)).toList();
        if (ofPort.size() < 2) {
            items.add(item);
        } else {
            items.remove(ofPort.getLast());
        }
    }

    Item take() {
        return items.removeFirst();
    }
}
