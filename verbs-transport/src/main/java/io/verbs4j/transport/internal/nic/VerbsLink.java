package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.CompletionStatus;
import io.verbs4j.Completions;
import io.verbs4j.Ece;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.MemoryRegion;
import io.verbs4j.QpAddress;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendFlags;
import io.verbs4j.VerbsException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;

/** An RC queue pair. */
sealed class VerbsLink implements Link permits VerbsDoor {
    private static final SendFlags FENCED = SendFlags.SIGNALED.and(SendFlags.FENCED);
    private static final RemoteRegion NOWHERE = new RemoteRegion(0, 0, 0);
    private static final Ece NO_ECE = new Ece(0, 0);
    private static final int ECE_BYTES = 8;

    private enum Verb {
        RECEIVE,
        SEND,
        SEND_WITH_IMMEDIATE,
        WRITE,
        READ
    }

    final long id;
    final Listener listener;

    private final VerbsQueue queue;
    private final RcQueuePair queuePair;
    private final int maxInline;

    /** After a post that threw, a later one must not be carried out or complete in its place. */
    private boolean broken;

    VerbsLink(VerbsQueue queue, RcQueuePair queuePair, long id, Listener listener) {
        this.queue = queue;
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
        try {
            if (ece.vendorId() != 0 && queuePair.ece().isPresent()) {
                queuePair.acceptEce(ece);
            }
            queuePair.connect(address);
        } catch (RuntimeException refusal) {
            throw queue.context.explain(refusal);
        }
    }

    @Override
    public void receive(Memory local, long offset, int length) {
        post(Verb.RECEIVE, local, offset, length, NOWHERE, 0, SendFlags.NONE);
    }

    @Override
    public void send(Memory local, long offset, int length) {
        post(Verb.SEND, local, offset, length, NOWHERE, 0, sendFlags(length, true));
    }

    @Override
    public void sendWithImmediate(Memory local, long offset, int length, int immediate, boolean signaled) {
        post(Verb.SEND_WITH_IMMEDIATE, local, offset, length, NOWHERE, immediate, sendFlags(length, signaled));
    }

    private SendFlags sendFlags(int length, boolean signaled) {
        return (signaled ? SendFlags.SIGNALED : SendFlags.NONE)
                .and(length <= maxInline ? SendFlags.INLINE : SendFlags.NONE);
    }

    @Override
    public void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        post(Verb.WRITE, local, offset, length, remote, remoteOffset, SendFlags.NONE);
    }

    @Override
    public void writeAfterReads(Memory local, int length, RemoteRegion remote) {
        post(Verb.WRITE, local, 0, length, remote, 0, FENCED);
    }

    @Override
    public void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, boolean signaled) {
        post(Verb.READ, local, offset, length, remote, remoteOffset, signaled ? SendFlags.SIGNALED : SendFlags.NONE);
    }

    /** The operand is the immediate, or the offset in the remote region. */
    private void post(
            Verb verb, Memory local, long at, int length, RemoteRegion remote, long operand, SendFlags flags) {
        if (broken) {
            return;
        }
        try {
            Regions regions = ((VerbsMemory) local).regionsOn(queue.nic);
            MemoryRegion region = regions.at(at);
            long offset = regions.within(at);
            requireRoom(
                    switch (verb) {
                        case RECEIVE -> queuePair.receive(id, region, offset, length);
                        case SEND -> queuePair.send(id, region, offset, length, flags);
                        case SEND_WITH_IMMEDIATE ->
                            queuePair.sendWithImmediate(id, region, offset, length, (int) operand, flags);
                        case WRITE -> queuePair.write(id, region, offset, length, remote, operand, flags);
                        case READ -> queuePair.read(id, region, offset, length, remote, operand, flags);
                    });
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    @Override
    public RemoteRegion bind(Nic.Window window, Memory local, long offset, long length, Access[] access) {
        PortContext.Window own = (PortContext.Window) window;
        try {
            if (!broken) {
                Regions regions = ((VerbsMemory) local).regionsOn(queue.nic);
                requireRoom(queuePair.bind(
                        id,
                        own.window(),
                        regions.at(offset),
                        regions.within(offset),
                        length,
                        SendFlags.SIGNALED,
                        access));
                return own.window().remoteView();
            }
        } catch (RuntimeException failure) {
            fail(failure);
        }
        return NOWHERE;
    }

    @Override
    public void invalidate(Nic.Window window) {
        try {
            requireRoom(broken || queuePair.invalidate(id, ((PortContext.Window) window).window(), SendFlags.SIGNALED));
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    private static void requireRoom(boolean posted) {
        if (!posted) {
            throw new IllegalStateException("The device's queue filled before the depth that it granted.");
        }
    }

    void fail(Throwable failure) {
        if (!broken) {
            broken = true;
            queue.reportLater(() -> listener.onFailed(describe(failure), false));
        }
    }

    private String describe(Throwable failure) {
        return String.valueOf(
                (failure instanceof RuntimeException refusal ? queue.context.explain(refusal) : failure).getMessage());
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
            listener.onFailed(describe(cause), failure.status() == CompletionStatus.REMOTE_ACCESS_ERROR);
            return;
        }
        if (done.isReceive()) {
            listener.onReceived(done.length(), done.hasImmediate(), done.hasImmediate() ? done.immediate() : 0);
        } else {
            listener.onCompleted();
        }
    }

    @Override
    public void close(Collection<Nic.Key> keys) {
        try {
            // Stopping comes first, or the peer would take a closed window for a denied request.
            queuePair.moveToError();
        } catch (VerbsException | IllegalStateException deviceGone) {
            // It has stopped with its device.
        }
        try {
            // A window that outlived the queue pair would serve the next one that gets its number.
            keys.forEach(Nic.Key::close);
            queuePair.close();
        } catch (VerbsException refused) {
            // A stopped queue pair touches no memory, so its endpoint can end. Closing the device tries again.
        }
        queue.setSlot(id, null);
    }
}
