package io.verbs4j.check.baseline;

import io.verbs4j.PortState;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.host.FrontEnd;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.ToolException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What {@code --expect} declares the hosts to be like.
 *
 * @param bisectionPercent the effective bisection of an earlier run, or 0
 * @param connected whether an earlier run has shown that all kinds reach each other
 */
public record Design(List<Kind> kinds, double bisectionPercent, boolean connected) {
    public static final Design NONE = new Design(List.of(), 0, false);

    /** The cure for a difference that may be meant. */
    public static final String DECLARE =
            "If that is by design, save 'verbs4j devices --json' on one good host of each kind, and give each file with --expect.";

    /** The check whose finding has the effective bisection, and the name of that value. */
    public static final String BISECTION = "bisection";

    public static final String PERCENT = "percent";

    /** The check that says that two kinds are on separate fabrics. */
    public static final String FABRICS = "fabrics";

    /** The check that fails a host on which only a slow port works. */
    public static final String FAST_PORTS = "fast ports";

    private static final int MAX_KINDS = 64;
    private static final List<String> STATES = Stream.of(PortState.values())
            .map(state -> state.name().toLowerCase(Locale.ROOT))
            .toList();
    private static final String NEEDED =
            "--expect needs the output of 'verbs4j devices --json' from a good host, or the JSON of a run that passed.";

    /** A good host, with the names of all that were found to be like it. */
    public record Kind(Inventory example, List<String> hosts) {}

    /** Makes it from stored results, which the map has by the names of their files. */
    public static Design of(Map<String, CheckRun> files) {
        Map<List<Object>, Kind> kinds = new LinkedHashMap<>();
        double bisection = 0;
        boolean connected = false;
        for (Map.Entry<String, CheckRun> file : files.entrySet()) {
            CheckRun run = file.getValue();
            for (Inventory host : goodHostsOf(file.getKey(), run)) {
                Inventory example = FrontEnd.leftOutOf(host, Selection.ALL);
                kinds.computeIfAbsent(profileOf(example), _ -> new Kind(example, new ArrayList<>()))
                        .hosts
                        .add(host.host());
            }
            connected |= run.tests() != null
                    && run.findings().stream()
                            .noneMatch(finding -> finding.check().equals(FABRICS));
            for (Finding finding : run.findings()) {
                bisection = finding.check().equals(BISECTION)
                        ? finding.values().getOrDefault(PERCENT, 0).doubleValue()
                        : bisection;
            }
        }
        if (kinds.size() > MAX_KINDS) {
            throw new ToolException(
                    "--expect has more than " + MAX_KINDS + " kinds of host. Test the hosts in groups.");
        }
        return new Design(List.copyOf(kinds.values()), bisection, connected);
    }

    private static List<Inventory> goodHostsOf(String file, CheckRun run) {
        List<Inventory> hosts = run.hosts().stream()
                .flatMap(host -> Stream.ofNullable(host.inventory()))
                .toList();
        for (Inventory host : hosts) {
            host.ports().forEach(port -> requireSense(file, port));
        }
        if (hosts.isEmpty() || hosts.stream().anyMatch(host -> host.usable().isEmpty())) {
            throw refusal(file, "it has a host without a usable port, or no inventory");
        }
        if (!run.passed()) {
            throw refusal(file, "that run did not pass, so its damage would be taken for design");
        }
        return hosts;
    }

    /** A slip in a file that was typed or edited must not take a port, or its rate, out of the comparison. */
    private static void requireSense(String file, PortInfo port) {
        String name = PeerException.harmless(port.name());
        if (!STATES.contains(port.state())) {
            throw refusal(file, "the state of " + name + " is not one of " + Phrases.list(STATES));
        }
        if (!port.isEthernet() && !port.isInfiniband() && !port.linkLayer().equals(PortInfo.EFA)) {
            throw refusal(file, "the link_layer of " + name + " is not infiniband, ethernet or efa");
        }
        if (port.isActive() && port.rate() == 0) {
            throw refusal(file, name + " is active, but has no gbps");
        }
        if (port.isActive()
                && port.isEthernet()
                && port.gids().isEmpty()
                && port.guid().isEmpty()) {
            throw refusal(file, name + " is active, but has no gids");
        }
    }

    public static ToolException refusal(String file, String cause) {
        return new ToolException(NEEDED + " " + file + " will not do: " + cause + ".");
    }

