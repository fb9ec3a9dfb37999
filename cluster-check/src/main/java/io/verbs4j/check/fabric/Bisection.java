package io.verbs4j.check.fabric;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.Subject;
import io.verbs4j.check.verify.RailJudgement;
import io.verbs4j.check.verify.Side;
import java.util.DoubleSummaryStatistics;
import java.util.Map;
import java.util.Optional;

/** The effective bisection: the mean share of their links that far pairs get while all hosts send at once. */
final class Bisection {
    /** Other partners give another figure, so a run may fall this far below the one of {@code --expect}. */
    private static final double TOLERATED_SHARE = 0.85;

    private final DoubleSummaryStatistics percents = new DoubleSummaryStatistics();

    void add(RailJudgement rail) {
        double link = Math.min(rail.rateOf(Side.CLIENT), rail.rateOf(Side.SERVER));
        if ((rail.outcome() == Outcome.PASSED || rail.outcome() == Outcome.SLOW)
                && link > 0
                // An instance's own limit would be taken for the network's.
                && !rail.ports().client().isEfa()
                && !rail.ports().client().software()) {
            percents.accept(50
                    * (rail.figuresOf(Side.CLIENT).writeGbps()
                            + rail.figuresOf(Side.SERVER).writeGbps())
                    / link);
        }
    }

    Optional<Finding> conclude(boolean shares, Design design) {
        if (percents.getCount() == 0) {
            return Optional.empty();
        }
        long percent = Math.round(percents.getAverage());
        String text = (shares
                        ? "Pairs that pass alone share links under load, as with static routing or oversubscription. "
                        : "")
                + "The effective bisection is " + percent + "% of the links' rate";
        Finding finding = (double) percent < TOLERATED_SHARE * design.bisectionPercent()
                ? Finding.fail(
                        Design.BISECTION,
                        text + ", but it was " + Math.round(design.bisectionPercent()) + "% in the run of --expect.",
                        "Look for uplinks that are down or slow.")
                : Finding.pass(Design.BISECTION, text + ".");
        return Optional.of(finding.about(Subject.CLUSTER).with(Map.of(Design.PERCENT, percent)));
    }
}
