package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.Pump;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Selects our channels and the JDK's. While it waits, it polls the engine, and then sleeps in a selector of the JDK's. */
final class StreamSelector extends AbstractSelector {
    /** While RDMA keeps it busy, it asks the kernel about its sockets only so often. */
    private static final long SOCKETS_EVERY_NANOS = 20_000;

    private final RdmaSelectorProvider provider;
    private final Selector jdk;
    private final Set<SelectionKey> keys = ConcurrentHashMap.newKeySet();
    private final Set<SelectionKey> publicKeys = Collections.unmodifiableSet(keys);
    private final SelectedKeys selected = new SelectedKeys();

    /** The first of a chain of keys that may have become ready. The engine adds to it, and must wait for no lock. */
    private final AtomicReference<@Nullable Key> signalled = new AtomicReference<>();

    private final AtomicBoolean wokenUp = new AtomicBoolean();
    private final Runnable endSleep;
    private volatile boolean sleeps;
    private volatile @Nullable Selector anchors;

    // Only the selecting thread uses these.
    private final List<Key> candidates = new ArrayList<>();
    private final List<Key> found = new ArrayList<>();
    private final Consumer<SelectionKey> onSocketReady = this::onSocketReady;
    private final Spin spin = new Spin();
    private Pump pump = Pump.NONE;
    private long socketsSeenAt = System.nanoTime();
    private boolean selecting;

