package io.verbs4j.transport;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A read or a write, which is cut into chunks for the rails. It can be used again once it has ended. After its start, the
 * connection's lock guards it.
 */
final class Transfer implements Rail.Work {

    /** A range, in a form that can be filled again. */
    private static final class Part {
        @Nullable
        Buffer local;

        @Nullable
        RemoteBuffer remote;

        long localOffset;
        long remoteOffset;
        long length;
    }

    private record Chunk(int part, long offset, int length) {}

    /** It is null for the read of a large message, which is no request of the user's. */
    final @Nullable Request request;

    boolean queued;

    private final Connection connection;
    private final List<Part> parts = new ArrayList<>(1);

    /** The chunks that were on a rail when it failed. Doing one again has the same effect. */
    private final ArrayDeque<Chunk> lost = new ArrayDeque<>(1);

    private boolean writes;
    private int partCount;
    private long totalBytes;
    private int nextPart;
    private long nextOffset;
    private int outstanding;

    Transfer(Connection connection, @Nullable Request request) {
        this.connection = connection;
        this.request = request;
    }

    Transfer of(boolean writing, Buffer local, long localOffset, RemoteBuffer remote, long remoteOffset, long length) {
        reset(writing);
        add(local, localOffset, remote, remoteOffset, length);
        return this;
    }

    Transfer of(boolean writing, List<Range> ranges) {
        reset(writing);
        try {
            for (Range range : ranges) {
                add(range.local(), range.localOffset(), range.remote(), range.remoteOffset(), range.length());
            }
        } catch (RuntimeException mistake) {
            releaseBuffers();
            throw mistake;
        }
        return this;
    }

    private void reset(boolean writing) {
        writes = writing;
        totalBytes = 0;
        nextPart = 0;
        nextOffset = 0;
        lost.clear();
    }

    private void add(Buffer local, long localOffset, RemoteBuffer remote, long remoteOffset, long length) {
        local.requireOf(connection.transport);
        Objects.checkFromIndexSize(remoteOffset, length, remote.length());
        if (remote.connection != connection.id() || remote.rails.length != connection.railCount()) {
            throw new IllegalArgumentException("The remote buffer was granted to another endpoint.");
        }
        if (!remote.allows(writes)) {
            throw new IllegalArgumentException(
                    "The peer has not granted " + (writes ? Access.REMOTE_WRITE : Access.REMOTE_READ) + ".");
        }
        if (!writes && local.memory.isReadOnly()) {
            throw new IllegalArgumentException("The buffer is a read-only mapping, so nothing can be read into it.");
        }
        local.hold(localOffset, length);
        if (length == 0) {
            local.release();
            return;
        }
        if (partCount == parts.size()) {
            parts.add(new Part());
        }
        Part part = parts.get(partCount++);
        part.local = local;
        part.localOffset = localOffset;
        part.remote = remote;
        part.remoteOffset = remoteOffset;
        part.length = length;
        totalBytes += length;
    }

    /** Returns whether a grant lacks this rail, which tells us that the peer has lost it. */
    boolean lacks(Rail rail) {
        for (int index = 0; index < partCount; index++) {
            if (Objects.requireNonNull(parts.get(index).remote).rails[rail.index] == null) {
                return true;
            }
        }
        return false;
    }

    boolean hasUnposted() {
        return nextPart < partCount || !lost.isEmpty();
    }

    void postNext(Rail rail) {
        Chunk again = lost.poll();
        if (again != null) {
            post(rail, again.part, again.offset, again.length);
            return;
        }
        int most = writes ? rail.limits.writeBytes() : rail.limits.readBytes();
        long left = parts.get(nextPart).length - nextOffset;
        post(rail, nextPart, nextOffset, (int) Math.min(left, most));
        nextPart += left <= most ? 1 : 0;
        nextOffset = left <= most ? 0 : nextOffset + most;
    }

    private void post(Rail rail, int index, long offset, int length) {
        Part part = parts.get(index);
        Buffer local = Objects.requireNonNull(part.local);
        RemoteRegion remote = Objects.requireNonNull(Objects.requireNonNull(part.remote).rails[rail.index]);
        long at = local.offset + part.localOffset + offset;
        rail.add(this, index, offset, length);
        outstanding++;
        if (writes) {
            rail.link.write(local.memory, at, length, remote, part.remoteOffset + offset);
        } else {
            rail.link.read(local.memory, at, length, remote, part.remoteOffset + offset);
        }
    }

    @Override
    public void ended(Rail rail, boolean succeeded, int part, long offset, int length) {
        outstanding--;
        if (!succeeded) {
            lost.add(new Chunk(part, offset, length));
            connection.transfers.requeue(this);
        } else if (outstanding == 0 && !hasUnposted()) {
            finish(null);
        }
    }

    /** No chunk is on a rail any more. The cause is null after a success. */
    void finish(@Nullable TransportException cause) {
        releaseBuffers();
        if (request != null) {
            connection.finish(request, cause, writes ? totalBytes : 0, writes ? 0 : totalBytes);
        } else {
            connection.receiver().onRead(cause == null);
        }
    }

    private void releaseBuffers() {
        for (; partCount > 0; partCount--) {
            Part part = parts.get(partCount - 1);
            Objects.requireNonNull(part.local).release();
            part.local = null;
        }
    }
}
