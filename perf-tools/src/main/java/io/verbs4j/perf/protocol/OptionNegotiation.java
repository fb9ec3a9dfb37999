package io.verbs4j.perf.protocol;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.support.ToolException;
import java.util.List;
import java.util.Map;

/** Settles the test between two of our tools, before either creates anything. */
public final class OptionNegotiation {
    private OptionNegotiation() {}

    /** Returns the plan to run: the client's, on a server that keeps serving. */
    public static Plan reach(ControlChannel channel, Planner planner, Plan ours) {
        if (!channel.peerIsVerbs4j()) {
            if (ours.mode().validates()) {
                throw new ToolException("--data_validation needs verbs4j on both sides, and the peer at "
                        + channel.peer() + " is C perftest. Drop it, or run verbs4j there.");
            }
            return ours;
        }
        // No words say that this side follows the other.
        boolean follows = ours.connectionPlan().keepsServing();
        List<String> proposal = channel.exchangeWords(follows ? List.of() : planner.proposal());
        if (channel.isClient() && proposal.equals(List.of(""))) {
            return ours;
        }
        Plan theirs;
        try {
            theirs = follows ? planner.adopt(proposal) : planner.planOf(proposal);
        } catch (ToolException | IllegalArgumentException refused) {
            throw new ToolException(
                    "The options from " + channel.peer() + " cannot be used here. " + refused.getMessage()
                            + " Check that both sides have the same release of verbs4j.",
                    refused);
        }
        if (follows) {
            return theirs;
        }
        requireSame(ours, theirs);
        return ours;
    }

    private static void requireSame(Plan ours, Plan theirs) {
        Differences differences = new Differences();
        differences.compare("the tool", ours.tool().command(), theirs.tool().command());
        differences.requireNone();
        Map<String, String> theirTerms = theirs.terms();
        ours.terms()
                .forEach((option, value) -> differences.compare(option, value, String.valueOf(theirTerms.get(option))));
        differences.requireNone();
    }
}
