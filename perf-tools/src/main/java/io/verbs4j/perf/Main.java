package io.verbs4j.perf;

import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.cli.ToolCommand;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.report.Advice;
import io.verbs4j.perf.report.TextReport;
import io.verbs4j.perf.session.Session;
import java.io.PrintStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Picks a tool, runs it, and turns its failure into a message and an exit status. */
public final class Main {
    private Main() {}

    /** Called by the launcher with the jar's title, which names a tool unless the jar is verbs4j.jar. */
    public static void launch(@Nullable String title, String[] arguments) {
        Tool tool = title == null ? null : Tool.named(title);
        System.exit(
                tool == null ? run(arguments, System.out, System.err) : run(tool, arguments, System.out, System.err));
    }

    /** Runs the subcommand that the first argument names, and returns the exit status. */
    public static int run(String[] arguments, PrintStream out, PrintStream err) {
        String first = arguments.length == 0 ? "" : arguments[0];
        Tool tool = Tool.named(first);
        if (tool != null) {
            return run(tool, Arrays.copyOfRange(arguments, 1, arguments.length), out, err);
        }
        if (first.equals("-h") || first.equals("--help")) {
            listTools(out);
            return 0;
        }
        err.println(first.isEmpty() ? "verbs4j: name a tool." : "verbs4j: there is no tool named '" + first + "'.");
        listTools(err);
        return 1;
    }

    private static int run(Tool tool, String[] arguments, PrintStream out, PrintStream err) {
        Advice advice = new Advice(tool.command(), err);
        try {
            ToolCommand command = new ToolCommand(tool, arguments);
            if (command.asksForHelp()) {
                command.printHelp(out);
                return 0;
            }
            Plan plan = command.plan();
            Session.run(plan, new TextReport(plan, out), advice);
            return 0;
        } catch (LibraryUnavailableException | NoSuchDeviceException failure) {
            advice.error(failure.getMessage()
                    + " To try verbs4j without RDMA hardware, run scripts/demo in its source tree.");
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            advice.error(String.valueOf(failure.getMessage()));
        } finally {
            out.flush();
        }
        return 1;
    }

    private static void listTools(PrintStream to) {
        to.println("Usage: verbs4j TOOL [OPTIONS] [HOST]");
        for (Tool tool : Tool.values()) {
            to.printf("  %-14s%s%n", tool.command(), tool.purpose());
        }
        to.println("'verbs4j TOOL --help' lists a tool's options.");
    }
}
