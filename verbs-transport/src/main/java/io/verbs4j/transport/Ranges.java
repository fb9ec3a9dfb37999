package io.verbs4j.transport;

import io.verbs4j.Access;
import io.verbs4j.transport.internal.engine.Transfer;
import io.verbs4j.transport.internal.memory.Block;
import java.util.List;
import java.util.Objects;

/** Checks the ranges of one endpoint's reads and writes, and fills transfers with them. After a mistake a transfer holds nothing. */
final class Ranges {
    private final Transport transport;
    private final long connection;

    Ranges(Transport transport, long connection) {
        this.transport = transport;
        this.connection = connection;
    }

    Transfer prepare(
            Transfer transfer,
            boolean writes,
            Buffer local,
            long localOffset,
            RemoteBuffer remote,
            long remoteOffset,
            long length) {
        transfer.reset(writes);
        add(transfer, writes, local, localOffset, remote, remoteOffset, length);
        return transfer;
    }

    Transfer prepare(Transfer transfer, boolean writes, List<Range> ranges) {
        transfer.reset(writes);
        try {
            for (Range range : ranges) {
                add(
                        transfer,
                        writes,
                        range.local(),
                        range.localOffset(),
                        range.remote(),
                        range.remoteOffset(),
                        range.length());
            }
        } catch (RuntimeException mistake) {
            transfer.release();
            throw mistake;
        }
        return transfer;
    }

    private void add(
            Transfer transfer,
            boolean writes,
            Buffer local,
            long localOffset,
            RemoteBuffer remote,
            long remoteOffset,
            long length) {
        local.requireOf(transport);
        Objects.checkFromIndexSize(remoteOffset, length, remote.length());
        if (remote.keys.connection() == connection) {
            throw new IllegalArgumentException(
                    "This endpoint has granted the remote buffer itself. Only its peer can use it.");
        }
        if (remote.keys.connection() != ~connection) {
            throw new IllegalArgumentException("The remote buffer was granted to another endpoint.");
        }
        if (writes ? !remote.keys.writable() : !remote.keys.readable()) {
            throw new IllegalArgumentException(
                    "The peer has not granted " + (writes ? Access.REMOTE_WRITE : Access.REMOTE_READ) + ".");
        }
        if (!writes && local.block.memory.isReadOnly()) {
            throw new IllegalArgumentException("The buffer is a read-only mapping, so nothing can be read into it.");
        }
        Block block = local.hold(localOffset, length);
        if (length == 0) {
            block.release();
        } else {
            transfer.add(block, localOffset, remote.keys, remoteOffset, length);
        }
    }
}
