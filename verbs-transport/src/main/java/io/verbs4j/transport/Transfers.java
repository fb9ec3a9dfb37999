package io.verbs4j.transport;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives each next chunk to the rail that has the fewest bytes outstanding, so that a faster rail takes more of them. The
 * connection's lock guards it.
 */
final class Transfers {
    private final ArrayDeque<Transfer> queue = new ArrayDeque<>(1);

    void add(Transfer transfer) {
        if (transfer.hasUnposted()) {
            transfer.queued = queue.add(transfer);
        } else {
            transfer.finish(null);
        }
    }

    /** Takes a transfer back, one of whose chunks was lost with its rail. */
    void requeue(Transfer transfer) {
        if (!transfer.queued) {
            transfer.queued = queue.offerFirst(transfer);
        }
    }

    /** Returns the request that is first in line. A chunk that is on a rail ends within the NIC's own timeout. */
    @Nullable
    Request oldest() {
        Transfer first = queue.peek();
        return first == null ? null : first.request;
    }

    void post(List<Rail> rails) {
        for (Transfer first = queue.peek(); first != null; first = queue.peek()) {
            Rail emptiest = null;
            for (int index = 0; index < rails.size(); index++) {
                Rail rail = rails.get(index);
                if (rail.works()
                        && rail.hasRoomForTransfer()
                        && (emptiest == null || rail.outstandingBytes() < emptiest.outstandingBytes())) {
                    emptiest = rail;
                }
            }
            if (emptiest == null) {
                return;
            }
            first.postNext(emptiest);
            if (!first.hasUnposted()) {
                queue.remove().queued = false;
            }
        }
    }

    /** Call it once every rail has closed. */
    void failAll(TransportException cause) {
        for (Transfer transfer = queue.poll(); transfer != null; transfer = queue.poll()) {
            transfer.queued = false;
            transfer.finish(cause);
        }
    }
}
