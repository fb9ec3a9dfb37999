package io.verbs4j.check.verify;

import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.support.MayBeAbsent;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What both sides saw on one rail.
 *
 * @param rerouted whether the two ports were paired because their own counterparts did not answer
 * @param passed the checks that ran to their end
 * @param problem what ended the rail's checks early, if anything did
 * @param writeUsec the median latency, or 0 if it was not measured
 * @param busy says which port a job was using, if the rail was not judged for that
 */
public record RailMeasurement(
        Both<End> ends,
        boolean rerouted,
        int mtu,
        List<Check> passed,
        @MayBeAbsent @Nullable Problem problem,
        @MayBeAbsent @Nullable Bandwidth write,
        @MayBeAbsent @Nullable Bandwidth read,
        double writeUsec,
        double readUsec,
        List<Remark> warnings,
        @MayBeAbsent @Nullable Remark busy) {
    /**
     * One side's port.
     *
     * @param port its position among the ports of the host's inventory
     * @param gidIndex -1 if it was addressed by LID
     * @param gpu the index of the GPU that held its buffers, or -1
     * @param counters the growth of each error or congestion counter that grew
     * @param seconds the time in which they grew
     */
    public record End(
            int port, int gidIndex, int gpu, MemoryPath memoryPath, Map<String, Long> counters, double seconds) {}

    /** A failed check. It has a culprit only if its cause is certainly on that host, and the action then says whether that is damage. */
    public record Problem(
            Check check, @MayBeAbsent @Nullable Side culprit, Finding.Action action, String message) {
        /** Makes one that either host or the network may have caused. */
        public static Problem onTheWay(Check check, String message) {
            return new Problem(check, null, Finding.Action.REPAIR, message);
        }
    }

    /** A warning from one side. Those of one topic are merged in the verdict of a cluster. */
    public record Remark(Side side, String topic, String text) {
        public Finding toFinding(String check) {
            return Finding.warn(check, text, "").about(Subject.ofHost("").withPart(topic));
        }
    }

    /**
     * One direction's rate.
     *
     * @param starved the share of the time in which the sending thread had no core
     */
    public record Sample(double gbps, double starved) {
        /** Returns the most that the link may have been able to carry. */
        double potential() {
            return gbps / Math.max(0.01, 1 - starved);
        }
    }

    /**
     * What the EFAs of two instances carried together, since they share their instance's bandwidth.
     *
     * @param rails how many were loaded at once
     * @param gbps the sum in the slower direction
     * @param expected the payload that they should carry
     */
    public record Sum(int rails, double gbps, double expected) {}

    /**
     * The bandwidth of one verb.
     *
     * @param loaded what each side posted while all rails ran both ways
     * @param alone the lowest figure of a retest with one rail and one direction at a time, if one was needed
     * @param pcieShare this rail's part of a PCIe link that it shared with other loaded rails, or 0 if it shared none
     * @param sum null unless the rail is on EFA
     */
    public record Bandwidth(
            Both<Sample> loaded,
            @MayBeAbsent @Nullable Sample alone,
            double pcieShare,
            int queuePairs,
            @MayBeAbsent @Nullable Sum sum) {
        Side slowerSide() {
            return loaded.server().gbps < loaded.client().gbps ? Side.SERVER : Side.CLIENT;
        }

        double fastest() {
            return Math.max(loaded.client().gbps, loaded.server().gbps);
        }

        public Sample slower() {
            return loaded.at(slowerSide());
        }

        Bandwidth withAlone(Sample sample) {
            return new Bandwidth(loaded, sample, pcieShare, queuePairs, sum);
        }

        /** Keeps the better of two samples in each direction or, on EFA, the run with the better sum. */
        Bandwidth withRepeat(Both<Sample> again, @Nullable Sum sumAgain) {
            if (sum != null && sumAgain != null) {
                return sumAgain.gbps > sum.gbps ? new Bandwidth(again, alone, pcieShare, queuePairs, sumAgain) : this;
            }
            return new Bandwidth(
                    new Both<>(better(loaded.client(), again.client()), better(loaded.server(), again.server())),
                    alone,
                    pcieShare,
                    queuePairs,
                    sum);
        }

        private static Sample better(Sample one, Sample other) {
            return other.gbps > one.gbps ? other : one;
        }
    }
}
