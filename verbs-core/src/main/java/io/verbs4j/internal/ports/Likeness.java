package io.verbs4j.internal.ports;

import java.util.List;

/** Scores how likely two ports of different hosts are to have the same job. */
public final class Likeness {
    /** A score from this up means the same rate, the same name or the same place on the PCI bus. */
    public static final int ALIKE = 10;

    private static final int SAME_RATE = 100;
    private static final int SURER_IDENTITY = 30;
    private static final int SAME_MODEL = 5;

    private final boolean namesAreSurer;

    /**
     * When a card drops off the bus, the kernel renames those after it, so PCI addresses usually say more than names. But
     * if one list of names is the other with a gap in it, the names are fixed, and it may be the addresses that moved.
     */
    public Likeness(List<PortTraits> some, List<PortTraits> others) {
        List<String> fewer = names(some.size() < others.size() ? some : others);
        List<String> more = names(some.size() < others.size() ? others : some);
        namesAreSurer =
                more.containsAll(fewer) && !more.subList(0, fewer.size()).equals(fewer);
    }

    private static List<String> names(List<PortTraits> ports) {
        return ports.stream().map(PortTraits::name).toList();
    }

    /** Returns 0 if the two have nothing in common, and never more than 200. */
    public int score(PortTraits one, PortTraits other) {
        int identity = (one.device().equals(other.device()) ? (namesAreSurer ? SURER_IDENTITY : ALIKE) : 0)
                + (samePlace(one, other) ? (namesAreSurer ? ALIKE : SURER_IDENTITY) : 0);
        identity = one.port() == other.port() ? identity : 0;
        if (!one.linkLayer().equals(other.linkLayer())) {
            return 0;
        }
        if (!one.usable() || !other.usable()) {
            return identity;
        }
        return identity
                + (one.gbps() == other.gbps() ? SAME_RATE : 0)
                + (PortTraits.isSameModel(one.model(), other.model()) ? SAME_MODEL : 0);
    }

    private static boolean samePlace(PortTraits one, PortTraits other) {
        return !one.pciAddress().isEmpty() && one.pciAddress().equals(other.pciAddress());
    }
}