    StreamSelector(RdmaSelectorProvider provider) throws IOException {
        super(provider);
        this.provider = provider;
        jdk = provider.jdk.openSelector();
        endSleep = jdk::wakeup;
    }

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int ops, @Nullable Object attachment) {
        Key key = new Key(this, channel, ops);
        key.attach(attachment);
        synchronized (keys) {
            requireOpen();
            if (key.ours != null) {
                key.ours.adopt(provider.network);
                key.ours.keys().add(key);
            } else {
                anchor(key);
            }
            keys.add(key);
        }
        key.signal();
        return key;
    }

    private void anchor(Key key) {
        try {
            Selector last = anchors;
            if (last == null) {
                last = provider.jdk.openSelector();
                anchors = last;
            }
            key.anchorIn(last);
        } catch (ClosedChannelException closing) {
            // The thread that closes it cancels this key next.
        } catch (IOException noDescriptor) {
            throw new UncheckedIOException(noDescriptor);
        }
    }

    /** Any thread may call it. */
    void lookAt(Key key) {
        if (!key.queued.get() && key.queued.compareAndSet(false, true)) {
            do {
                key.nextSignalled = signalled.get();
            } while (!signalled.compareAndSet(key.nextSignalled, key));
            if (sleeps) {
                jdk.wakeup();
            }
        }
    }

    @Override
    public Selector wakeup() {
        if (!wokenUp.getAndSet(true) && sleeps) {
            jdk.wakeup();
        }
        return this;
    }

    @Override
    public int selectNow() throws IOException {
        return selectFor(0, null);
    }

    @Override
    public int select() throws IOException {
        return select(0L);
    }

    @Override
    public int select(long timeout) throws IOException {
        return selectFor(nanosOf(timeout), null);
    }

    @Override
    public int selectNow(Consumer<SelectionKey> action) throws IOException {
        return selectFor(0, Objects.requireNonNull(action));
    }

    @Override
    public int select(Consumer<SelectionKey> action, long timeout) throws IOException {
        return selectFor(nanosOf(timeout), Objects.requireNonNull(action));
    }

    private static long nanosOf(long timeout) {
        if (timeout < 0) {
            throw new IllegalArgumentException("Negative timeout");
        }
        return timeout == 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(timeout);
    }

    private synchronized int selectFor(long nanos, @Nullable Consumer<SelectionKey> action) throws IOException {
        requireOpen();
        if (selecting) {
            throw new IllegalStateException("select in progress");
        }
        selecting = true;
        try {
            synchronized (selected) {
                dropCancelled();
                awaitReady(nanos);
                if (wokenUp.get()) {
                    wokenUp.set(false);
                }
                dropCancelled();
                return publish(action);
            }
        } finally {
            selecting = false;
            // Readiness lasts, so the next selection looks at these again.
            for (int index = 0; index < found.size(); index++) {
                Key key = found.get(index);
                key.foundOps = 0;
                if (key.ours != null && key.queued.compareAndSet(false, true)) {
                    candidates.add(key);
                }
            }
            found.clear();
        }
    }

    private void awaitReady(long nanos) throws IOException {
        long start = System.nanoTime();
        spin.begin(pump, start);
        Pump entered = pump;
        entered.enter();
        try {
            for (long now = start; ; now = System.nanoTime()) {
                entered.poll();
                examineCandidates();
                boolean givesUp = now - start >= nanos
                        || wokenUp.get()
                        || Thread.currentThread().isInterrupted();
                boolean sleepsNext = found.isEmpty() && entered.spinNanos() == 0;
                if (givesUp || (!sleepsNext && now - socketsSeenAt >= SOCKETS_EVERY_NANOS)) {
                    examineSockets(now);
                }
                if (givesUp || !found.isEmpty()) {
                    return;
                }
                if (entered != pump) {
                    entered.leave();
                    entered = pump;
                    entered.enter();
                } else if (!spin.pause(now)) {
                    sleep(nanos - (now - start));
                    if (!found.isEmpty() && signalled.get() == null) {
                        return;
                    }
                }
            }
        } finally {
            spin.end();
            entered.leave();
        }
    }

    private void examineCandidates() {
        for (Key key = signalled.get() == null ? null : signalled.getAndSet(null); key != null; ) {
            candidates.add(key);
            key = key.nextSignalled;
            candidates.getLast().nextSignalled = null;
        }
        for (int index = 0; index < candidates.size(); index++) {
            Key key = candidates.get(index);
            key.queued.set(false);
            key.watchIn(jdk);
            if (key.ours != null && pump == Pump.NONE) {
                pump = key.ours.pump();
            }
            addFound(key, key.ownReadyOps());
        }
        candidates.clear();
    }

    private void examineSockets(long now) throws IOException {
        socketsSeenAt = now;
        if (!jdk.keys().isEmpty()) {
            jdk.selectNow(onSocketReady);
        }
    }

    private void onSocketReady(SelectionKey inner) {
        try {
            addFound((Key) inner.attachment(), inner.readyOps());
        } catch (CancelledKeyException justCancelled) {
            // Ours is then cancelled too.
        }
    }

    private void addFound(Key key, int ops) {
        if (ops != 0 && key.foundOps == 0) {
            found.add(key);
        }
        key.foundOps |= ops;
    }

    private void sleep(long nanos) throws IOException {
        sleeps = true;
        pump.beginSleep(endSleep);
        try {
            if (signalled.get() == null && !wokenUp.get()) {
                jdk.select(onSocketReady, nanos == Long.MAX_VALUE ? 0 : Math.ceilDiv(nanos, 1_000_000));
                socketsSeenAt = System.nanoTime();
            }
        } finally {
            sleeps = false;
            pump.endSleep(endSleep);
        }
    }

    private int publish(@Nullable Consumer<SelectionKey> action) {
        int changed = 0;
        for (int index = 0; index < found.size(); index++) {
            Key key = found.get(index);
            if (!key.isValid()) {
                continue;
            }
            int before = action == null && selected.contains(key) ? key.readyOps : 0;
            key.readyOps = before | key.foundOps;
            changed += (key.foundOps & ~before) != 0 ? 1 : 0;
            if (action == null) {
                selected.keys.add(key);
            } else {
                action.accept(key);
                requireOpen();
            }
        }
        return changed;
    }

    private void dropCancelled() throws IOException {
        List<SelectionKey> cancelled;
        synchronized (cancelledKeys()) {
            if (cancelledKeys().isEmpty()) {
                return;
            }
            cancelled = List.copyOf(cancelledKeys());
            cancelledKeys().clear();
        }
        cancelled.forEach(this::drop);
        // The JDK's selectors let go of a channel when they select.
        jdk.selectNow(_ -> {});
        Selector last = anchors;
        if (last != null) {
            last.selectNow();
        }
    }

    private void drop(SelectionKey dropped) {
        Key key = (Key) dropped;
        deregister(key);
        key.cancelJdkKeys();
        keys.remove(key);
        selected.remove(key);
        if (key.ours != null) {
            key.ours.keys().remove(key);
        }
    }

    @Override
    protected void implCloseSelector() throws IOException {
        wakeup();
        synchronized (this) {
            List<SelectionKey> all;
            synchronized (keys) {
                all = List.copyOf(keys);
            }
            synchronized (selected) {
                all.forEach(this::drop);
            }
            try (Selector _ = anchors) {
                jdk.close();
            }
        }
    }

    @Override
    public Set<SelectionKey> keys() {
        requireOpen();
        return publicKeys;
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        requireOpen();
        return selected;
    }

    private void requireOpen() {
        if (!isOpen()) {
            throw new ClosedSelectorException();
        }
    }
}
