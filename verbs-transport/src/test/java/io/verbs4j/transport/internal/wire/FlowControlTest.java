package io.verbs4j.transport.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Two ends exchange records in random orders, over rails that may fail, against a model of the rings and the receives. */
class FlowControlTest {
    private static final int WORDS = FlowControl.RING_BYTES / FlowControl.ALIGNMENT;

    /** A write of the words from {@code start} on. Each word holds its own position in the stream. */
    private record Notification(int rail, long start, int length, int immediate) {}

    private static final class End {
        final FlowControl flow = new FlowControl();
        final long[] ring = new long[WORDS];
        final ArrayDeque<Notification> onTheWire = new ArrayDeque<>();
        final ArrayDeque<Notification> unpolled = new ArrayDeque<>();
        int rail;
        long consumed;
        int nextRecord;

        boolean write(Random random) {
            if (nextRecord == 0) {
                nextRecord = FlowControl.ALIGNMENT
                        * (1
                                + random.nextInt(
                                        random.nextBoolean() ? 4 : FlowControl.MAX_RECORD / FlowControl.ALIGNMENT));
            }
            if (flow.room() < nextRecord) {
                return false;
            }
            flow.addWritten(nextRecord);
            nextRecord = 0;
            return true;
        }

        boolean post() {
            int length = flow.nextLength();
            return length >= 0 && onTheWire.add(new Notification(rail, flow.notified(), length, flow.send(length)));
        }

        boolean land(End peer) {
            Notification next = onTheWire.poll();
            if (next != null && next.rail >= peer.rail) {
                assertThat(next.start + next.length)
                        .as("Unconsumed bytes are safe")
                        .isLessThanOrEqualTo(peer.consumed + FlowControl.RING_BYTES);
                assertThat(peer.unpolled.stream()
                                .filter(each -> each.rail == next.rail)
                                .count())
                        .as("A receive is posted")
                        .isLessThan(FlowControl.RECEIVES);
                for (long at = next.start; at < next.start + next.length; at += FlowControl.ALIGNMENT) {
                    peer.ring[(int) (at / FlowControl.ALIGNMENT % WORDS)] = at;
                }
                peer.unpolled.add(next);
            }
            return next != null;
        }

        boolean poll() {
            Notification next = unpolled.poll();
            if (next != null && next.rail >= rail) {
                while (rail < next.rail) {
                    changeRail();
                }
                assertThat(flow.receive(next.immediate)).isTrue();
            }
            return next != null;
        }

        void changeRail() {
            rail++;
            onTheWire.clear();
            flow.changeRail();
        }

        boolean consume(long most) {
            long before = consumed;
            for (; consumed < Math.min(flow.received(), before + most); consumed += FlowControl.ALIGNMENT) {
                if (ring[(int) (consumed / FlowControl.ALIGNMENT % WORDS)] != consumed) {
                    throw new AssertionError("The ring has wrong bytes at " + consumed);
                }
            }
            flow.setConsumed(consumed);
            return consumed > before;
        }

        boolean settle(End peer) {
            return Stream.of(post(), land(peer), poll(), consume(FlowControl.RING_BYTES))
                    .anyMatch(moved -> moved);
        }
    }

    static IntStream seeds() {
        return IntStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void neverOverrunsNeverStallsAndFallsSilent(int seed) {
        Random random = new Random(seed);
        End[] ends = {new End(), new End()};
        // Each step has its own odds, so that some runs have a slow wire, a slow poller or a slow reader.
        double[] odds = random.doubles(12).map(value -> value * value).toArray();
        for (int step = 0; step < 20_000; step++) {
            int choice = random.nextInt(odds.length);
            End end = ends[choice % 2];
            if (random.nextDouble() < odds[choice]) {
                switch (choice / 2) {
                    case 0 -> end.write(random);
                    case 1 -> end.post();
                    case 2 -> end.land(ends[1 - choice % 2]);
                    case 3 -> end.poll();
                    case 4 -> end.consume((long) FlowControl.ALIGNMENT * random.nextInt(WORDS));
                    default -> end.flow.requestNotification();
                }
            }
            if (random.nextInt(2000) == 0) {
                end.changeRail();
            }
        }
        ends[0].flow.requestNotification();
        for (int steps = 0;
                Stream.of(ends[0].settle(ends[1]), ends[1].settle(ends[0])).anyMatch(moved -> moved);
                steps++) {
            assertThat(steps)
                    .as("Notifications do not answer each other for ever")
                    .isLessThan(1000);
        }

        assertThat(List.of(ends[1].consumed, ends[0].consumed))
                .containsExactly(ends[0].flow.written(), ends[1].flow.written());
        assertThat(ends).allMatch(end -> end.flow.room() >= FlowControl.MAX_RECORD);
    }

    @Test
    void peerCannotClaimMoreThanItHasOrWasGiven() {
        assertThat(new FlowControl().receive(1 << 13))
                .as("bytes that we never wrote")
                .isFalse();
        assertThat(new FlowControl().receive(1 << 26))
                .as("a receive that we never used")
                .isFalse();

        FlowControl flooded = new FlowControl();
        assertThat(IntStream.range(0, 100)
                        .takeWhile(count -> flooded.receive(0))
                        .count())
                .isEqualTo(FlowControl.RECEIVES);
    }
}
