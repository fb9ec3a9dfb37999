package io.verbs4j;

import org.jspecify.annotations.Nullable;

/** The ledgers of a completion queue's queue pairs, by number, without boxing. Guarded by the queue's lock. */
final class LedgerTable {
    private static final int SPREAD = 0x9e3779b9;

    private static final class Node {
        final Ledger ledger;

        @Nullable
        Node next;

        Node(Ledger ledger, @Nullable Node next) {
            this.ledger = ledger;
            this.next = next;
        }
    }

    private @Nullable Node[] buckets = new Node[16];
    private int size;

    int size() {
        return size;
    }

    /** The loop's test goes both ways in every call, so that a first collision does not discard compiled code. */
    @Nullable
    Ledger find(int queuePairNumber) {
        Node next = buckets[bucketOf(queuePairNumber)];
        Ledger ledger = null;
        int number = ~queuePairNumber;
        while (number != queuePairNumber && next != null) {
            ledger = next.ledger;
            number = ledger.queuePairNumber();
            next = next.next;
        }
        return number == queuePairNumber ? ledger : null;
    }

    void add(Ledger ledger) {
        if (++size > buckets.length / 2) {
            @Nullable Node[] old = buckets;
            buckets = new Node[old.length * 2];
            for (Node chain : old) {
                for (Node node = chain; node != null; node = node.next) {
                    insert(node.ledger);
                }
            }
        }
        insert(ledger);
    }

    void remove(Ledger ledger) {
        int bucket = bucketOf(ledger.queuePairNumber());
        Node chain = buckets[bucket];
        buckets[bucket] = null;
        for (Node node = chain; node != null; node = node.next) {
            if (node.ledger.queuePairNumber() != ledger.queuePairNumber()) {
                insert(node.ledger);
            }
        }
        size--;
    }

    private void insert(Ledger ledger) {
        int bucket = bucketOf(ledger.queuePairNumber());
        buckets[bucket] = new Node(ledger, buckets[bucket]);
    }

    private int bucketOf(int queuePairNumber) {
        return ((queuePairNumber * SPREAD) >>> 12) & (buckets.length - 1);
    }
}
