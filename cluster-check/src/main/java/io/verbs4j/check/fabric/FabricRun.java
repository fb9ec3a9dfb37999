package io.verbs4j.check.fabric;

import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.PairOutcome;
import io.verbs4j.check.model.RankPair;
import io.verbs4j.check.model.Section;
import io.verbs4j.check.model.Subject;
import io.verbs4j.check.verify.LastLook;
import io.verbs4j.check.verify.PairMeasurement;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.Phrases;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The order of a run: the planned rounds, a test for shared links, retests with other partners, and then retests of single pairs. */
final class FabricRun {
    private static final int MAX_PARTNER_ROUNDS = 16;
    private static final int MAX_REPEAT_ROUNDS = 4;

    /** For so many rounds, a port of which nothing is known yet gets a new partner. */
    private static final int ROUNDS_FOR_UNPROVEN = 4;

    /** Each of these takes as long as a whole round. A host is drained for its tests only after one. */
    private static final int MAX_ALONE = 16;

    private static final int MAX_ALONE_FOR_SWITCHES = 3;

    /** What runs the pairs. */
    interface Cluster {
        /** Tests disjoint pairs at once. A pair that has lost a rank, or was stopped, is not in the result. */
        Map<RankPair, PairMeasurement> test(List<RankPair> pairs);

        /** Returns the ranks that can take part. */
        BitSet present();

        /** Returns, for each rank that never joined or was lost, a failure whose text is the rest of a sentence that starts with its name. */
        Map<Integer, Finding> absent();

        boolean wasStopped();

        /** Returns, by rank, what has happened on the ports since their last tests. */
        Map<Integer, LastLook> lastLooks();
    }

    private final Cluster cluster;
    private final ClusterJudge judge;
    private final Consumer<String> progress;
    private final List<PairOutcome> retests = new ArrayList<>();
    private boolean isConclusive = true;

    FabricRun(Cluster cluster, ClusterJudge judge, Consumer<String> progress) {
        this.cluster = cluster;
        this.judge = judge;
        this.progress = progress;
    }

    /** Passes each planned round's number and outcomes to the consumer. */
    FabricVerdict run(Rounds rounds, BiConsumer<Integer, List<PairOutcome>> afterRound) {
        if (judge.layout.placesNoneOf(judge.fitAmong(cluster.present()))) {
            return refuseTopology();
        }
        PairCounts counts = new PairCounts(rounds);
        for (int round = 0; round < rounds.count() && !cluster.wasStopped(); round++) {
            List<PairOutcome> outcomes = test(rounds.round(round), ClusterJudge.Purpose.PLANNED);
            outcomes.forEach(counts::add);
            afterRound.accept(round, outcomes);
            progress.accept("Round " + (round + 1) + " of " + rounds.count() + ": " + counts.soFar() + " so far.");
        }
        // With three hosts or fewer, every pair has run alone already.
        boolean ranTogether = rounds.hosts() > 3;
        boolean hasLooked = !ranTogether || lookForSharing();
        retestWithOtherPartners(judge.shares ? MAX_PARTNER_ROUNDS : rounds.retestRounds());
        if (!hasLooked) {
            lookForSharing(); // In a small cluster, the first pairs to share a link may be those of the retests.
        }
        List<Finding> others = new ArrayList<>();
        ClusterJudge.Diagnosis diagnosis = diagnose(others);
        if (ranTogether && !diagnosis.located().isolated.isEmpty()) {
            repeatIsolatedFailures(diagnosis.located().isolated);
            diagnosis = diagnose(others);
        }
        List<Fault> faults = diagnosis.located().faults;
        Map<Fault, Outcome> alone = ranTogether
                ? testAlone(diagnosis)
                : faults.stream()
                        .collect(Collectors.toMap(
                                fault -> fault, fault -> fault.evidence().commonestFailure()));
        faults.removeIf(fault -> fault.scope() == Fault.Scope.PORT_AMID_OTHERS
                && alone.get(fault) == Outcome.PASSED
                && faults.stream().anyMatch(other -> !other.isOfPort()));
        cluster.lastLooks().forEach(judge::add);
        return new Conclusion(judge, diagnosis, alone, others)
                .verdict(counts, cluster.absent(), !cluster.wasStopped(), retests);
    }

