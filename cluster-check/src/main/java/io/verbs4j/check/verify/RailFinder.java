package io.verbs4j.check.verify;

import io.verbs4j.check.verify.RailMeasurement.Problem;
import io.verbs4j.check.verify.RailMeasurement.Remark;
import io.verbs4j.tools.host.PortInfo;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the rails of two hosts by trying them. It first probes each port with its like. Only ports that get no answer are
 * then tried with every port of the other host, and with their other addresses.
 */
record RailFinder(PairSteps steps, Both<Offer> offers, Traffic traffic) {
    private static final Duration FIRST_WAIT = Duration.ofMillis(250);
    private static final Duration SECOND_WAIT = Duration.ofMillis(600);

    /** A software device answers only when its CPU gets round to it. */
    private static final Duration SOFTWARE_WAIT = Duration.ofSeconds(3);

    private static final int MAX_PROBES = 256;
    private static final int MAX_ADDRESSES = 4;

    /** Returns the rails in the client's order. Those whose ports are alike but did not answer have a problem. */
    List<Rail> find() {
        RailPairing pairing =
                new RailPairing(offers.map(offer -> offer.inventory().ports()));
        List<Both<Integer>> likely = pairing.best(Set.of());
        List<Rail> first = probe(
                likely.stream()
                        .map(pair -> pairing.candidates(pair, offers).getFirst())
                        .toList(),
                FIRST_WAIT);
        // A port that failed on its own host would fail with any partner.
        List<Both<Integer>> settled = first.stream()
                .filter(rail -> rail.problem == null || rail.problem.culprit() != null)
                .map(rail -> rail.candidate.ports())
                .toList();
        Both<Set<Integer>> done = new Both<>(
                settled.stream().map(Both::client).collect(Collectors.toSet()),
                settled.stream().map(Both::server).collect(Collectors.toSet()));
        List<Candidate> others = pairing.all().stream()
                .filter(pair ->
                        !done.client().contains(pair.client()) || !done.server().contains(pair.server()))
                .flatMap(pair ->
                        pairing.candidates(pair, offers).stream().limit(likely.contains(pair) ? MAX_ADDRESSES : 1))
                .limit(MAX_PROBES)
                .toList();
        // A host that merely has more ports than the other needs no second try.
        boolean complete = settled.size()
                == offers.stream()
                        .mapToInt(offer -> offer.inventory().usable().size())
                        .min()
                        .orElseThrow();
        List<Rail> probes = Stream.concat(
                        first.stream(), (complete ? List.<Rail>of() : probe(others, SECOND_WAIT)).stream())
                .toList();

        Set<Both<Integer>> reached = new HashSet<>(settled);
        probes.stream().filter(Rail::isWorking).forEach(rail -> reached.add(rail.candidate.ports()));
        return pairing.best(reached).stream()
                .map(pair ->
                        conclude(pair, probes, pairing.candidates(pair, offers).getFirst(), likely))
                .toList();
    }

    private Rail conclude(Both<Integer> pair, List<Rail> probes, Candidate preferred, List<Both<Integer>> likely) {
        List<Rail> tries = probes.stream()
                .filter(rail -> rail.candidate.ports().equals(pair))
                .toList();
        Optional<Rail> answered = tries.stream().filter(Rail::isWorking).findFirst();
        Rail rail = new Rail(answered.map(probe -> probe.candidate).orElse(preferred), offers, steps.side());
        if (answered.isEmpty()) {
            Problem first = tries.isEmpty() ? null : tries.getFirst().problem;
            rail.problem = first != null && first.culprit() != null
                    ? first
                    : Problem.onTheWay(Check.PING, "No packet gets through." + whichEndAnswersOthers(rail, probes));
            return rail;
        }
        rail.passed.add(Check.PING);
        rail.rerouted = !likely.contains(pair)
                && likely.stream().anyMatch(other -> other.client().equals(pair.client()))
                && likely.stream().anyMatch(other -> other.server().equals(pair.server()));
        if (!rail.candidate.equals(preferred)) {
            rail.warnings.add(new Remark(
                    Side.CLIENT,
                    "GID of " + rail.ports.client().name(),
                    rail.ports.client().name() + " got no answer at its preferred GID index "
                            + preferred.gidIndices().client()
                            + ", only at index " + rail.candidate.gidIndices().client()
                            + ". Other programs may choose the first: check its route, or give them the second."));
        }
        return rail;
    }

    private String whichEndAnswersOthers(Rail rail, List<Rail> probes) {
        List<Side> answering = Stream.of(Side.values())
                .filter(side -> probes.stream()
                        .anyMatch(probe -> probe.isWorking()
                                && probe.candidate
                                        .ports()
                                        .at(side)
                                        .equals(rail.candidate.ports().at(side))))
                .toList();
        if (answering.size() != 1) {
            return "";
        }
        Side good = answering.getFirst();
        return " " + nameOf(rail, good) + " reaches other ports, so look at " + nameOf(rail, good.other()) + " first.";
    }

    private String nameOf(Rail rail, Side side) {
        return rail.ports.at(side).name() + " of " + offers.at(side).inventory().host();
    }

    /**
     * Sends a few bytes on each candidate. Each has a device context of its own, since connecting on RoCE blocks for a
     * second if the address cannot be resolved.
     */
    private List<Rail> probe(List<Candidate> candidates, Duration wait) {
        List<Rail> probes = candidates.stream()
                .map(each -> new Rail(each, offers, steps.side()))
                .toList();
        RailGroup group = new RailGroup(steps, probes);
        try {
            group.connect(Check.PING, rail -> RailEndpoint.Spec.forProbe(rail.inItsPartition(traffic), rail.ports));
            group.step(Check.PING, SOFTWARE_WAIT, rail -> {
                if (steps.side() == Side.CLIENT) {
                    rail.open().ping(rail.ports.stream().anyMatch(PortInfo::software) ? SOFTWARE_WAIT : wait);
                }
            });
        } finally {
            group.close();
        }
        return probes;
    }
}
