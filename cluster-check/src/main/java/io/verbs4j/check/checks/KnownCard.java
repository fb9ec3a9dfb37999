package io.verbs4j.check.checks;

import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PcieLink;
import io.verbs4j.tools.host.Selection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * An RDMA device that the monitor has seen. Its name alone does not tell which it is: when a card is lost, the next boot gives its name to the
 * following one. The components are keys of the {@link MonitorState}.
 *
 * @param guid the node GUID, or an empty text if it has none
 * @param pci the address of its PCI function, or an empty text
 * @param rail whether jobs need it, which they do not if it is a front-end port or a virtual function
 * @param goneSince when it was first found missing, in seconds since 1970, or 0 if it is there
 * @param vanished whether it went missing while the host was running, so that nobody can have taken it out
 */
public record KnownCard(String device, String guid, String pci, boolean rail, long goneSince, boolean vanished) {
    /** It stands between the name that a missing card had and its address, once another card has that name. */
    private static final String AT = "@";

    /** A card keeps its GUID in another slot, and its replacement has its address. */
    private static final List<Function<KnownCard, String>> IDENTITIES =
            List.of(card -> card.guid.isEmpty() ? "" : card.guid + card.pci, KnownCard::guid, KnownCard::pci);

    /** These drivers hold a card for a virtual machine, or for a program that drives it alone. */
    private static final Pattern LENT = Pattern.compile("(?m)^DRIVER=.*(vfio|stub|uio|pciback)");

    static KnownCard named(String device) {
        return new KnownCard(device, "", "", false, 0, false);
    }

    /** Returns the devices that sysfs shows, whether or not they can be opened. It calls no driver. */
    public static List<KnownCard> presentIn(Path sys) {
        Path devices = Linux.rdmaDevices(sys);
        return Linux.list(devices).stream()
                .map(name -> new KnownCard(
                        name,
                        Linux.read(devices.resolve(name + "/node_guid")).replaceFirst("^[0:]+$", ""),
                        PcieLink.addressOf(devices.resolve(name + "/device")),
                        false,
                        0,
                        false))
                .toList();
    }

    /** Returns the present card that each known one is, if it is there. */
    static Map<KnownCard, KnownCard> match(List<KnownCard> known, List<KnownCard> present) {
        Map<KnownCard, KnownCard> matches = new HashMap<>();
        List<KnownCard> left = new ArrayList<>(present);
        IDENTITIES.forEach(identity -> match(known, left, identity, matches));
        match(known.stream().filter(card -> card.pci.isEmpty()).toList(), left, KnownCard::device, matches);
        return matches;
    }

    private static void match(
            List<KnownCard> known,
            List<KnownCard> left,
            Function<KnownCard, String> identity,
            Map<KnownCard, KnownCard> matches) {
        Map<String, KnownCard> byIdentity = new HashMap<>();
        left.forEach(card -> byIdentity.putIfAbsent(identity.apply(card), card));
        byIdentity.remove("");
        for (KnownCard card : known) {
            KnownCard found = matches.containsKey(card) ? null : byIdentity.remove(identity.apply(card));
            if (found != null) {
                matches.put(card, found);
                left.remove(found);
            }
        }
    }

    public KnownCard asRail(boolean isRail) {
        return new KnownCard(device, guid, pci, isRail, goneSince, vanished);
    }

    KnownCard missing(long now, boolean inTheSameBoot, boolean nameIsTaken) {
        return new KnownCard(
                nameIsTaken ? lastName() + AT + pci : device,
                guid,
                pci,
                rail,
                isGone() ? goneSince : now,
                isGone() ? vanished : inTheSameBoot);
    }

    /** Returns its directory in sysfs, which exists for as long as it is on the PCI bus. */
    Path functionIn(Path sys) {
        return sys.resolve("bus/pci/devices/" + pci);
    }

    /** A device that belongs to another network namespace leaves its directory empty, and a bond has one device for all ports of its card. */
    boolean servesElsewhere(Path sys, List<KnownCard> present) {
        Path function = functionIn(sys);
        String slot = pci.replaceFirst("[0-9]$", "");
        boolean mayBeBonded = present.stream().anyMatch(other -> other.pci.startsWith(slot));
        return Files.exists(function.resolve("infiniband"))
                || (mayBeBonded && Files.exists(function.resolve("net")))
                || LENT.matcher(Linux.read(function.resolve("uevent"))).find();
    }

    boolean isAnotherThan(KnownCard earlier) {
        return !guid.isEmpty() && !earlier.guid.isEmpty() && !guid.equals(earlier.guid);
    }

    boolean isIn(Selection selection) {
        return !selection.excluded().contains(device)
                && selection.whyLeftOut(lastName()).isEmpty();
    }

    public boolean isGone() {
        return goneSince != 0;
    }

    /** Returns the name that the kernel gave it. */
    private String lastName() {
        return device.split(AT, -1)[0];
    }
}
