package io.verbs4j.internal.ports;

import java.util.List;

/**
 * What decides which port of another host a port belongs with. A text that is unknown is empty.
 *
 * @param linkLayer only ports with the same can reach each other
 * @param usable whether it is active, and has an address that a peer could reach
 * @param gbps its rate, which for a bond is the sum of its working members'
 * @param pciAddress that of its card, also if it is a virtual function
 * @param addresses the GIDs that it may use; none if it is addressed by its LID
 * @param partitions its partition keys, in the order of its table
 */
public record PortTraits(
        String device,
        int port,
        String linkLayer,
        boolean usable,
        double gbps,
        String model,
        String pciAddress,
        List<PortAddress> addresses,
        List<Integer> partitions) {
    public String name() {
        return device + " port " + port;
    }

    /** Returns a text that two ports of one host have in common if they share a cable, as a card and its virtual functions do. */
    public String cable() {
        return (pciAddress.isEmpty() ? device : pciAddress) + " port " + port;
    }

    /** Returns whether two ports have the same kind of chip. If one of them does not say, any will do. */
    public static boolean isSameModel(String model, String other) {
        return model.equals(other) || model.isEmpty() || other.isEmpty();
    }

    /** Returns the same port while it carries nothing. */
    public PortTraits asUnusable() {
        return new PortTraits(device, port, linkLayer, false, gbps, model, pciAddress, addresses, partitions);
    }
}