    private static List<Object> profileOf(Inventory host) {
        return List.of(
                host.model(),
                host.ports().stream()
                        .map(port -> List.of(
                                port.name(),
                                port.linkLayer(),
                                port.model(),
                                port.isUsable(),
                                port.isUsable() ? port.describeRate() : "",
                                port.pcieGbps(),
                                port.mtu()))
                        .toList());
    }

    /** Returns whether a peer could have made it. */
    public boolean isPossible() {
        return kinds.size() <= MAX_KINDS
                && kinds.stream()
                        .allMatch(kind -> Inventory.arePossible(kind.example.ports())
                                && !kind.example.usable().isEmpty());
    }

    public Design and(Design other) {
        return new Design(
                Stream.concat(kinds.stream(), other.kinds.stream()).distinct().toList(), 0, false);
    }

    /** Returns the kind that has this very host, unless hosts of several kinds go by its name. */
    Optional<Kind> naming(Inventory host) {
        List<Kind> found = kinds.stream()
                .filter(kind -> !host.host().isEmpty() && kind.hosts.contains(host.host()))
                .toList();
        return found.size() == 1 ? Optional.of(found.getFirst()) : Optional.empty();
    }

    /**
     * Returns the kind that a host is held to, unless none is declared. A host that has lost some of its ports must not pass as a smaller
     * kind with ports to spare, so a kind that it exceeds comes last.
     */
    public Optional<Kind> kindOf(Inventory host) {
        return naming(host)
                .or(() -> kinds.stream().min(Comparator.comparingLong(kind -> {
                    long better = faults(host, kind.example) + (hasLanesOf(kind.example, host) ? 0 : 1);
                    return (HostKinds.isSameMachine(host, kind.example) ? 0 : 1L << 40)
                            + (HostKinds.isSameHardware(kind.example, host) ? 0 : 1L << 32)
                            + (better > 0 ? 1 << 16 : 0)
                            + better
                            + faults(kind.example, host);
                })));
    }

    /** A link that has lost half of its lanes has the rate of an older one, so a kind with that rate must have those lanes too. */
    private static boolean hasLanesOf(Inventory kind, Inventory host) {
        return host.usable().stream()
                .allMatch(port -> kind.usable().stream()
                                        .filter(like -> like.rate() == port.rate())
                                        .mapToInt(PortInfo::lanes)
                                        .min()
                                        .orElse(0)
                                <= port.lanes()
                        || port.lanes() == 0);
    }

    private static long faults(Inventory good, Inventory host) {
        return KindComparison.differences(good, host).stream()
                .filter(finding -> finding.isFault() || finding.check().equals(KindComparison.RATE))
                .count();
    }

    /** Returns whether some declared kind is the same machine as the host. */
    public boolean covers(Inventory host) {
        return kinds.stream().anyMatch(kind -> HostKinds.isSameMachine(host, kind.example));
    }

    /** Returns how a host differs from its kind. */
    public List<Finding> differences(Inventory host) {
        return kindOf(host)
                .map(kind -> KindComparison.differences(kind.example, host))
                .orElse(List.of());
    }

    /** Turns a host's own finding about its ports into a note, if the port is no better in its declared kind. */
    public Finding excuse(Inventory host, Finding finding) {
        Subject subject = finding.subject();
        Finding excused = Finding.pass(finding.check(), finding.text() + " --expect declares that.")
                .about(subject);
        if (finding.check().equals(FAST_PORTS)) {
            return kindOf(host)
                            .filter(kind -> kind.example.topRate() <= host.topRate())
                            .isPresent()
                    ? excused
                    : finding;
        }
        if (finding.status() == Finding.Status.PASS
                || !Set.of(KindComparison.PORT, KindComparison.SUBNET_MANAGER, KindComparison.RATE)
                        .contains(finding.check())) {
            return finding;
        }
        Function<Inventory, Optional<Double>> rate = each -> each.ports().stream()
                .filter(port -> port.device().equals(subject.device()) && port.port() == subject.port())
                .map(port -> port.isUsable() ? port.rate() : 0)
                .findFirst();
        boolean declared = kindOf(host)
                .flatMap(kind -> rate.apply(kind.example))
                .filter(good -> good <= rate.apply(host).orElse(-1.0))
                .isPresent();
        return declared ? excused : finding;
    }
}
