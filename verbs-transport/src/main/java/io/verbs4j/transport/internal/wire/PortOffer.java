package io.verbs4j.transport.internal.wire;

import static io.verbs4j.transport.internal.wire.Frames.bytesOf;
import static io.verbs4j.transport.internal.wire.Frames.numberOf;
import static io.verbs4j.transport.internal.wire.Frames.require;
import static io.verbs4j.transport.internal.wire.Frames.textOf;

import io.verbs4j.internal.ports.PortAddress;
import io.verbs4j.internal.ports.PortTraits;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A port as its host describes it to a peer.
 *
 * @param lanes how many links it takes to fill it, which for a bond is more than one
 */
public record PortOffer(PortTraits traits, int lanes) {
    /** The most lanes that a port asks for. */
    public static final int MAX_LANES = 8;

    /** The most addresses that a port offers. */
    public static final int MAX_ADDRESSES = 4;

    /** The most partition keys that a port offers. */
    public static final int MAX_PARTITIONS = 32;

    /** How many items of a frame it takes. */
    static final int ITEMS = 3;

    private static final int MEGABITS_PER_GIGABIT = 1000;

    List<byte[]> toItems() {
        ByteBuffer keys = ByteBuffer.allocate(Short.BYTES * traits.partitions().size());
        traits.partitions().forEach(key -> keys.putShort(key.shortValue()));
        List<byte[]> details = new ArrayList<>(List.of(
                bytesOf(traits.port()),
                bytesOf(traits.usable() ? lanes : 0),
                bytesOf(Math.round(traits.gbps() * MEGABITS_PER_GIGABIT)),
                bytesOf(traits.model()),
                bytesOf(traits.pciAddress()),
                keys.array()));
        for (PortAddress address : traits.addresses()) {
            details.add(
                    new byte[] {(byte) address.index(), (byte) ((address.roceV2() ? 1 : 0) | (address.ipv4() ? 2 : 0))
                    });
            details.add(bytesOf(address.subnet()));
        }
        return List.of(
                bytesOf(traits.device()),
                bytesOf(traits.linkLayer()),
                Frames.encode(details).array());
    }

    static PortOffer of(List<byte[]> items) throws ProtocolException {
        List<byte[]> details = Objects.requireNonNullElse(Frames.decode(ByteBuffer.wrap(items.get(2))), List.of());
        require(details.size() >= 6 && details.size() % 2 == 0 && details.size() <= 6 + 2 * MAX_ADDRESSES);
        require(details.get(5).length <= Short.BYTES * MAX_PARTITIONS);
        List<PortAddress> addresses = new ArrayList<>();
        for (int at = 6; at < details.size(); at += 2) {
            byte[] slot = details.get(at);
            require(slot.length == 2);
            addresses.add(new PortAddress(
                    Byte.toUnsignedInt(slot[0]), (slot[1] & 1) != 0, (slot[1] & 2) != 0, textOf(details.get(at + 1))));
        }
        int lanes = (int) numberOf(details.get(1), 0, MAX_LANES);
        return new PortOffer(
                new PortTraits(
                        textOf(items.get(0)),
                        (int) numberOf(details.get(0), 0, Integer.MAX_VALUE),
                        textOf(items.get(1)),
                        lanes > 0,
                        (double) numberOf(details.get(2), 0, Integer.MAX_VALUE) / MEGABITS_PER_GIGABIT,
                        textOf(details.get(3)),
                        textOf(details.get(4)),
                        List.copyOf(addresses),
                        ByteBuffer.wrap(details.get(5))
                                .asCharBuffer()
                                .chars()
                                .boxed()
                                .toList()),
                Math.max(1, lanes));
    }
}