    private FabricVerdict refuseTopology() {
        Finding finding = Finding.warn(
                        Section.NOT_JUDGED.check(),
                        "--topology has none of these hosts.",
                        "Give this cluster's topology, with the names that the hosts have.")
                .about(Subject.CLUSTER)
                .needing(Finding.Action.RERUN);
        return FabricVerdict.of(
                judge.names,
                true,
                ExitStatus.NOT_CHECKED,
                "FAIL: No pair was tested. No host is to be drained.",
                List.of(finding),
                List.of(),
                0,
                List.of());
    }

    private List<PairOutcome> test(List<RankPair> pairs, ClusterJudge.Purpose purpose) {
        BitSet present = judge.fitAmong(cluster.present());
        List<RankPair> possible = pairs.stream()
                .filter(pair -> present.get(pair.low()) && present.get(pair.high()))
                .toList();
        Map<RankPair, PairMeasurement> measured = cluster.test(possible);
        return pairs.stream()
                .map(pair -> measured.containsKey(pair)
                        ? judge.add(pair, measured.get(pair), purpose, possible.size())
                        : PairOutcome.notRun(pair))
                .toList();
    }

    private List<PairOutcome> retest(List<RankPair> pairs, ClusterJudge.Purpose purpose, String how) {
        if (cluster.wasStopped() || pairs.isEmpty()) {
            return pairs.stream().map(PairOutcome::notRun).toList();
        }
        progress.accept("Testing " + Phrases.count(pairs.size(), "pair") + " " + how + ".");
        List<PairOutcome> outcomes = test(pairs, purpose);
        retests.addAll(outcomes);
        return outcomes;
    }

    /** Returns whether there was reason to. */
    private boolean lookForSharing() {
        int before = retests.size();
        judge.shares = new SharingTest(judge)
                .showsSharing(
                        judge.diagnose().located(),
                        pair -> retest(
                                        List.of(pair),
                                        ClusterJudge.Purpose.RETEST,
                                        "alone, to see whether pairs share links")
                                .getFirst());
        if (judge.shares) {
            isConclusive = new SharedFabric(judge, this::retest)
                    .examine(() -> cluster.wasStopped() ? new BitSet() : judge.fitAmong(cluster.present()));
        }
        return retests.size() > before;
    }

    /** Where the rounds did not suffice to join all ports by passes, and nothing failed without a crowd, no fault is known. */
    private ClusterJudge.Diagnosis diagnose(List<Finding> others) {
        ClusterJudge.Diagnosis diagnosis = judge.diagnose();
        others.clear();
        if (!judge.shares) {
            return diagnosis;
        }
        BitSet doubtful = new BitSet();
        BitSet slowAlone = new BitSet();
        for (int each = 0; each < judge.graph.size(); each++) {
            int port = each;
            judge.graph.forEachResult(port, (partner, outcome, slowInACrowd, _) -> {
                if (outcome == Outcome.SLOW && !diagnosis.passes().areJoined(port, partner)) {
                    (slowInACrowd ? doubtful : slowAlone).set(port);
                }
            });
        }
        boolean isUnjoined = !doubtful.isEmpty() && slowAlone.isEmpty();
        if (isUnjoined || !isConclusive) {
            others.add(Finding.warn(
                            Section.NOT_JUDGED.check(),
                            "Some ports were often slow while other pairs ran, and there were too many to test alone.",
                            "Give --topology, list the hosts in the order of their switches, or test fewer at a time.")
                    .about(Subject.CLUSTER)
                    .needing(Finding.Action.RERUN));
        }
        return isUnjoined ? judge.diagnose(true) : diagnosis;
    }

