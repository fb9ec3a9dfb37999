package io.verbs4j.check.monitor;

import io.verbs4j.QpAddress;
import io.verbs4j.check.peers.Peer;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.DocumentChannel;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.net.Rendezvous;
import io.verbs4j.tools.net.Token;
import io.verbs4j.tools.support.MayBeAbsent;
import io.verbs4j.tools.support.ToolException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a monitor tells a peer that connects to it over TCP.
 *
 * @param process a random number by which a monitor recognises itself in the list of peers
 * @param machine the host's product name, or an empty text
 */
record Announcement(String host, long process, String machine, List<Entry> ports) {
    /** The client's first message and the server's answer. The number is the protocol's version. */
    static final String GREETING = "monitor 1";

    /** One port, with its queue pair unless it could not be made. */
    record Entry(PortInfo port, @MayBeAbsent @Nullable Target target) {}

    /**
     * Where probes go.
     *
     * @param cookie a random number that changes whenever the queue pair is made anew
     * @param address a {@link QpAddress} in hexadecimal
     */
    record Target(long cookie, String address) {
        static Target of(long cookie, QpAddress address) {
            return new Target(cookie, HexFormat.of().formatHex(address.toBytes()));
        }

        QpAddress queuePair() {
            try {
                return QpAddress.fromBytes(HexFormat.of().parseHex(address));
            } catch (IllegalArgumentException malformed) {
                throw PeerException.garbled();
            }
        }
    }

    /** No connection to a peer came about. */
    static final class UnreachableException extends ToolException {
        private static final long serialVersionUID = 1;

        /** Whether not even the peer's kernel answered. */
        final boolean isSilent;

        UnreachableException(String message, ToolException cause) {
            super(message, cause);
            isSilent = !(cause.getCause() instanceof ConnectException);
        }
    }

    /** Asks a peer for its announcement. The patience is how long to keep trying to connect. */
    static Announcement fetch(Peer peer, @Nullable Token token, Duration patience) {
        try (ControlChannel channel = dial(peer, patience)) {
            Version.requireVerbs4j(channel, "monitor", token);
            channel.sendStrings(List.of(GREETING));
            List<String> answer = channel.receiveStrings(Rendezvous.GREETING_TIMEOUT);
            if (!answer.equals(List.of(GREETING))) {
                throw new PeerException(
                        answer.getFirst().equals(Token.REFUSED)
                                ? "It refused us: " + answer.getLast()
                                : "It is not running 'verbs4j monitor'. Check -p.");
            }
            Announcement theirs = new DocumentChannel(channel).receive(Announcement.class, Rendezvous.GREETING_TIMEOUT);
            if (!Inventory.arePossible(theirs.infos())) {
                throw PeerException.garbled();
            }
            return theirs;
        } catch (PeerException failure) {
            // The channel's own message has advice for the ib_* tools.
            throw failure.peerIsGone()
                    ? new PeerException(
                            "It took the connection, but did not answer. Check that it runs 'verbs4j monitor', and is not frozen.")
                    : failure;
        }
    }

    private static ControlChannel dial(Peer peer, Duration patience) {
        try {
            return Rendezvous.dial(peer.host(), peer.port(), patience, Rendezvous.GREETING_TIMEOUT);
        } catch (ToolException unreachable) {
            throw new UnreachableException(
                    "Its TCP port " + peer.port() + " cannot be reached ("
                            + Rendezvous.causeOf(unreachable)
                            + "). Check that it runs 'verbs4j monitor' with peers, and any firewall or network policy.",
                    unreachable);
        }
    }

    List<PortInfo> infos() {
        return ports.stream().map(Entry::port).toList();
    }

    List<Target> targets() {
        return ports.stream().flatMap(entry -> Stream.ofNullable(entry.target)).toList();
    }
}
