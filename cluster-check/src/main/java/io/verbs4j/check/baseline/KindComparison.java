package io.verbs4j.check.baseline;

import io.verbs4j.check.model.Finding;
import io.verbs4j.internal.ports.Assignment;
import io.verbs4j.internal.ports.Likeness;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.tools.host.GidInfo;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Compares the hosts of one kind, role by role. The best port in a role is the standard, however few hosts have it. */
public final class KindComparison {
    // The checks that the comparison shares with those of a single host.
    public static final String PORT = "port";
    public static final String SUBNET_MANAGER = "subnet manager";
    public static final String RATE = "link rate";

    /** Added to the score of the roles of the typical host, so that a stray port of another host displaces none. */
    private static final int TYPICAL_ROLE = 50;

    /** A host that has fewer ports left than this may have been built with so few. */
    private static final int MIN_PORTS_BESIDE_A_LOST_CARD = 3;

    private final List<Inventory> hosts;
    private final List<Integer> members;
    private final boolean declared;
    private final List<Role> roles = new ArrayList<>();

    /** The subject of the second half of each message, such as "other hosts have". */
    private final String othersHave;

    /** For each host that differs. */
    final Map<Integer, List<Finding>> findings = new HashMap<>();

    /** For each host, its faults that could as well be its design. */
    final Map<Integer, Set<Finding>> doubtful = new HashMap<>();

    /** For each host, by the name of the port. */
    final Map<Integer, Map<String, Expectation>> expectations = new HashMap<>();

    private final Map<Integer, Map<Finding, String>> slotsOfMissing = new HashMap<>();
    private final Map<Integer, List<Finding>> merelyWorse = new HashMap<>();

    /** The first member is the typical one. If it was declared, it alone sets the standard. */
    KindComparison(List<Inventory> hosts, List<Integer> members, boolean declared) {
        this.hosts = hosts;
        this.members = members;
        this.declared = declared;
        othersHave =
                declared ? "the expected host has" : members.size() == 2 ? "the other host has" : "other hosts have";
        members.forEach(this::assignRoles);
        Set<String> railNames = new HashSet<>();
        for (Role role : roles) {
            compare(role, railName(role, railNames));
        }
        members.forEach(this::findDoubtful);
        FirmwareComparison.compare(hosts, members, this::add);
    }

    /** Returns how a host differs from one that is known to be good. */
    static List<Finding> differences(Inventory good, Inventory host) {
        return new KindComparison(List.of(good, host), List.of(0, 1), true).findings.getOrDefault(1, List.of());
    }

    /** One lost card among several is damage, and so are a few bad ports. A host that differs more widely may be of another kind. */
    private void findDoubtful(int host) {
        Set<Finding> found = new HashSet<>();
        Map<Finding, String> missing = slotsOfMissing.getOrDefault(host, Map.of());
        if (Set.copyOf(missing.values()).size() > 1 || hosts.get(host).usable().size() < MIN_PORTS_BESIDE_A_LOST_CARD) {
            found.addAll(missing.keySet());
        }
        List<Finding> worse = merelyWorse.getOrDefault(host, List.of());
        long ports = worse.stream().map(Finding::subject).distinct().count();
        long neverLinked =
                worse.stream().filter(each -> each.check().equals(PORT)).count();
        // Nobody builds a host with just one slow port, but many leave the second port of a card without a cable.
        if ((ports > 1 || neverLinked > 0)
                && 2 * ports >= hosts.get(host).usable().size() + neverLinked) {
            found.addAll(worse);
        }
        doubtful.put(host, found);
    }

    private void assignRoles(int host) {
        List<PortInfo> ports = hosts.get(host).ports();
        Inventory typical = hosts.get(members.getFirst());
        int typicalRoles = typical.usable().size();
        List<PortTraits> traits = PortInfo.traitsOf(ports);
        List<PortTraits> ofRoles =
                roles.stream().map(role -> role.first.traits()).toList();
        Likeness likeness = new Likeness(PortInfo.traitsOf(typical.ports()), traits);
        int[] roleOfPort = Assignment.best(ports.size(), roles.size(), (port, role) -> {
            int score = likeness.score(traits.get(port), ofRoles.get(role));
            return score > 0 && role < typicalRoles ? score + TYPICAL_ROLE : score;
        });
        for (int index = 0; index < ports.size(); index++) {
            PortInfo port = ports.get(index);
            if (roleOfPort[index] != Assignment.NONE) {
                roles.get(roleOfPort[index]).holders.put(host, port);
            } else if (port.isUsable()) {
                roles.add(new Role(roles.size() + 1, port));
                roles.getLast().holders.put(host, port);
            }
        }
    }

