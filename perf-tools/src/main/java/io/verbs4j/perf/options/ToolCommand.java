package io.verbs4j.perf.options;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One tool's command line. */
public final class ToolCommand implements Planner {
    private final Tool tool;
    private final List<String> commandLine;
    private final List<String> effective;
    private final Arguments given;
    private final IgnoredOptions ignored;

    /** Those of the given options that change this run. */
    private final Arguments arguments;

    private byte @Nullable [] payload;

    public ToolCommand(Tool tool, List<String> commandLine) {
        this(tool, commandLine, commandLine);
    }

    /** The options are those that the user typed, and perhaps a default that follows from the device. */
    private ToolCommand(Tool tool, List<String> commandLine, List<String> options) {
        this.tool = tool;
        this.commandLine = commandLine;
        effective = options;
        given = Getopt.parse(options);
        ignored = new IgnoredOptions(tool, given);
        arguments = ignored.remaining();
    }

    /** Reads a value of -s as the tools do, for another command that has that option. */
    public static int parseSize(String size, int most) {
        return new Arguments(Map.of(Flag.SIZE, size), List.of()).integer(Flag.SIZE, 1, most, 0);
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
        Mode mode = ModeOptions.read(tool, arguments);
        Load load = LoadOptions.read(tool, mode, arguments);
        return new Plan(
                tool,
                mode,
                HostOptions.connectionPlan(arguments),
                LinkOptions.read(arguments),
                load,
                MemoryOptions.read(tool, mode, arguments, payload()),
                HostOptions.cores(arguments, load),
                ReportOptions.read(tool, load, arguments));
    }

    @Override
    public Planner preferring(Transport transport) {
        if (given.has(Flag.TRANSPORT) || transport == Transport.RC) {
            return this;
        }
        ToolCommand changed = new ToolCommand(
                tool,
                commandLine,
                Stream.concat(Stream.of(Flag.TRANSPORT.longName + "=" + transport), effective.stream())
                        .toList());
        changed.payload = payload;
        return changed;
    }

    /** Names the options that are valid, as in perftest, but change nothing in this run. */
    public List<String> warnings() {
        return ignored.warnings();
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
        options.addAll(given.longOptions(flag -> !flag.describesTest() && flag.appliesTo(peer.tool)));
        if (arguments.has(Flag.CM_ALL)) {
            options.add(Flag.CM_CONTROL.longName); // we listen through rdma_cm, whatever this client's queue pairs use
        }
        return replan(peer.tool, options);
    }

    @Override
    public Plan adoptLength(List<String> proposal) {
        List<String> options =
                proposed(proposal).arguments.longOptions(Set.of(Flag.ITERATIONS, Flag.DURATION, Flag.MARGIN)::contains);
        options.addAll(effective);
        return replan(tool, options);
    }

    /** Plans from other options, without reading the payload's file again. */
    private Plan replan(Tool other, List<String> options) {
        ToolCommand adopted = new ToolCommand(other, options);
        adopted.payload = payload;
        return adopted.plan();
    }

    /** A peer may describe the test, and nothing of our host: no file, device or address. */
    private static ToolCommand proposed(List<String> proposal) {
        Tool tool = proposal.isEmpty() ? null : Tool.named(proposal.getFirst());
        if (tool == null) {
            throw new ToolException("It names no tool of ours.");
        }
        ToolCommand peer = new ToolCommand(tool, proposal.subList(1, proposal.size()));
        if (!peer.arguments.operands().isEmpty()
                || !peer.given.longOptions(flag -> !flag.describesTest()).isEmpty()) {
            throw new ToolException("It sets options of our host.");
        }
        return peer;
    }

    private void refuseOtherToolsFlags() {
        for (Flag flag : Flag.values()) {
            if (arguments.has(flag) && !flag.appliesTo(tool)) {
                throw new ToolException(flag + " belongs to the " + flag.audience() + " tools. Drop it here.");
            }
        }
    }

    /** The file is read only once, since it may be a pipe. */
    private byte @Nullable [] payload() {
        Path file = arguments.path(Flag.PAYLOAD);
        if (file != null && payload == null) {
            payload = PayloadFile.read(file);
        }
        return payload;
    }
}
