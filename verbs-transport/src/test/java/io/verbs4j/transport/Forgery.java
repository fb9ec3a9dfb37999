package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.assertSame;
import static io.verbs4j.transport.Peer.contents;
import static io.verbs4j.transport.Peer.filled;
import static io.verbs4j.transport.Peer.next;
import static io.verbs4j.transport.Peer.reasonOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Access;
import java.nio.ByteBuffer;

/** A second client that has got hold of the first one's keys. */
final class Forgery {
    private Forgery() {}

    /** It closes the server's buffer. */
    static void assertThatAnotherPeerIsRefused(Pair pair, Buffer ofServer) throws InterruptedException {
        pair.atServer.connected.clear();
        Endpoint other = pair.connect(new Peer());
        Endpoint otherAtServer = next(pair.atServer.connected);
        try (Buffer secret = ofServer;
                Buffer local = filled(pair.clientSide, new byte[(int) secret.length()]);
                Grant grant = pair.grant(secret, Access.REMOTE_READ);
                Grant othersGrant =
                        otherAtServer.grant(secret, 0, 1, Access.REMOTE_READ).join()) {
            assertThatThrownBy(() -> other.read(local, grant.remote())).hasMessageContaining("another endpoint");

            // The forgery has the other connection's number, and the first one's keys.
            ByteBuffer forged = ByteBuffer.wrap(grant.remote().toBytes())
                    .put(0, othersGrant.remote().toBytes(), 0, 10);
            assertThat(reasonOf(other.read(local, RemoteBuffer.fromBytes(forged))))
                    .isEqualTo(TransportException.Reason.ACCESS_DENIED);
            assertThat(contents(local)).containsOnly(0);

            pair.client.read(local, grant.remote()).join();
            assertSame(contents(local), contents(secret));
        }
    }
}