    private static String railName(Role role, Set<String> taken) {
        List<String> networks = role.usable().stream()
                .map(port -> port.preferredGid().map(GidInfo::network).orElse(""))
                .distinct()
                .toList();
        if (networks.size() > 1 || networks.getFirst().isEmpty()) {
            return "rail #" + role.number;
        }
        return taken.add(networks.getFirst()) ? networks.getFirst() : networks.getFirst() + " #" + role.number;
    }

    private void compare(Role role, String rail) {
        List<PortInfo> standards = declared
                ? Stream.ofNullable(role.holders.get(members.getFirst()))
                        .filter(PortInfo::isUsable)
                        .toList()
                : role.usable();
        Optional<PortInfo> fastest = best(standards, _ -> true, PortInfo::rate);
        Optional<PortInfo> largestMtu = best(standards, _ -> true, PortInfo::mtu);
        Map<String, Optional<PortInfo>> fastestOfCard = new HashMap<>();
        Map<String, Optional<PortInfo>> widestOfCard = new HashMap<>();
        for (int host : members) {
            PortInfo port = role.holders.get(host);
            if (port == null || !port.isUsable()) {
                fastest.ifPresent(like -> reportAbsence(host, role, like));
                continue;
            }
            // Another product may well have another rate.
            String card = port.model() + port.board();
            PortInfo like = fastestOfCard
                    .computeIfAbsent(card, _ -> best(standards, other -> isSameProduct(port, other), PortInfo::rate))
                    .filter(other -> other.rate() > port.rate())
                    .orElse(port);
            PortInfo pcieLike = widestOfCard
                    .computeIfAbsent(
                            card, _ -> best(standards, other -> isSameProduct(port, other), PortInfo::pcieGbps))
                    .filter(other -> other.pcieGbps() > port.pcieGbps())
                    .orElse(port);
            compareRates(host, port, like.equals(port) ? fastest.orElse(port) : like);
            largestMtu.ifPresent(other -> compareMtus(host, port, other));
            comparePcie(host, port, pcieLike);
            expectations
                    .computeIfAbsent(host, _ -> new HashMap<>())
                    .put(port.name(), Expectation.of(rail, like, pcieLike));
        }
    }

    private static Optional<PortInfo> best(
            List<PortInfo> ports, Predicate<PortInfo> comparable, ToDoubleFunction<PortInfo> quality) {
        return ports.stream().filter(comparable).max(Comparator.comparingDouble(quality));
    }

    private static boolean isSameProduct(PortInfo port, PortInfo other) {
        return port.hasModelOf(other) && PortTraits.isSameModel(port.board(), other.board());
    }

    private void reportAbsence(int host, Role role, PortInfo like) {
        Inventory inventory = hosts.get(host);
        PortInfo first = role.first;
        // The role may have been found only after this host's ports were matched, so look for the name too.
        Optional<PortInfo> idle = Optional.ofNullable(role.holders.get(host))
                .or(() -> inventory.ports().stream()
                        .filter(other -> !other.isUsable() && other.name().equals(first.name()))
                        .findFirst());
        String others = othersHave + " it active at " + like.describeRate() + ".";
        if (idle.isPresent()) {
            Finding finding = idle(idle.get(), others);
            add(host, finding);
            if (finding.check().equals(PORT) && !idle.get().hadLink()) {
                merelyWorse.computeIfAbsent(host, _ -> new ArrayList<>()).add(finding);
            }
        } else if (!mayBeLeftOut(inventory, first)) {
            String cure = inventory.unusable().stream()
                    .filter(device -> device.device().equals(first.device()))
                    .map(Inventory.Unusable::reason)
                    .findFirst()
                    .orElse("Look for the card in 'lspci' and in the kernel log.");
            String place = first.pcie() == null ? "" : "(PCI " + first.pcie().address() + ") ";
            Finding finding = Finding.damage(PORT, first.name() + " " + place + "is missing, but " + others, cure)
                    .about(first);
            add(host, finding);
            slotsOfMissing
                    .computeIfAbsent(host, _ -> new HashMap<>())
                    .put(
                            finding,
                            first.pcie() == null ? first.device() : first.pcie().slot());
        }
    }

