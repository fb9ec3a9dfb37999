package io.verbs4j.internal.runtime;

import org.jspecify.annotations.Nullable;

/**
 * What a completion queue knows of its queue pairs, by number and without boxing. Guarded by the queue's lock.
 *
 * @param <T> what is kept for each
 */
public final class QpTable<T> {
    private static final int SPREAD = 0x9e3779b9;

    private record Node<T>(int number, T value, @Nullable Node<T> next) {}

    private @Nullable Node<T>[] buckets = newBuckets(16);
    private int size;

    @SuppressWarnings("unchecked") // the array never leaves this class
    private static <T> @Nullable Node<T>[] newBuckets(int count) {
        return (Node<T>[]) new Node<?>[count];
    }

    /** The loop's test goes both ways in every call, so that a first collision does not discard compiled code. */
    public @Nullable T find(int queuePairNumber) {
        Node<T> next = buckets[bucketOf(queuePairNumber)];
        T value = null;
        int number = ~queuePairNumber;
        while (number != queuePairNumber && next != null) {
            value = next.value;
            number = next.number;
            next = next.next;
        }
        return number == queuePairNumber ? value : null;
    }

    public void add(int queuePairNumber, T value) {
        if (++size > buckets.length / 2) {
            @Nullable Node<T>[] old = buckets;
            buckets = newBuckets(old.length * 2);
            for (Node<T> chain : old) {
                for (Node<T> node = chain; node != null; node = node.next) {
                    insert(node.number, node.value);
                }
            }
        }
        insert(queuePairNumber, value);
    }

    /** A new queue pair may have the number already, so the value says which entry is meant. */
    public void remove(int queuePairNumber, T value) {
        int bucket = bucketOf(queuePairNumber);
        Node<T> chain = buckets[bucket];
        buckets[bucket] = null;
        for (Node<T> node = chain; node != null; node = node.next) {
            if (!node.value.equals(value)) {
                insert(node.number, node.value);
            }
        }
        size--;
    }

    private void insert(int queuePairNumber, T value) {
        int bucket = bucketOf(queuePairNumber);
        buckets[bucket] = new Node<>(queuePairNumber, value, buckets[bucket]);
    }

    private int bucketOf(int queuePairNumber) {
        return ((queuePairNumber * SPREAD) >>> 12) & (buckets.length - 1);
    }
}
