package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.concurrent.SpinLock;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** A link within this JVM. It checks keys, ranges and receives as a NIC does, and fails in the same cases. Its keys are its
 * own, so it also serves as a door. */
final class InProcessLink implements Door {
    /** It guards all links. Only engines and their slow workers take it. */
    private static final SpinLock LOCK = new SpinLock();

    /** All links that are open, by their address. */
    private static final Map<Long, InProcessLink> OPEN = new HashMap<>();

    private static final AtomicLong SERIAL = new AtomicLong();

    static final class Window implements Nic.Window {
        private int key;

        @Override
        public void close() {}
    }

    private record Range(Memory memory, long offset, long length, List<Access> access) {}

    private final long number = SERIAL.incrementAndGet();
    private final InProcessProvider.Queue queue;
    private final Listener listener;
    private final Map<Integer, Range> ranges = new HashMap<>();
    private final ArrayDeque<Range> receives = new ArrayDeque<>();
    private long peerNumber;
    private boolean stopped;

    InProcessLink(InProcessProvider.Queue queue, Memory scratch, Listener listener) {
        this.queue = queue;
        this.listener = listener;
        ranges.put(
                InProcessProvider.SCRATCH.key(),
                new Range(
                        scratch,
                        0,
                        InProcessProvider.SCRATCH.length(),
                        List.of(Access.REMOTE_READ, Access.REMOTE_WRITE)));
        LOCK.run(() -> OPEN.put(number, this));
    }

    @Override
    public byte[] address() {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    @Override
    public void connect(byte[] peer) {
        peerNumber = ByteBuffer.wrap(peer).getLong();
    }

    @Override
    public void receive(Memory local, long offset, int length) {
        LOCK.run(() -> receives.add(new Range(local, offset, length, List.of())));
    }

    @Override
    public void send(Memory local, long offset, int length) {
        request(true, false, peer -> peer.take(local, offset, length, false, 0));
    }

    @Override
    public void sendWithImmediate(Memory local, long offset, int length, int immediate, boolean signaled) {
        request(signaled, false, peer -> peer.take(local, offset, length, true, immediate));
    }

    @Override
    public void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        request(false, true, peer -> peer.serve(Access.REMOTE_WRITE, local, offset, length, remote, remoteOffset));
    }

    @Override
    public void writeAfterReads(Memory local, int length, RemoteRegion remote) {
        request(true, true, peer -> peer.serve(Access.REMOTE_WRITE, local, 0, length, remote, 0));
    }

    @Override
    public void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, boolean signaled) {
        request(signaled, true, peer -> peer.serve(Access.REMOTE_READ, local, offset, length, remote, remoteOffset));
    }

    private void request(boolean signaled, boolean namesKey, Predicate<InProcessLink> isAccepted) {
        LOCK.run(() -> {
            InProcessLink peer = OPEN.get(peerNumber);
            if (stopped) {
                return;
            }
            if (peer == null || peer.stopped) {
                failAfterRetries("The peer did not answer.");
            } else if (!isAccepted.test(peer)) {
                stopped = true;
                queue.add(() -> listener.onFailed("The peer refused a key, a range or a packet.", namesKey));
                peer.failAfterRetries("The peer sent a request that was refused.");
            } else if (signaled) {
                queue.add(listener::onCompleted);
            }
        });
    }

    private void failAfterRetries(String cause) {
        stopped = true;
        queue.addAfterRetries(() -> listener.onFailed(cause, false));
    }

    /** Takes the peer's packet, and returns whether a receive had room for it. */
    private boolean take(Memory peers, long offset, int length, boolean hasImmediate, int immediate) {
        Range receive = receives.poll();
        if (receive == null || receive.length < length) {
            return false;
        }
        peers.copyTo(offset, receive.memory.segment(), receive.offset, length);
        queue.add(() -> listener.onReceived(length, hasImmediate, immediate));
        return true;
    }

    /** Serves the peer's read or write, and returns whether a key allows it. */
    private boolean serve(Access kind, Memory peers, long offset, int length, RemoteRegion remote, long remoteOffset) {
        Range range = ranges.get(remote.key());
        long address = remote.address() + remoteOffset;
        if (range == null
                || !range.access.contains(kind)
                || address < range.offset
                || address - range.offset > range.length - length) {
            return false;
        }
        if (kind == Access.REMOTE_READ) {
            peers.copyFrom(offset, range.memory.segment(), address, length);
        } else {
            peers.copyTo(offset, range.memory.segment(), address, length);
        }
        return true;
    }

    /** The key of the scratch bytes is even. */
    private static int newKey() {
        return (int) SERIAL.incrementAndGet() << 1 | 1;
    }

    @Override
    public RemoteRegion scratch() {
        return InProcessProvider.SCRATCH;
    }

    @Override
    public Alias createAlias(Memory memory, long offset, long length, Access[] access) {
        int key = newKey();
        LOCK.run(() -> ranges.put(key, new Range(memory, offset, length, List.of(access))));
        return new Alias(new RemoteRegion(offset, length, key), scratch(), () -> LOCK.run(() -> ranges.remove(key)));
    }

    @Override
    public RemoteRegion bind(Nic.Window window, Memory local, long offset, long length, Access[] access) {
        int key = newKey();
        ((Window) window).key = key;
        change(() -> ranges.put(key, new Range(local, offset, length, List.of(access))));
        return new RemoteRegion(offset, length, key);
    }

    @Override
    public void invalidate(Nic.Window window) {
        change(() -> ranges.remove(((Window) window).key));
    }

    private void change(Runnable ofRanges) {
        LOCK.run(() -> {
            if (!stopped) {
                ofRanges.run();
                queue.add(listener::onCompleted);
            }
        });
    }

    @Override
    public void close(Collection<Nic.Key> keys) {
        LOCK.run(() -> {
            stopped = true;
            OPEN.remove(number);
        });
        keys.forEach(Nic.Key::close);
    }
}
