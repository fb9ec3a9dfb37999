package io.verbs4j.internal.runtime;

import org.jspecify.annotations.Nullable;

/** The counters of a completion queue's queue pairs, by number, without boxing. Guarded by the queue's lock. */
public final class QpCounterTable {
    private static final int SPREAD = 0x9e3779b9;

    private static final class Node {
        final QpCounters counters;

        @Nullable
        Node next;

        Node(QpCounters counters, @Nullable Node next) {
            this.counters = counters;
            this.next = next;
        }
    }

    private @Nullable Node[] buckets = new Node[16];
    private int size;

    public int size() {
        return size;
    }

    /** The loop's test goes both ways in every call, so that a first collision does not discard compiled code. */
    @Nullable
    public QpCounters find(int queuePairNumber) {
        Node next = buckets[bucketOf(queuePairNumber)];
        QpCounters counters = null;
        int number = ~queuePairNumber;
        while (number != queuePairNumber && next != null) {
            counters = next.counters;
            number = counters.queuePairNumber();
            next = next.next;
        }
        return number == queuePairNumber ? counters : null;
    }

    public void add(QpCounters counters) {
        if (++size > buckets.length / 2) {
            @Nullable Node[] old = buckets;
            buckets = new Node[old.length * 2];
            for (Node chain : old) {
                for (Node node = chain; node != null; node = node.next) {
                    insert(node.counters);
                }
            }
        }
        insert(counters);
    }

    public void remove(QpCounters counters) {
        int bucket = bucketOf(counters.queuePairNumber());
        Node chain = buckets[bucket];
        buckets[bucket] = null;
        for (Node node = chain; node != null; node = node.next) {
            if (node.counters.queuePairNumber() != counters.queuePairNumber()) {
                insert(node.counters);
            }
        }
        size--;
    }

    private void insert(QpCounters counters) {
        int bucket = bucketOf(counters.queuePairNumber());
        buckets[bucket] = new Node(counters, buckets[bucket]);
    }

    private int bucketOf(int queuePairNumber) {
        return ((queuePairNumber * SPREAD) >>> 12) & (buckets.length - 1);
    }
}
