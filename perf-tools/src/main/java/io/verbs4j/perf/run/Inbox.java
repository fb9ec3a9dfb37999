package io.verbs4j.perf.run;

import io.verbs4j.ReceiveBatch;
import io.verbs4j.Receiver;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.link.Shape;
import io.verbs4j.perf.link.Share;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.plan.Verb;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a share's receives posted, and counts the messages that take them. A receive's identifier is negative. Each has
 * room for the largest size, so the ones left from one size serve the next. Without receives it does nothing.
 */
final class Inbox {
    long arrived;

    private final Receiver[] receivers;
    private final Slot[] slots;
    private final @Nullable ReceiveBatch[] lists;
    private final int[] owed;
    private final int[] offsets;
    private final int listLength;
    private final int length;
    private final int step;
    private final int lastOffset;

    Inbox(Share share, Opening opening) {
        Shape shape = share.shape();
        int count = share.receiveDepth() == 0 ? 0 : share.pairings().size();
        receivers = new Receiver[count];
        slots = new Slot[count];
        lists = new ReceiveBatch[count];
        owed = new int[count];
        offsets = new int[count];
        listLength = shape.load().receiving().postList();
        // A write brings its bytes elsewhere.
        boolean sends = shape.mode().verb() == Verb.SEND;
        length = sends ? Math.addExact(shape.load().largestSize(), shape.header()) : 0;
        step = sends ? opening.step(shape.load().sizes().list().getFirst() + shape.header()) : 0;
        lastOffset = opening.lastOffset(step);
        for (int index = 0; index < count; index++) {
            receivers[index] = share.pairings().get(index).receiver();
            slots[index] = share.pairings().get(index).target();
            if (listLength > 1) {
                ReceiveBatch list = receivers[index].newReceiveBatch(listLength);
                for (int staged = 0; staged < listLength; staged++) {
                    list.receive(~index, slots[index].region(), nextOffset(index), length);
                }
                lists[index] = list;
            }
        }
        // In turns, so that a shared queue spreads its messages over every slot.
        for (int posted = 0; posted < share.receiveDepth(); posted += listLength) {
            for (int index = 0; index < count; index++) {
                post(index);
            }
        }
    }

    static boolean isReceive(long id) {
        return id < 0;
    }

    /** How many queue pairs it receives for. */
    int width() {
        return receivers.length;
    }

    /** Counts a message, and replaces its receive. */
    void take(long id) {
        int index = (int) ~id;
        arrived++;
        if (++owed[index] == listLength) {
            owed[index] = 0;
            post(index);
        }
    }

    private void post(int index) {
        ReceiveBatch list = lists[index];
        if (list == null) {
            Loop.requireRoom(receivers[index].receive(~index, slots[index].region(), nextOffset(index), length));
        } else {
            list.rewind();
            Loop.requireRoom(list.post() == listLength);
        }
    }

    private long nextOffset(int index) {
        int at = offsets[index];
        offsets[index] = at >= lastOffset ? 0 : at + step;
        return slots[index].offset() + at;
    }
}
