package io.verbs4j.perf.options;

import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.tools.support.ToolException;
import java.util.List;

/** Reads the options that choose the kind of test, and refuses those that cannot go together. */
final class ModeOptions {
    private ModeOptions() {}

    static Mode read(Tool tool, Arguments arguments) {
        Verb verb = tool.defaultVerb();
        if (verb.isAtomic()) {
            verb = Verb.valueOf(arguments.choice(Flag.ATOMIC, verb.name(), "CMP_AND_SWAP", "FETCH_AND_ADD"));
        } else if (arguments.has(Flag.IMMEDIATE)) {
            verb = Verb.WRITE_WITH_IMMEDIATE;
        } else if (arguments.has(Flag.SEND_IMMEDIATE)) {
            verb = Verb.SEND_WITH_IMMEDIATE;
        }
        Transport transport = Transport.valueOf(arguments.choice(
                Flag.TRANSPORT, arguments.has(Flag.UNSOLICITED) ? "SRD" : "RC", "RC", "UC", "UD", "SRD"));
        arguments.requireWith(Flag.UNSOLICITED, Flag.IMMEDIATE);
        if (arguments.has(Flag.UNSOLICITED) && transport != Transport.SRD) {
            throw new ToolException("Only SRD queue pairs have " + Flag.UNSOLICITED + ". Drop it, or -c.");
        }
        if (transport == Transport.SRD && (arguments.has(Flag.CM_ALL) || arguments.has(Flag.CM_CONTROL))) {
            throw new ToolException("EFA, which SRD runs on, has no rdma_cm. Drop -R and -z.");
        }
        if (arguments.has(Flag.MULTICAST)) {
            transport = Transport.UD;
            arguments.refuseTogether(Flag.MULTICAST, Flag.BIDIRECTIONAL);
            arguments.refuseTogether(Flag.MULTICAST, Flag.DUAL_PORT);
            requireOneQueuePair(arguments, "A multicast test");
        }
        if (!transport.offers(verb)) {
            throw new ToolException(transport + " queue pairs have no " + verb.plural()
                    + (transport == Transport.SRD ? ", and EFA has no others. Choose another tool." : ". Pass -c RC."));
        }
        if (arguments.has(Flag.CM_ALL)) {
            requireCmOffers(transport, arguments);
        }
        if (arguments.has(Flag.EVENTS) && tool.pingPongs() && verb == Verb.WRITE) {
            throw new ToolException("A plain write raises no event at its target, so -e needs --write_with_imm here.");
        }
        if (arguments.has(Flag.VALIDATE) && verb.isAtomic()) {
            throw new ToolException("--data_validation is unsupported for atomics. Check the link with ib-write-bw.");
        }
        if (arguments.has(Flag.BIDIRECTIONAL) && arguments.has(Flag.ENDLESS) && verb.needsReceives()) {
            throw new ToolException("--run_infinitely with -b works only for verbs without receives. Use a long -D.");
        }
        arguments.refuseTogether(Flag.VALIDATE, Flag.ENDLESS);
        return new Mode(
                verb,
                transport,
                arguments.has(Flag.BIDIRECTIONAL),
                arguments.has(Flag.REVERSED),
                arguments.has(Flag.EVENTS),
                arguments.has(Flag.VALIDATE),
                arguments.has(Flag.PRIME) && tool.measuresBandwidth() && !verb.needsReceives(),
                arguments.has(Flag.DUAL_PORT),
                arguments.has(Flag.MULTICAST),
                !arguments.has(Flag.OLD_POST),
                arguments.has(Flag.UNSOLICITED));
    }

    private static void requireCmOffers(Transport transport, Arguments arguments) {
        arguments.refuseTogether(Flag.CM_ALL, Flag.MULTICAST);
        arguments.refuseTogether(Flag.CM_ALL, Flag.DUAL_PORT);
        if (transport == Transport.UC) {
            throw new ToolException("rdma_cm connects no UC queue pairs. Use -z in place of -R, or another -c.");
        }
        if (transport == Transport.UD) {
            for (Flag flag : List.of(
                    Flag.TYPE_OF_SERVICE, Flag.SERVICE_LEVEL, Flag.TRAFFIC_CLASS, Flag.FLOW_LABEL, Flag.HOP_LIMIT)) {
                if (arguments.has(flag)) {
                    throw new ToolException(
                            flag + " is unsupported with -R and -c UD. Drop -R, and use -S or --tclass.");
                }
            }
            requireOneQueuePair(arguments, "-R with -c UD");
        }
    }

    private static void requireOneQueuePair(Arguments arguments, String subject) {
        if (arguments.integer(Flag.QUEUE_PAIRS, 1, LoadOptions.MAX_QUEUE_PAIRS, 1) > 1) {
            throw new ToolException(subject + " has one queue pair. Drop " + Flag.QUEUE_PAIRS + ".");
        }
    }
}
