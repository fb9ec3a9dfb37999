package io.verbs4j.perf.plan;

import io.verbs4j.tools.net.ConnectionPlan;
import io.verbs4j.tools.support.ToolException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Everything that one side needs to know to run a test, checked for consistency. */
public record Plan(
        Tool tool,
        Mode mode,
        ConnectionPlan connectionPlan,
        Link link,
        Load load,
        Memory memory,
        Cores cores,
        Reporting reporting) {
    public boolean listens() {
        return connectionPlan.host() == null;
    }

    /** Whether this side has the server's part in the test, which --reversed gives to the side that connects. */
    public boolean isServer() {
        return listens() != mode.reversed();
    }

    private boolean bothPost() {
        return mode.bidirectional() || tool.pingPongs();
    }

    /** Whether this side posts requests. */
    public boolean posts() {
        return !isServer() || bothPost();
    }

    /** Whether the peer does. */
    public boolean isTarget() {
        return isServer() || bothPost();
    }

    /** Whether this side takes completions for the peer's messages. */
    public boolean receives() {
        return isTarget() && mode.verb().needsReceives();
    }

    /** Whether this side only offers its memory, so that the length of the run is the peer's affair. */
    public boolean isPassive() {
        return !posts() && !receives();
    }

    /** Whether the target of a request has no part in it, so that it need not know how many there are. */
    public boolean isOneSided() {
        return !tool.pingPongs() && !mode.verb().needsReceives();
    }

    /** Whether the target watches its memory for each message's last byte. */
    public boolean watchesMemory() {
        return tool.pingPongs() && mode.verb() == Verb.WRITE;
    }

    /** Whether rdma_cm connects the test's queue pairs, as -R asks. */
    public boolean connectsThroughCm() {
        return connectionPlan.carrier() == ConnectionPlan.Carrier.CM_ALL;
    }

    /** Returns how many latency samples this side keeps one by one, for -H or -U. */
    public int listedSamples() {
        return posts() && reporting.samples().listed() ? (int) load.bound().iterations() : 0;
    }

    /** Cuts the sizes down to what one datagram carries. Other limits may differ between the sides, so there it refuses larger sizes. */
    public Plan within(int largest) {
        if (load.largestSize() <= largest) {
            return this;
        }
        boolean onePacket = mode.transport() == Transport.UD
                || (mode.transport() == Transport.SRD && mode.verb().sends());
        if (load.sizes().chosen() || !onePacket) {
            throw new ToolException(
                    mode.transport() == Transport.UD
                            ? "A datagram carries at most the MTU, which is " + largest
                                    + " bytes here. Pass a smaller -s, or another -c."
                            : "This port carries at most " + largest + " bytes in each of these "
                                    + mode.verb().plural() + ". Pass a smaller -s.");
        }
        List<Integer> sizes = load.sizes().all()
                ? load.sizes().list().stream().filter(size -> size <= largest).toList()
                : List.of(largest);
        return new Plan(tool, mode, connectionPlan, link, load.withSizes(sizes), memory, cores, reporting);
    }

    /** What both sides must agree on, by the name of its option. */
    public Map<String, String> terms() {
        Load.Bound bound = load.bound();
        Map<String, String> terms = new LinkedHashMap<>();
        terms.put("-c", mode.transport().name());
        terms.put("-a", onOrOff(load.sizes().all()));
        terms.put("-s", load.sizes().all() ? "unset" : Integer.toString(load.largestSize()));
        terms.put("-n", load.isTimed() ? "unset" : Long.toString(bound.iterations()));
        terms.put("-D", load.isTimed() && !bound.endless() ? Integer.toString(bound.seconds()) : "unset");
        terms.put("-q", Integer.toString(load.queuePairs()));
        terms.put("-O", onOrOff(mode.dualPort()));
        terms.put("-g", onOrOff(mode.multicast()));
        terms.put("-b", onOrOff(mode.bidirectional()));
        terms.put("-A", mode.verb().isAtomic() ? mode.verb().name() : "unset");
        terms.put("-R", onOrOff(connectsThroughCm()));
        terms.put("--write_with_imm", onOrOff(mode.verb() == Verb.WRITE_WITH_IMMEDIATE));
        terms.put("--unsolicited_write", onOrOff(mode.unsolicited()));
        terms.put("--send_with_imm", onOrOff(mode.verb() == Verb.SEND_WITH_IMMEDIATE));
        terms.put("--report-per-port", onOrOff(reporting.perPort()));
        terms.put("--reversed", onOrOff(mode.reversed()));
        terms.put("--run_infinitely", onOrOff(bound.endless()));
        terms.put("--data_validation", onOrOff(mode.validates()));
        terms.put(
                "-l, with -b and --data_validation,",
                mode.validates() && mode.bidirectional() ? Integer.toString(load.postList()) : "unset");
        return terms;
    }

    private static String onOrOff(boolean on) {
        return on ? "on" : "off";
    }
}
