package io.verbs4j.perf.run;

import io.verbs4j.ReceiveBatch;
import io.verbs4j.Receiver;
import io.verbs4j.perf.link.EndpointSpec;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.protocol.Handshake;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a share's receives posted, and counts the messages that take them. A receive's identifier is negative. Each has
 * room for the largest size, so the ones left from one size serve the next. Without receives it does nothing.
 */
final class ReceiveRefiller {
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

    ReceiveRefiller(WorkerResources resources, Handshake handshake) {
        EndpointSpec spec = resources.spec();
        int count = resources.receiveDepth() == 0 ? 0 : resources.pairings().size();
        receivers = new Receiver[count];
        slots = new Slot[count];
        lists = new ReceiveBatch[count];
        owed = new int[count];
        offsets = new int[count];
        listLength = spec.load().receiving().postList();
        // A write brings its bytes elsewhere.
        boolean sends = spec.mode().verb() == Verb.SEND;
        length = sends ? Math.addExact(spec.load().largestSize(), spec.header()) : 0;
        step = sends ? handshake.step(spec.load().sizes().list().getFirst() + spec.header()) : 0;
        lastOffset = handshake.lastOffset(step);
        for (int index = 0; index < count; index++) {
            receivers[index] = resources.pairings().get(index).receiver();
            slots[index] = resources.pairings().get(index).target();
            if (listLength > 1) {
                ReceiveBatch list = receivers[index].newReceiveBatch(listLength);
                for (int staged = 0; staged < listLength; staged++) {
                    list.receive(~index, slots[index].region(), nextOffset(index), length);
                }
                lists[index] = list;
            }
        }
        // In turns, so that a shared queue spreads its messages over every slot.
        for (int posted = 0; posted < resources.receiveDepth(); posted += listLength) {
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