    /** Returns the failure of a port that carries nothing while its like does. A subnet manager is not the host's to provide. */
    static Finding idle(PortInfo port, String others) {
        String text =
                port.name() + " " + port.whyUnusable() + (port.lacksSubnetManager() ? ", though " : ", but ") + others;
        return (port.lacksSubnetManager()
                        ? Finding.fail(SUBNET_MANAGER, text, port.cure())
                        : Finding.damage(PORT, text, port.cure()))
                .about(port);
    }

    /** Hosts may name their cards differently, so one that leaves out more than the others may have left out any. */
    private boolean mayBeLeftOut(Inventory host, PortInfo like) {
        return host.leftOut().stream()
                        .anyMatch(device -> (device.frontEnd() || device.byOption())
                                && device.device().equals(like.device()))
                || (!declared && leftOutByOption(host) > leftOutByOption(hosts.get(members.getFirst())));
    }

    private static long leftOutByOption(Inventory host) {
        return host.leftOut().stream().filter(Inventory.LeftOut::byOption).count();
    }

    private void compareRates(int host, PortInfo port, PortInfo like) {
        if (port.rate() >= like.rate()) {
            return;
        }
        String text = port.name() + " runs at " + port.describeRate() + ", but " + othersHave + " it at "
                + like.describeRate() + ".";
        String cure = "Reseat or replace its cable, and check the switch port.";
        String ofOtherCard = text + " Its card is a " + productOf(port) + ", not a " + productOf(like) + ".";
        Finding finding = (isSameProduct(port, like)
                        ? Finding.damage(RATE, text, cure)
                        : port.hasModelOf(like) || declared
                                ? Finding.fail(RATE, ofOtherCard, cure + " " + Design.DECLARE)
                                : Finding.warn(RATE, ofOtherCard, ""))
                .about(port)
                .with(Map.of("gbps", port.rate(), "expected_gbps", like.rate()));
        add(host, finding);
        if (finding.action() == Finding.Action.DRAIN && !port.runsInfinibandOnOneLane()) {
            merelyWorse.computeIfAbsent(host, _ -> new ArrayList<>()).add(finding);
        }
    }

    private static String productOf(PortInfo port) {
        return (port.model() + " " + port.board()).strip();
    }

    private void compareMtus(int host, PortInfo port, PortInfo like) {
        if (port.mtu() < like.mtu()) {
            String text = port.name() + " has MTU " + port.mtu() + ", but " + othersHave + " " + like.mtu()
                    + ". The smaller is used, which costs bandwidth.";
            add(
                    host,
                    Finding.warn("MTU", text, "Give the interfaces the same MTU.")
                            .about(port)
                            .with(Map.of("mtu", port.mtu(), "expected_mtu", like.mtu())));
        }
    }

    private void comparePcie(int host, PortInfo port, PortInfo like) {
        if (port.pcie() == null || like.pcie() == null || port.pcieGbps() == 0 || port.pcieGbps() >= like.pcieGbps()) {
            return;
        }
        String text = port.name() + " has a PCIe link of " + port.pcie().describePath() + ", but " + othersHave + " "
                + like.pcie().describePath() + ".";
        String cure = port.pcie().narrowest() == null
                ? "Reseat the card, and check its slot and riser."
                : "Check that bridge's board and its cable to the CPU.";
        Finding finding = (port.pcieGbps() < port.dataRate()
                        ? Finding.damage("PCIe", text, cure)
                        : Finding.warn("PCIe", text, cure))
                .about(port)
                .with(Map.of("gbps", Math.round(port.pcieGbps()), "expected_gbps", Math.round(like.pcieGbps())));
        add(host, finding);
        if (finding.isFault()) {
            merelyWorse.computeIfAbsent(host, _ -> new ArrayList<>()).add(finding);
        }
    }

    private void add(int host, Finding finding) {
        findings.computeIfAbsent(host, _ -> new ArrayList<>()).add(finding);
    }
}
