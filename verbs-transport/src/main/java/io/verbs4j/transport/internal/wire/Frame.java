package io.verbs4j.transport.internal.wire;

import static io.verbs4j.transport.internal.wire.Frames.bytesOf;
import static io.verbs4j.transport.internal.wire.Frames.numberOf;
import static io.verbs4j.transport.internal.wire.Frames.require;
import static io.verbs4j.transport.internal.wire.Frames.textOf;

import io.verbs4j.RemoteRegion;
import io.verbs4j.internal.ports.GidOrder;
import java.net.ProtocolException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** What the two sides say over TCP after their {@link Hello}s. The client numbers the rails, and never uses a number twice. */
public sealed interface Frame {
    /**
     * One end of a link.
     *
     * @param link what the other end connects to, in hexadecimal
     * @param scratch a few bytes that the other end may read and write, to test the link and to flush it
     */
    record LinkEnd(String link, RemoteRegion scratch) {}

    /**
     * The client wants to try a link.
     *
     * @param clientPort the index of the client's port
     * @param port the index of the server's port
     * @param route that of the server's end
     * @param gbps the rate of the slower of the two ports
     */
    record RailOffer(int rail, int clientPort, int port, Route route, int gbps, LinkEnd end) implements Frame {}

    /** The server's end is connected. */
    record RailAnswer(int rail, LinkEnd end) implements Frame {}

    /** The client has read the server's scratch bytes, so the link is the next rail in the order. The server repeats the frame. */
    record RailUp(int rail) implements Frame {}

    /** The sender's end of the link has stopped, or could not be created. */
    record RailDown(int rail, String why) implements Frame {}

    /** The client has opened the connection. */
    record Open() implements Frame {}

    /** The server's port with this index has gone down, has come up, or has other addresses. */
    record PortChanged(int port, PortOffer offer) implements Frame {}

    /** The server's transfers want a rail between any two ports of these sets, which are as {@link PortSets} has them. */
    record RailWanted(int clientPorts, int serverPorts) implements Frame {}

    /** One of the server's transfers waits for a rail. It is repeated each second. */
    record Waiting() implements Frame {}

    /** It only keeps firewalls and proxies from dropping an idle connection. */
    record Ping() implements Frame {}

    /** The writer of a stream is exiting. It asks the reader's transport to take its bytes, and writes no more until the answer. */
    record Leaving() implements Frame {}

    /** It answers {@link Leaving}, once the reader's program has few bytes left to read. */
    record CaughtUp() implements Frame {}

    /**
     * The last frame of a side.
     *
     * @param orderly whether it has shut down, with all its messages received
     * @param received how many bytes of the other side's stream it has taken
     * @param pulled how many of the other side's messages it has read
     * @param dropped whether it has taken messages that its handler will never get
     */
    record Goodbye(boolean orderly, long received, long pulled, boolean dropped, String cause) implements Frame {}

    default List<byte[]> toItems() {
        HexFormat hex = HexFormat.of();
        return switch (this) {
            case RailOffer offer ->
                List.of(
                        bytesOf(1),
                        bytesOf(offer.rail),
                        bytesOf(offer.port),
                        bytesOf(offer.route.partition()),
                        bytesOf(offer.route.gidIndex()),
                        bytesOf(offer.gbps),
                        hex.parseHex(offer.end.link),
                        offer.end.scratch.toBytes(),
                        bytesOf(offer.clientPort));
            case RailAnswer(int rail, LinkEnd(String link, RemoteRegion scratch)) ->
                List.of(bytesOf(2), bytesOf(rail), hex.parseHex(link), scratch.toBytes());
            case RailUp(int rail) -> List.of(bytesOf(3), bytesOf(rail));
            case RailDown(int rail, String why) -> List.of(bytesOf(4), bytesOf(rail), bytesOf(why));
            case Open _ -> List.of(bytesOf(5));
            case Ping _ -> List.of(bytesOf(6));
            case PortChanged(int port, PortOffer offer) ->
                Stream.concat(Stream.of(bytesOf(8), bytesOf(port)), offer.toItems().stream())
                        .toList();
            case RailWanted(int clientPorts, int serverPorts) ->
                List.of(bytesOf(9), bytesOf(clientPorts), bytesOf(serverPorts));
            case Waiting _ -> List.of(bytesOf(10));
            case Leaving _ -> List.of(bytesOf(11));
            case CaughtUp _ -> List.of(bytesOf(12));
            case Goodbye last ->
                List.of(
                        bytesOf(7),
                        bytesOf(last.orderly ? 1 : 0),
                        bytesOf(last.received),
                        bytesOf(last.pulled),
                        bytesOf(last.dropped ? 1 : 0),
                        bytesOf(last.cause));
        };
    }

    static Frame of(List<byte[]> items) throws ProtocolException {
        try {
            return switch ((int) numberOf(items.get(0), 1, 12)) {
                case 1 ->
                    new RailOffer(
                            index(items.get(1)),
                            index(items.get(8)),
                            index(items.get(2)),
                            new Route((int) numberOf(items.get(3), 1, 0xffff), (int)
                                    numberOf(items.get(4), Route.BY_LID, GidOrder.MAX_INDEX)),
                            index(items.get(5)),
                            end(items.get(6), items.get(7)));
                case 2 -> new RailAnswer(index(items.get(1)), end(items.get(2), items.get(3)));
                case 3 -> new RailUp(index(items.get(1)));
                case 4 -> new RailDown(index(items.get(1)), textOf(items.get(2)));
                case 5 -> new Open();
                case 6 -> new Ping();
                case 8 -> new PortChanged(index(items.get(1)), PortOffer.of(items.subList(2, items.size())));
                case 9 -> new RailWanted(ports(items.get(1)), ports(items.get(2)));
                case 10 -> new Waiting();
                case 11 -> new Leaving();
                case 12 -> new CaughtUp();
                default ->
                    new Goodbye(
                            numberOf(items.get(1), 0, 1) == 1,
                            numberOf(items.get(2), 0, Long.MAX_VALUE),
                            numberOf(items.get(3), 0, Long.MAX_VALUE),
                            numberOf(items.get(4), 0, 1) == 1,
                            textOf(items.get(5)));
            };
        } catch (IndexOutOfBoundsException | IllegalArgumentException malformed) {
            throw (ProtocolException) new ProtocolException("it sent a malformed frame").initCause(malformed);
        }
    }

    private static int index(byte[] item) throws ProtocolException {
        return (int) numberOf(item, 0, Integer.MAX_VALUE);
    }

    private static int ports(byte[] item) throws ProtocolException {
        return (int) numberOf(item, Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    private static LinkEnd end(byte[] link, byte[] scratch) throws ProtocolException {
        RemoteRegion region = RemoteRegion.fromBytes(scratch);
        require(region.length() >= GrantKeys.FLUSH_BYTES);
        return new LinkEnd(HexFormat.of().formatHex(link), region);
    }
}
