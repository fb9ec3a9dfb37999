package io.verbs4j.perf.cli;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.support.ToolException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;

/** One tool's command line. */
public final class ToolCommand implements Planner {
    private final Tool tool;
    private final List<String> commandLine;
    private final Arguments arguments;

    public ToolCommand(Tool tool, List<String> commandLine) {
        this.tool = tool;
        this.commandLine = commandLine;
        arguments = Getopt.parse(commandLine);
    }

    public boolean asksForHelp() {
        return arguments.has(Flag.HELP);
    }

    public boolean asksForVersion() {
        return arguments.has(Flag.VERSION);
    }

    @Override
    public Plan plan() {
        refuseOtherToolsFlags();
        Mode mode = mode();
        Load load = LoadOptions.read(tool, mode, arguments);
        return new Plan(
                tool,
                mode,
                HostOptions.connectionPlan(arguments),
                HostOptions.link(arguments),
                load,
                HostOptions.memory(tool, mode, arguments),
                HostOptions.cores(arguments, load),
                ReportOptions.read(tool, load, arguments));
    }

    /** Names the options that are valid, as in perftest, but change nothing in this run. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        List<String> path =
                arguments.longOptions(EnumSet.of(
                        Flag.GID_INDEX,
                        Flag.MTU,
                        Flag.SERVICE_LEVEL,
                        Flag.TRAFFIC_CLASS,
                        Flag.FLOW_LABEL,
                        Flag.PARTITION)::contains);
        if (arguments.has(Flag.CM_ALL) && !path.isEmpty()) {
            warnings.add("Under -R, rdma_cm chooses the path, so this has no effect: " + String.join(" ", path) + ".");
        }
        for (Flag[] needs : new Flag[][] {
            {Flag.CPU_USE, Flag.DURATION},
            {Flag.REPORT_BOTH, Flag.BIDIRECTIONAL},
            {Flag.JSON_FILE, Flag.JSON},
            {Flag.BURST, Flag.RATE_LIMIT},
            {Flag.RATE_UNITS, Flag.RATE_LIMIT}
        }) {
            if (arguments.has(needs[0]) && !arguments.has(needs[1])) {
                warnings.add(needs[0] + " has no effect without " + needs[1] + ".");
            }
        }
        return warnings;
    }

    @Override
    public List<String> commandLine() {
        return commandLine;
    }

    @Override
    public List<String> proposal() {
        List<String> options = arguments.longOptions(Flag::describesTest);
        options.addFirst(tool.command());
        return options;
    }

    @Override
    public Plan planOf(List<String> proposal) {
        return proposed(proposal).plan();
    }

    @Override
    public Plan adopt(List<String> proposal) {
        ToolCommand peer = proposed(proposal);
        List<String> options = peer.arguments.longOptions(Flag::describesTest);
        options.addAll(arguments.longOptions(flag -> !flag.describesTest() && flag.appliesTo(peer.tool)));
        if (arguments.has(Flag.CM_ALL)) {
            options.add(Flag.CM_CONTROL.longName); // we listen through rdma_cm, whatever this client's queue pairs use
        }
        return new ToolCommand(peer.tool, options).plan();
    }

    /** A peer may describe the test, and nothing of our host: no file, device or address. */
    private static ToolCommand proposed(List<String> proposal) {
        Tool tool = proposal.isEmpty() ? null : Tool.named(proposal.getFirst());
        if (tool == null) {
            throw new ToolException("It names no tool of ours.");
        }
        ToolCommand peer = new ToolCommand(tool, proposal.subList(1, proposal.size()));
        if (!peer.arguments.operands().isEmpty()
                || !peer.arguments.longOptions(flag -> !flag.describesTest()).isEmpty()) {
            throw new ToolException("It sets options of our host.");
        }
        return peer;
    }

    private void refuseOtherToolsFlags() {
        for (Flag flag : Flag.values()) {
            if (arguments.has(flag) && !flag.appliesTo(tool) && !asksForNothing(flag)) {
                throw new ToolException(flag + " belongs to the " + flag.audience() + " tools. Drop it here.");
            }
        }
    }

    /** Scripts pass one set of flags to every tool, and perftest lets these values through. */
    private boolean asksForNothing(Flag flag) {
        boolean counts = flag == Flag.QUEUE_PAIRS
                || flag == Flag.POST_LIST
                || flag == Flag.SIGNAL_EVERY
                || flag == Flag.RECEIVE_LIST;
        return counts && "1".equals(arguments.text(flag));
    }

    private Mode mode() {
        Verb verb = tool.defaultVerb();
        if (verb.isAtomic()) {
            verb = Verb.valueOf(arguments.choice(Flag.ATOMIC, verb.name(), "CMP_AND_SWAP", "FETCH_AND_ADD"));
        } else if (arguments.has(Flag.IMMEDIATE)) {
            verb = Verb.WRITE_WITH_IMMEDIATE;
        }
        Transport transport = Transport.valueOf(arguments.choice(Flag.TRANSPORT, "RC", "RC", "UC", "UD"));
        if (!transport.offers(verb)) {
            throw new ToolException(transport + " queue pairs have no " + verb.plural() + ". Pass -c RC.");
        }
        if (transport != Transport.RC && arguments.has(Flag.CM_ALL)) {
            throw new ToolException("-R with -c " + transport + " is unsupported. Use -z, or -c RC.");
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
                arguments.has(Flag.PRIME) && tool.measuresBandwidth() && !verb.needsReceives());
    }
}
