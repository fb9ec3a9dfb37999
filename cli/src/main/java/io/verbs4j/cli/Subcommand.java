package io.verbs4j.cli;

import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** The commands of verbs4j beyond perftest's tools. */
public enum Subcommand {
    DEVICES("devices", "Lists the RDMA devices, their ports and their GIDs."),
    DOCTOR("doctor", "Checks what RDMA needs on this host or pod, and names the cure."),
    VERIFY("verify", "Tests every rail between this host and another."),
    FABRIC("fabric", "Tests pairs of many hosts, and names the culprit."),
    MONITOR("monitor", "Watches the ports, probes a few peers, and serves metrics."),
    KUBERNETES("kubernetes", "Runs fabric on a cluster's nodes for the Helm chart, and marks each node."),
    REPORT("report", "Draws stored results as one HTML page."),
    COMPARE("compare", "Prints what changed between two stored results, and fails on a regression.");

    /** A command whose fields picocli fills. */
    interface Action {
        /** Returns the exit status. */
        int run(RunInfo run, PrintStream out, Diagnostics diagnostics);

        default NamedFiles files() {
            return NamedFiles.NONE;
        }
    }

    private final String command;
    private final String purpose;

    Subcommand(String command, String purpose) {
        this.command = command;
        this.purpose = purpose;
    }

    public static @Nullable Subcommand named(String name) {
        return Arrays.stream(values())
                .filter(each -> each.command.equals(name))
                .findFirst()
                .orElse(null);
    }

    public String command() {
        return command;
    }

    public String purpose() {
        return purpose;
    }

    /** Returns the exit status for an error that stops the command, such as a bad option. */
    public int errorStatus() {
        return switch (this) {
            case DOCTOR, VERIFY, FABRIC, MONITOR, KUBERNETES, COMPARE -> ExitStatus.NOT_CHECKED.code;
            case DEVICES, REPORT -> 1;
        };
    }

    CommandSpec spec() {
        Action action = switch (this) {
            case DEVICES -> new DevicesCommand();
            case DOCTOR -> new DoctorCommand();
            case VERIFY -> new VerifyCommand();
            case FABRIC -> new FabricCommand();
            case MONITOR -> new MonitorCommand();
            case KUBERNETES -> new KubernetesCommand();
            case COMPARE -> new CompareCommand();
            case REPORT -> new ReportCommand();
        };
        CommandSpec spec = CommandSpec.forAnnotatedObject(action)
                .name("verbs4j " + command)
                .interpolateVariables(false);
        spec.addOption(CommandLine.Model.OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Print this help")
                .build());
        spec.usageMessage().description(purpose).sortOptions(false).width(120);
        spec.parser().expandAtFiles(false);
        return spec;
    }

    /** Returns the exit status. */
    public int run(List<String> arguments, PrintStream out, Diagnostics diagnostics) {
        CommandLine parser = new CommandLine(spec());
        // It reads on after a mistake, so that the files which the other options name are known.
        parser.getCommandSpec().parser().collectErrors(true);
        CommandLine.ParseResult parsed = parser.parseArgs(arguments.toArray(new String[0]));
        Action action = parser.getCommand();
        if (parsed.isUsageHelpRequested()) {
            parser.usage(out, CommandLine.Help.Ansi.OFF);
            return 0;
        }
        if (!parsed.errors().isEmpty()) {
            action.files().discardEarlierResults();
            Exception mistake = parsed.errors().getFirst();
            throw new ToolException(
                    mistake.getMessage() + ". 'verbs4j " + command + " --help' lists the options.", mistake);
        }
        action.files().requireDistinct();
        return action.run(RunInfo.startingNow(arguments), out, diagnostics);
    }
}
