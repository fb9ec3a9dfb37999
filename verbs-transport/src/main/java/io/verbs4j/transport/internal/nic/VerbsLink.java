package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.CompletionStatus;
import io.verbs4j.Completions;
import io.verbs4j.Ece;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.MemoryRegion;
import io.verbs4j.MemoryWindow;
import io.verbs4j.QpAddress;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendFlags;
import io.verbs4j.VerbsException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An RC queue pair whose requests are all signaled. The peer reaches memory only through windows that are bound to it. */
final class VerbsLink implements Link {
    private static final SendFlags INLINE = SendFlags.SIGNALED.and(SendFlags.INLINE);
    private static final Ece NO_ECE = new Ece(0, 0);
    private static final int ECE_BYTES = 8;

    /** The window is null if its binding could not be posted. */
    private record Bound(@Nullable MemoryWindow window, RemoteRegion remoteView) implements Window {}

    final long id;

    private final VerbsNic nic;
    private final RcQueuePair queuePair;
    private final Listener listener;
    private final int maxInline;
    private final Set<MemoryWindow> windows = new HashSet<>();

    /** After a post that threw, a later one must not complete in its place. */
    private volatile boolean broken;

    private boolean closed;

    VerbsLink(VerbsNic nic, RcQueuePair queuePair, long id, Listener listener) {
        this.nic = nic;
        this.queuePair = queuePair;
        this.id = id;
        this.listener = listener;
        maxInline = queuePair.maxInline();
    }

    @Override
    public byte[] address() {
        Ece ece = queuePair.ece().orElse(NO_ECE);
        byte[] own = queuePair.localAddress().toBytes();
        return ByteBuffer.allocate(ECE_BYTES + own.length)
                .putInt(ece.vendorId())
                .putInt(ece.options())
                .put(own)
                .array();
    }

    @Override
    public void connect(byte[] peer) {
        QpAddress address = QpAddress.fromBytes(Arrays.copyOfRange(peer, ECE_BYTES, peer.length));
        ByteBuffer fields = ByteBuffer.wrap(peer);
        Ece ece = new Ece(fields.getInt(), fields.getInt());
        if (ece.vendorId() != 0 && queuePair.ece().isPresent()) {
            queuePair.acceptEce(ece);
        }
        queuePair.connect(address);
    }

    private MemoryRegion regionOf(Memory memory) {
        MemoryRegion region = ((VerbsMemory) memory).regions.get(nic);
        if (region == null) {
            throw new IllegalStateException("The NIC has been reset or removed.");
        }
        return region;
    }

    @Override
    public void receive(Memory any) {
        try {
            requireRoom(queuePair.receive(id, regionOf(any), 0, 0));
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    @Override
    public void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        try {
            requireRoom(queuePair.write(id, regionOf(local), offset, length, remote, remoteOffset, SendFlags.SIGNALED));
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    @Override
    public void notifyPeer(
            Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, int immediate) {
        try {
            SendFlags flags = length <= maxInline ? INLINE : SendFlags.SIGNALED;
            // After a write without bytes, Soft-RoCE refuses to repeat a read whose answer was lost.
            requireRoom(
                    length == 0
                            ? queuePair.sendWithImmediate(id, regionOf(local), offset, 0, immediate, flags)
                            : queuePair.writeWithImmediate(
                                    id, regionOf(local), offset, length, remote, remoteOffset, immediate, flags));
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    @Override
    public void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        try {
            requireRoom(queuePair.read(id, regionOf(local), offset, length, remote, remoteOffset, SendFlags.SIGNALED));
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    @Override
    public Window bind(Memory local, long offset, long length, Access[] access) {
        try {
            MemoryWindow window = nic.takeWindow();
            windows.add(window);
            requireRoom(queuePair.bind(id, window, regionOf(local), offset, length, SendFlags.SIGNALED, access));
            return new Bound(window, window.remoteView());
        } catch (RuntimeException failure) {
            fail(failure);
            return new Bound(null, new RemoteRegion(0, length, 0));
        }
    }

    @Override
    public void invalidate(Window window) {
        try {
            requireRoom(queuePair.invalidate(id, Objects.requireNonNull(((Bound) window).window), SendFlags.SIGNALED));
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    @Override
    public void recycle(Window window) {
        MemoryWindow unbound = Objects.requireNonNull(((Bound) window).window);
        windows.remove(unbound);
        nic.giveBack(unbound);
    }

    private static void requireRoom(boolean posted) {
        if (!posted) {
            throw new IllegalStateException("The device's queue filled before the depth that it granted.");
        }
    }

    void fail(Throwable failure) {
        broken = true;
        Thread.startVirtualThread(() -> listener.onFailed(String.valueOf(failure.getMessage()), false));
    }

    /** Hands the completion at the cursor to the listener. */
    void handle(Completions done) {
        if (broken) {
            return;
        }
        try {
            done.requireSuccess();
        } catch (FailedCompletionException failure) {
            broken = true;
            // A flush only shows that the queue pair has failed. The device's event may say why.
            VerbsException cause = failure.status() == CompletionStatus.FLUSHED
                    ? queuePair.failure().orElse(failure)
                    : failure;
            listener.onFailed(
                    String.valueOf(cause.getMessage()), failure.status() == CompletionStatus.REMOTE_ACCESS_ERROR);
            return;
        }
        if (!done.isReceive()) {
            listener.onCompleted();
        } else if (done.hasImmediate()) {
            listener.onNotified(done.immediate());
        } else {
            listener.onFailed("The peer sent a message that the protocol does not have.", false);
        }
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            // Stopping comes first, or the peer would take a closed window for a denied request.
            queuePair.moveToError();
        } catch (VerbsException | IllegalStateException deviceGone) {
            // It has stopped with its device.
        }
        try {
            windows.forEach(MemoryWindow::close);
            queuePair.close();
        } catch (VerbsException refused) {
            // A stopped queue pair touches no memory, so its endpoint can end. Closing the device tries again.
        }
        nic.setSlot(id, null);
    }
}
