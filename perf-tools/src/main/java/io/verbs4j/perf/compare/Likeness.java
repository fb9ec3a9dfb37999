package io.verbs4j.perf.compare;

import io.verbs4j.perf.host.PortInfo;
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
    public Likeness(List<PortInfo> some, List<PortInfo> others) {
        List<String> fewer = names(some.size() < others.size() ? some : others);
        List<String> more = names(some.size() < others.size() ? others : some);
        namesAreSurer =
                more.containsAll(fewer) && !more.subList(0, fewer.size()).equals(fewer);
    }

    private static List<String> names(List<PortInfo> ports) {
        return ports.stream().map(PortInfo::name).toList();
    }

    /** Returns 0 if the two have nothing in common, and never more than 200. */
    public int score(PortInfo one, PortInfo other) {
        int identity = (one.device().equals(other.device()) ? (namesAreSurer ? SURER_IDENTITY : ALIKE) : 0)
                + (samePlace(one, other) ? (namesAreSurer ? ALIKE : SURER_IDENTITY) : 0);
        identity = one.port() == other.port() ? identity : 0;
        if (!one.linkLayer().equals(other.linkLayer())) {
            return 0;
        }
        if (!one.isUsable() || !other.isUsable()) {
            return identity;
        }
        return identity + (one.rate() == other.rate() ? SAME_RATE : 0) + (sameModel(one, other) ? SAME_MODEL : 0);
    }

    private static boolean samePlace(PortInfo one, PortInfo other) {
        return one.pcie() != null
                && other.pcie() != null
                && one.pcie().address().equals(other.pcie().address());
    }

    /** A file of the first release names no model, and then any will do. */
    static boolean sameModel(PortInfo one, PortInfo other) {
        return one.model().equals(other.model())
                || one.model().isEmpty()
                || other.model().isEmpty();
    }
}
