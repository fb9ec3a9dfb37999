package io.verbs4j.perf;

import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.cli.Manual;
import io.verbs4j.perf.cli.Subcommand;
import io.verbs4j.perf.cli.ToolCommand;
import io.verbs4j.perf.host.InventoryReader;
import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.session.Sessions;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.RunInfo;
import io.verbs4j.perf.support.StandardOutput;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Picks a tool, runs it, and turns its failure into a message and an exit status. */
public final class Main {
    private Main() {}

    /** Called by the launcher with the jar's title, which names a tool unless the jar is verbs4j.jar. */
    public static void launch(@Nullable String title, String[] arguments) {
        // Starting JMX would add to the time that every command takes to start.
        System.getProperties().putIfAbsent("verbs4j.jmx", "false");
        Tool tool = title == null ? null : Tool.named(title);
        System.exit(
                tool == null
                        ? run(arguments, System.out, System.err)
                        : run(tool, List.of(arguments), System.out, System.err));
    }

    /** Runs the subcommand that the first argument names, and returns the exit status. */
    public static int run(String[] arguments, PrintStream out, PrintStream err) {
        String first = arguments.length == 0 ? "" : arguments[0];
        List<String> rest = List.of(arguments).subList(Math.min(1, arguments.length), arguments.length);
        Tool tool = Tool.named(first);
        if (tool != null) {
            return run(tool, rest, out, err);
        }
        Subcommand other = Subcommand.named(first);
        if (other != null) {
            Diagnostics diagnostics = new Diagnostics("verbs4j " + first, err);
            return guarded(() -> other.run(rest, out, diagnostics), other.errorStatus(), out, diagnostics);
        }
        if (Set.of("-h", "--help", "-V", "--version").contains(first)) {
            return guarded(() -> describe(first, out), 1, out, new Diagnostics("verbs4j", err));
        }
        err.println(first.isEmpty() ? "verbs4j: name a tool." : "verbs4j: there is no tool named '" + first + "'.");
        listCommands(err);
        return 1;
    }

    private static int describe(String flag, PrintStream out) {
        if (flag.equals("-h") || flag.equals("--help")) {
            listCommands(out);
        } else {
            out.println("verbs4j " + RunInfo.release());
        }
        return 0;
    }

    private static int run(Tool tool, List<String> arguments, PrintStream out, PrintStream err) {
        Diagnostics diagnostics = new Diagnostics(tool.command(), err);
        return guarded(
                () -> {
                    ToolCommand command = new ToolCommand(tool, arguments);
                    if (command.asksForHelp()) {
                        Manual.printHelp(tool, out);
                    } else if (command.asksForVersion()) {
                        out.println("Version: " + Version.NEWEST);
                        diagnostics.note("This is verbs4j " + RunInfo.release()
                                + ", which speaks the protocol of that perftest.");
                    } else {
                        Plan plan = command.plan();
                        command.warnings().forEach(diagnostics::warn);
                        Sessions.run(command, plan, out, diagnostics);
                    }
                    return 0;
                },
                1,
                out,
                diagnostics);
    }

    private static int guarded(IntSupplier work, int errorStatus, PrintStream out, Diagnostics diagnostics) {
        try {
            int status = work.getAsInt();
            if (out.checkError()) {
                // A failed check keeps its own status.
                diagnostics.error(StandardOutput.LOST);
                return status == 0 ? errorStatus : status;
            }
            if (status != errorStatus) {
                leaveCompletionMark();
            }
            return status;
        } catch (LibraryUnavailableException | NoSuchDeviceException failure) {
            diagnostics.error(failure.getMessage()
                    + (!InventoryReader.seesAnyDevice(Linux.SYSFS)
                            ? " To try verbs4j without RDMA hardware, run scripts/demo in its source tree."
                            : ""));
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            diagnostics.error(String.valueOf(failure.getMessage()));
        } catch (OutOfMemoryError full) {
            diagnostics.error(String.valueOf(ToolException.outOfMemory(full).getMessage()));
        } finally {
            out.flush();
        }
        return errorStatus;
    }

    /** Tells the launcher script that this run loaded the command's classes, so that its class archive is worth keeping. */
    private static void leaveCompletionMark() {
        String mark = System.getProperty("verbs4j.completionMark");
        try {
            if (mark != null) {
                Files.write(Path.of(mark), new byte[0]);
            }
        } catch (IOException unwritable) {
            // The next run then makes the archive again.
        }
    }

    private static void listCommands(PrintStream to) {
        to.println("Usage: verbs4j TOOL [OPTIONS] [HOST]");
        for (Tool tool : Tool.values()) {
            to.printf("  %-15s%s%n", tool.command(), tool.purpose());
        }
        for (Subcommand other : Subcommand.values()) {
            to.printf("  %-15s%s%n", other.command(), other.purpose());
        }
        to.println("'verbs4j TOOL --help' lists a tool's options.");
    }
}
