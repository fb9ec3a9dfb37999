package io.verbs4j.transport;

import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.RequestLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One link of a connection, and what each of its outstanding requests is for. The connection's lock guards it. */
final class Rail implements Link.Listener {
    /** The send queue's last entries are kept for notifications, and those before them for windows. */
    static final int ENTRIES_FOR_NOTIFICATIONS = 4;

    private static final int ENTRIES_FOR_WINDOWS = 4;

    /** That is 80 µs at 400 Gb/s. More would only delay the messages behind it. */
    private static final long MAX_TRANSFER_BYTES = 4 << 20;

    /** The owner of a request. The numbers are those that it gave to {@link #add}. */
    interface Work {
        /** The request has succeeded, or else the link has closed and the NIC is done with its memory. */
        void ended(Rail rail, boolean succeeded, int part, long offset, int length);
    }

    final String name;
    final Link link;
    final RequestLimits limits;

    /** Its place among the connection's rails, which is the same on both sides; -1 until it has one. */
    int index = -1;

    @Nullable
    RemoteRegion peerRing;

    /** Why it failed, or null while it works. */
    @Nullable
    String failure;

    private final Connection connection;
    private final @Nullable Work[] works = new Work[Nic.SEND_DEPTH];
    private final int[] parts = new int[Nic.SEND_DEPTH];
    private final long[] offsets = new long[Nic.SEND_DEPTH];
    private final int[] lengths = new int[Nic.SEND_DEPTH];
    private final List<Work> awaitingClose = new ArrayList<>();
    private int oldest;
    private int outstanding;
    private long outstandingBytes;
    private boolean closed;

    Rail(Connection connection, Nic nic) {
        this.connection = connection;
        name = nic.name();
        limits = nic.limits();
        link = nic.createLink(this);
    }

    boolean works() {
        return failure == null;
    }

    long outstandingBytes() {
        return outstandingBytes;
    }

    boolean hasRoomForWindow() {
        return outstanding < (limits.bindsAlone() ? 1 : Nic.SEND_DEPTH - ENTRIES_FOR_NOTIFICATIONS);
    }

    boolean hasRoomForTransfer() {
        return outstanding < Nic.SEND_DEPTH - ENTRIES_FOR_NOTIFICATIONS - ENTRIES_FOR_WINDOWS
                && outstandingBytes < MAX_TRANSFER_BYTES;
    }

    /** Records the request that the caller posts next. */
    void add(Work work, int part, long offset, int length) {
        int slot = (oldest + outstanding++) % Nic.SEND_DEPTH;
        works[slot] = work;
        parts[slot] = part;
        offsets[slot] = offset;
        lengths[slot] = length;
        outstandingBytes += length;
    }

    /** Has the work end when this failed rail has closed. Returns false if that has happened. */
    boolean awaitClose(Work work) {
        return !closed && awaitingClose.add(work);
    }

    private void endOldest(boolean succeeded) {
        int slot = oldest;
        Work work = Objects.requireNonNull(works[slot]);
        works[slot] = null;
        oldest = (oldest + 1) % Nic.SEND_DEPTH;
        outstanding--;
        outstandingBytes -= lengths[slot];
        work.ended(this, succeeded, parts[slot], offsets[slot], lengths[slot]);
    }

    /** Closes a rail that has failed, and then ends its requests. It takes a while, so the caller holds no lock. */
    void close() {
        link.close();
        synchronized (connection) {
            closed = true;
            while (outstanding > 0) {
                endOldest(false);
            }
            while (!awaitingClose.isEmpty()) {
                awaitingClose.removeLast().ended(this, false, 0, 0, 0);
            }
            connection.pump();
        }
    }

    @Override
    public void onCompleted() {
        synchronized (connection) {
            if (works()) {
                endOldest(true);
                connection.pump();
            }
        }
    }

    @Override
    public void onNotified(int immediate) {
        synchronized (connection) {
            if (works()) {
                connection.onNotified(this, immediate);
            }
        }
    }

    @Override
    public void onFailed(String cause, boolean denied) {
        synchronized (connection) {
            if (works() && denied && index >= 0) {
                connection.end(
                        TransportException.Reason.ACCESS_DENIED,
                        "The peer at " + connection.peer() + " refused a read or a write. It had revoked the grant.",
                        null);
            } else {
                connection.lose(this, cause);
            }
        }
    }
}
