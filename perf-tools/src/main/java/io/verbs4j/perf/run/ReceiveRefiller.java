package io.verbs4j.perf.run;

import io.verbs4j.ReceiveBatch;
import io.verbs4j.Receiver;
import io.verbs4j.perf.link.EndpointSpec;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.protocol.Handshake;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the receive queues of one worker full, and counts the messages that arrive. On a side that receives nothing, it
 * does nothing.
 *
 * <p>The {@code wr_id} of a receive is the bitwise complement of its queue pair's index, so it is negative, unlike that
 * of a send. An unsolicited write has 0. Every receive has room for the largest size, so those left over from one size serve the next.
 */
final class ReceiveRefiller {
    long arrived;

    private final Receiver[] receivers;
    private final Slot[] slots;
    private final @Nullable ReceiveBatch[] lists;
    /** For each queue pair, how many receives have completed since it last posted a list of them. */
    private final int[] unreplaced;

    private final int[] offsets;
    private final boolean postsNone;
    private final int listLength;
    private final int length;
    private final int step;
    private final int lastOffset;

    ReceiveRefiller(WorkerResources resources, Handshake handshake) {
        EndpointSpec spec = resources.spec();
        int count = resources.receiveDepth() == 0 ? 0 : resources.queuePairs().size();
        receivers = new Receiver[count];
        slots = new Slot[count];
        lists = new ReceiveBatch[count];
        unreplaced = new int[count];
        offsets = new int[count];
        postsNone = spec.mode().unsolicited();
        listLength = spec.load().receiving().postList();
        // A write with immediate data consumes a receive, but puts no bytes in the receive's buffer.
        boolean sends = spec.mode().verb().sends();
        length = sends ? Math.addExact(spec.load().largestSize(), spec.header()) : 0;
        // Messages that are validated must not overlap.
        step = !sends
                ? 0
                : handshake.step(
                        spec.mode().validates()
                                ? length
                                : spec.load().sizes().list().getFirst() + spec.header());
        lastOffset = handshake.lastOffset(step);
        for (int index = 0; index < count; index++) {
            receivers[index] = resources.queuePairs().get(index).receiver();
            slots[index] = resources.queuePairs().get(index).target();
            if (listLength > 1) {
                ReceiveBatch list = receivers[index].newReceiveBatch(listLength);
                for (int staged = 0; staged < listLength; staged++) {
                    list.receive(~index, slots[index].region(), nextOffset(index), length);
                }
                lists[index] = list;
            }
        }
        // The queue pairs post in turn, so that an SRQ spreads its messages over all the slots.
        for (int posted = 0; posted < resources.receiveDepth() && !postsNone; posted += listLength) {
            for (int index = 0; index < count; index++) {
                post(index);
            }
        }
    }

    static boolean isReceive(long id) {
        return id <= 0;
    }

    static int queuePairOf(long id) {
        return (int) ~id;
    }

    /** Returns how many queue pairs it posts receives for. */
    int queuePairCount() {
        return receivers.length;
    }

    /** Counts a message, and posts new receives once a whole list of them has been consumed. */
    void onCompletion(long id) {
        int index = queuePairOf(id);
        arrived++;
        if (!postsNone && ++unreplaced[index] == listLength) {
            unreplaced[index] = 0;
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
