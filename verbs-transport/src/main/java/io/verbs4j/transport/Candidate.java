package io.verbs4j.transport;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.ControlSocket;
import io.verbs4j.transport.internal.wire.FlowControl;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A link that may become a rail, during the handshake. Any step may find that it cannot, which is no failure of the others. */
final class Candidate {
    private static final byte[] NONE = {};
    private static final Access[] RING_ACCESS = {Access.REMOTE_WRITE};

    /** A write of no bytes is checked against no key. */
    private static final RemoteRegion NOWHERE = new RemoteRegion(0, 0, 0);

    private final Connection connection;
    private final String name;
    private final CompletableFuture<Void> tested = new CompletableFuture<>();
    private @Nullable Rail rail;
    private @Nullable RemoteRegion ownRing;
    private String failure = "";

    Candidate(Connection connection, Nic nic) {
        this.connection = connection;
        name = nic.name();
        try {
            rail = connection.newCandidate(nic);
        } catch (VerbsException | IllegalStateException refused) {
            drop(String.valueOf(refused.getMessage()));
        }
    }

    /** Returns the link's address, or nothing if it has been dropped. */
    byte[] address() {
        return attempt(link -> link.link.address());
    }

    void connect(byte[] peerAddress) {
        if (peerAddress.length == 0) {
            drop("The peer could not use its port.");
        }
        attempt(link -> {
            // On RoCE the kernel may wait a second for the peer's MAC address.
            CompletableFuture.runAsync(() -> link.link.connect(peerAddress), connection.transport.workers)
                    .join();
            return NONE;
        });
    }

    private byte[] attempt(Function<Rail, byte[]> step) {
        try {
            return rail == null ? NONE : step.apply(rail);
        } catch (RuntimeException noPathOrMalformed) {
            drop(String.valueOf(Objects.requireNonNullElse(noPathOrMalformed.getCause(), noPathOrMalformed)
                    .getMessage()));
            return NONE;
        }
    }

    /** Posts the receives, the binding of our ring, and a write that shows whether packets get through. */
    void startTest() {
        SlotCache.Slot ring = connection.receiver().ring.slot;
        synchronized (connection) {
            if (rail == null || !rail.works()) {
                tested.complete(null);
                return;
            }
            for (int posted = 0; posted < FlowControl.RECEIVES; posted++) {
                rail.link.receive(ring.memory());
            }
            rail.add((_, _, _, _, _) -> {}, 0, 0, 0);
            ownRing = rail.link
                    .bind(ring.memory(), ring.offset(), FlowControl.RING_BYTES, RING_ACCESS)
                    .remoteView();
            rail.add((_, _, _, _, _) -> tested.complete(null), 0, 0, 0);
            rail.link.write(ring.memory(), ring.offset(), 0, NOWHERE, 0);
        }
    }

    /** Waits for the test, which ends with the connection at the latest. Returns our ring's window, or nothing if it failed. */
    byte[] awaitRing() {
        tested.join();
        synchronized (connection) {
            if (rail != null && rail.failure != null) {
                drop(rail.failure);
            }
        }
        return rail == null || ownRing == null ? NONE : ownRing.toBytes();
    }

    /** Makes it a rail, if both sides have a window. Returns whether it is one. */
    boolean confirm(byte[] peerRing) throws ProtocolException {
        if (rail == null || peerRing.length == 0) {
            drop("The peer's packets did not get through.");
            return false;
        }
        try {
            RemoteRegion ring = RemoteRegion.fromBytes(peerRing);
            ControlSocket.require(ring.length() == FlowControl.RING_BYTES);
            connection.confirm(rail, ring);
        } catch (IllegalArgumentException malformed) {
            ControlSocket.require(false);
        }
        return true;
    }

    void drop(String why) {
        if (failure.isEmpty()) {
            failure = "On " + name + ": " + why;
        }
        synchronized (connection) {
            if (rail != null) {
                connection.lose(rail, why);
            }
        }
        rail = null;
    }

    /** Returns a sentence that says why it was dropped. */
    String failure() {
        return failure;
    }
}