    private void retestWithOtherPartners(int limit) {
        for (int round = 0; round < limit && !cluster.wasStopped(); round++) {
            List<RankPair> pairs = judge.planRetest(judge.diagnose(), cluster.present(), round < ROUNDS_FOR_UNPROVEN);
            if (pairs.isEmpty()) {
                break;
            }
            retest(pairs, ClusterJudge.Purpose.RETEST, "with other partners");
        }
    }

    /** A few are repeated one at a time. More share rounds, which still leave most of the fabric idle. */
    private void repeatIsolatedFailures(List<FaultLocator.IsolatedFailure> isolated) {
        Map<RankPair, List<FaultLocator.IsolatedFailure>> waiting = isolated.stream()
                .collect(Collectors.groupingBy(
                        failure -> judge.hostsOf(failure.port(), failure.partner()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        int limit = judge.shares ? MAX_PARTNER_ROUNDS : MAX_REPEAT_ROUNDS;
        for (int round = 0; round < limit && !waiting.isEmpty(); round++) {
            boolean alone = waiting.size() <= limit - round;
            List<RankPair> pairs =
                    alone ? List.of(waiting.keySet().iterator().next()) : Rounds.disjoint(waiting.keySet());
            for (PairOutcome outcome : retest(pairs, ClusterJudge.Purpose.REPEAT, alone ? "alone" : "again")) {
                List<FaultLocator.IsolatedFailure> left = new ArrayList<>();
                for (FaultLocator.IsolatedFailure failure : Objects.requireNonNull(waiting.remove(outcome.ranks()))) {
                    Outcome again = judge.outcomeOf(outcome, failure.port(), failure.partner());
                    if (again == Outcome.PASSED && !recursWithoutACrowd(failure)) {
                        judge.forgive(failure);
                    } else if (again == Outcome.NOT_JUDGED || (!alone && again != Outcome.PASSED)) {
                        left.add(failure); // Among many repeats, one may well fail by chance a second time.
                    }
                }
                if (!left.isEmpty()) {
                    waiting.put(outcome.ranks(), left);
                }
            }
        }
    }

    /** Chance does not slow one pair twice in its few tests that had their links to themselves. */
    private boolean recursWithoutACrowd(FaultLocator.IsolatedFailure failure) {
        return judge.shares
                && Collections.frequency(judge.graph.slowPartnersWithoutACrowd(failure.port()), failure.partner()) > 1;
    }

    /** Runs a pair for each fault while nothing else runs. A port gets the sound partner that is likeliest to share its switch. */
    private Map<Fault, Outcome> testAlone(ClusterJudge.Diagnosis diagnosis) {
        Map<RankPair, PairOutcome> outcomes = new HashMap<>();
        Map<Fault, Outcome> results = new HashMap<>();
        BitSet present = judge.fitAmong(cluster.present());
        int forSwitches = 0;
        for (Fault fault : diagnosis.located().faults) {
            int port = fault.evidence().examplePort;
            int partner = fault.isOfPort()
                    ? judge.nearestSound(port, diagnosis.passes(), present).orElse(fault.evidence().examplePartner)
                    : fault.evidence().examplePartner;
            RankPair pair = judge.hostsOf(port, partner);
            if (!outcomes.containsKey(pair)
                    && (fault.isOfPort()
                            ? outcomes.size() - forSwitches < MAX_ALONE
                            : forSwitches < MAX_ALONE_FOR_SWITCHES)) {
                forSwitches += fault.isOfPort() ? 0 : 1;
                outcomes.put(
                        pair,
                        retest(List.of(pair), ClusterJudge.Purpose.REPEAT, "alone")
                                .getFirst());
            }
            if (outcomes.containsKey(pair)) {
                results.put(fault, judge.outcomeOf(outcomes.get(pair), port, partner));
            }
        }
        return results;
    }
}
