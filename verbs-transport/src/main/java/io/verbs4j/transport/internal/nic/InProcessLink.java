package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A link within this JVM. It checks keys, ranges and receives as a NIC does, and fails in the same cases. */
final class InProcessLink implements Link {
    /** A NIC takes a while to give up on a peer that does not answer. */
    private static final Duration RETRY_TIME = Duration.ofMillis(500);

    /** All links that are open, by their address. It is also the lock of their state. */
    private static final Map<Long, InProcessLink> OPEN = new HashMap<>();

    private static final AtomicLong SERIAL = new AtomicLong();

    private record Bound(Memory memory, RemoteRegion remoteView, List<Access> access) implements Window {}

    private final long number = SERIAL.incrementAndGet();
    private final Executor completions;
    private final Listener listener;
    private final Map<Integer, Bound> windows = new HashMap<>();
    private long peerNumber;
    private int receives;
    private boolean stopped;

    InProcessLink(Executor completions, Listener listener) {
        this.completions = completions;
        this.listener = listener;
        synchronized (OPEN) {
            OPEN.put(number, this);
        }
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
    public void receive(Memory any) {
        synchronized (OPEN) {
            receives++;
        }
    }

    @Override
    public void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        access(Access.REMOTE_WRITE, local, offset, length, remote, remoteOffset, null);
    }

    @Override
    public void notifyPeer(
            Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, int immediate) {
        access(Access.REMOTE_WRITE, local, offset, length, remote, remoteOffset, immediate);
    }

    @Override
    public void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        access(Access.REMOTE_READ, local, offset, length, remote, remoteOffset, null);
    }

    private void access(
            Access kind,
            Memory local,
            long offset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            @Nullable Integer immediate) {
        synchronized (OPEN) {
            InProcessLink peer = OPEN.get(peerNumber);
            if (stopped) {
                return;
            }
            if (peer == null || peer.stopped) {
                fail(RETRY_TIME, "The peer did not answer.", false);
            } else if (immediate != null && peer.receives-- == 0) {
                fail(Duration.ZERO, "The peer had no receive posted.", false);
            } else if (length > 0
                    && !peer.copy(kind, local, offset, length, remote.key(), remote.address() + remoteOffset)) {
                fail(Duration.ZERO, "The peer refused the key or the range.", true);
                peer.fail(RETRY_TIME, "The peer sent a request that was refused.", false);
            } else {
                if (immediate != null) {
                    peer.completions.execute(() -> peer.listener.onNotified(immediate));
                }
                completions.execute(listener::onCompleted);
            }
        }
    }

    /** Serves the peer's request, and returns whether a window allows it. */
    private boolean copy(Access kind, Memory peers, long offset, int length, int key, long address) {
        Bound window = windows.get(key);
        long within = window == null ? -1 : address - window.remoteView.address();
        if (window == null
                || !window.access.contains(kind)
                || within < 0
                || within > window.remoteView.length() - length) {
            return false;
        }
        MemorySegment own = Objects.requireNonNull(window.memory.segment());
        if (kind == Access.REMOTE_READ) {
            peers.copyFrom(offset, own, address, length);
        } else {
            peers.copyTo(offset, own, address, length);
        }
        return true;
    }

    private void fail(Duration delay, String cause, boolean denied) {
        stopped = true;
        CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, completions)
                .execute(() -> listener.onFailed(cause, denied));
    }

    @Override
    public Window bind(Memory local, long offset, long length, Access[] access) {
        Bound window =
                new Bound(local, new RemoteRegion(offset, length, (int) SERIAL.incrementAndGet()), List.of(access));
        change(() -> windows.put(window.remoteView.key(), window));
        return window;
    }

    @Override
    public void invalidate(Window window) {
        change(() -> windows.remove(window.remoteView().key()));
    }

    private void change(Runnable ofWindows) {
        synchronized (OPEN) {
            if (!stopped) {
                ofWindows.run();
                completions.execute(listener::onCompleted);
            }
        }
    }

    @Override
    public void recycle(Window window) {}

    @Override
    public void close() {
        synchronized (OPEN) {
            stopped = true;
            OPEN.remove(number);
        }
    }
}
