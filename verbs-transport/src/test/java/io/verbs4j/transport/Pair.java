package io.verbs4j.transport;

import io.verbs4j.Access;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A client and a server on two transports, connected over loopback. */
final class Pair implements AutoCloseable {
    final Transport clientSide;
    final Transport serverSide;
    final Peer atClient = new Peer();
    final Peer atServer = new Peer();
    final Listener listener;
    final Endpoint client;
    final Endpoint server;

    Pair(Transport clientSide, Transport serverSide) throws IOException, InterruptedException {
        this.clientSide = clientSide;
        this.serverSide = serverSide;
        listener = serverSide.listen(Peer.ANY_PORT, atServer);
        client = connect(atClient);
        server = Peer.next(atServer.connected);
    }

    Endpoint connect(Handler handler) {
        return clientSide.connect(listener.address(), handler, Peer.WAIT).join();
    }

    /** Waits until both sides have so many rails, and forgets what the handlers have heard of them. */
    Pair awaitRails(int count) throws InterruptedException {
        Peer.await(() -> client.rails().size() == count && server.rails().size() == count);
        // News passes messages, so the handlers have had all of it after these.
        client.send(new byte[0]).join();
        server.send(new byte[0]).join();
        for (Peer side : List.of(atClient, atServer)) {
            Peer.next(side.messages);
            side.railNews.clear();
        }
        return this;
    }

    /** Grants all of one of the server's buffers to the client. */
    Grant grant(Buffer buffer, Access... access) {
        return server.grant(buffer, 0, buffer.length(), access).join();
    }

    @Override
    public void close() {
        for (Transport side : List.of(clientSide, serverSide)) {
            try {
                side.shutdown(Duration.ofSeconds(1));
            } catch (TransportException lostMessages) {
                // Many tests end in the middle of their traffic.
            }
        }
    }
}
