package io.verbs4j.perf.cli;

import io.verbs4j.Mtu;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.plan.CpuList;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.plan.Unit;
import java.io.PrintStream;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** One tool's command line. */
public final class ToolCommand {
    private static final int DEFAULT_TCP_PORT = 18515;

    private final Tool tool;
    private final CommandLine parser;
    private final Arguments arguments;

    public ToolCommand(Tool tool, String[] words) {
        this.tool = tool;
        // Every value is a string here, and loading picocli's other converters pulls in java.sql and java.time.
        System.setProperty("picocli.converters.excludes", ".*");
        CommandSpec command = CommandSpec.create().name(tool.command()).interpolateVariables(false);
        command.usageMessage()
                .description(tool.purpose())
                .sortOptions(false)
                .abbreviateSynopsis(true)
                .width(110);
        command.parser()
                .abbreviatedOptionsAllowed(true)
                .overwrittenOptionsAllowed(true)
                .expandAtFiles(false);
        for (Flag flag : Flag.values()) {
            command.addOption(flag.specFor(tool));
        }
        command.addPositional(PositionalParamSpec.builder()
                .index("0")
                .arity("0..1")
                .paramLabel("HOST")
                .type(String.class)
                .description("The server to test against. Without it, this side is the server")
                .build());
        parser = new CommandLine(command);
        try {
            arguments = new Arguments(parser.parseArgs(words));
        } catch (CommandLine.ParameterException mistake) {
            throw new ToolException(
                    mistake.getMessage() + ". '" + tool.command() + " --help' lists the options.", mistake);
        }
    }

    public boolean asksForHelp() {
        return arguments.has(Flag.HELP);
    }

    public void printHelp(PrintStream out) {
        parser.usage(out, CommandLine.Help.Ansi.OFF);
    }

    public Plan plan() {
        refuseOtherToolsFlags();
        Load load = LoadOptions.read(tool, arguments);
        return new Plan(
                tool,
                host(),
                arguments.integer(Flag.TCP_PORT, 1, 65535, DEFAULT_TCP_PORT),
                link(),
                load,
                cores(load),
                arguments.has(Flag.GIGABITS) ? Unit.GIGABITS : Unit.MEBIBYTES);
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
        boolean counts = flag == Flag.QUEUE_PAIRS || flag == Flag.POST_LIST || flag == Flag.SIGNAL_EVERY;
        return counts && "1".equals(arguments.text(flag));
    }

    private @Nullable String host() {
        String host = arguments.parsed().<@Nullable String>matchedPositionalValue(0, null);
        if (host != null && host.isBlank()) {
            throw new ToolException("The host is empty. Name the server, or leave the argument out to be the server.");
        }
        return host;
    }

    private Link link() {
        Integer mtu = arguments.optional(Flag.MTU, 256, 4096);
        return new Link(
                arguments.text(Flag.DEVICE),
                arguments.optional(Flag.PORT, 1, 255),
                arguments.optional(Flag.GID_INDEX, 0, 255),
                mtu == null ? null : Mtu.ofBytes(mtu),
                arguments.optional(Flag.INLINE, 0, 1024),
                arguments.optional(Flag.OUTSTANDING_READS, 1, Integer.MAX_VALUE));
    }

    private Cores cores(Load load) {
        arguments.refuseTogether(Flag.PIN_CORES, Flag.NUMA_NODE);
        arguments.refuseTogether(Flag.DISABLE_NUMA, Flag.NUMA_NODE);
        int threads = arguments.integer(Flag.THREADS, 1, 1024, 1);
        if (threads > load.queuePairs()) {
            throw new ToolException(
                    "Each thread needs a queue pair of its own: pass -q " + threads + " to both sides.");
        }
        String list = arguments.text(Flag.PIN_CORES);
        List<Integer> pinned = list == null ? List.of() : CpuList.parse(list);
        if (list != null && pinned.size() < threads) {
            throw new ToolException(
                    threads + " threads need as many cores in " + Flag.PIN_CORES + ", not '" + list + "'.");
        }
        return new Cores(
                threads, pinned, arguments.optional(Flag.NUMA_NODE, 0, 1023), !arguments.has(Flag.DISABLE_NUMA));
    }
}
