package io.verbs4j.perf.cli;

import io.verbs4j.perf.plan.Tool;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The help, the man pages and the shell completion, all from the one table of flags. */
public final class Manual {
    private Manual() {}

    public static void printHelp(Tool tool, PrintStream out) {
        new CommandLine(specOf(tool, tool.command())).usage(out, CommandLine.Help.Ansi.OFF);
    }

    private static CommandSpec specOf(Tool tool, String name) {
        CommandSpec command = CommandSpec.create().name(name).interpolateVariables(false);
        command.usageMessage()
                .description(tool.purpose())
                .sortOptions(false)
                .abbreviateSynopsis(true)
                .width(120)
                .longOptionsMaxWidth(28);
        for (Flag flag : Flag.values()) {
            command.addOption(flag.specFor(tool));
        }
        return command.addPositional(PositionalParamSpec.builder()
                .index("0")
                .arity("0..1")
                .paramLabel("HOST")
                .type(String.class)
                .description("The server to test against. Without it, this side is the server")
                .build());
    }

    /** The build calls this with the distribution's {@code share} directory. */
    public static void main(String[] arguments) throws IOException {
        Path pages = Files.createDirectories(Path.of(arguments[0], "man/man1"));
        Path completions = Files.createDirectories(Path.of(arguments[0], "bash-completion/completions"));
        CommandLine all = new CommandLine(CommandSpec.create().name("verbs4j"));
        StringBuilder overview =
                heading("verbs4j", "Tests RDMA links.", "COMMAND [OPTIONS]").append(".SH COMMANDS\n");
        for (Tool tool : Tool.values()) {
            String name = tool.command().replace('-', '_');
            Files.writeString(pages.resolve(name + ".1"), page(tool, name));
            Files.writeString(completions.resolve(name), AutoComplete.bash(name, new CommandLine(specOf(tool, name))));
            all.addSubcommand(tool.command(), specOf(tool, tool.command()));
            entry(overview, tool.command(), tool.purpose() + " See " + name + "(1).");
        }
        for (Subcommand other : Subcommand.values()) {
            all.addSubcommand(other.command(), other.spec());
            entry(overview, other.command(), other.purpose() + " --help lists its options.");
        }
        Files.writeString(pages.resolve("verbs4j.1"), overview);
        Files.writeString(completions.resolve("verbs4j"), AutoComplete.bash("verbs4j", all));
    }

    private static CharSequence page(Tool tool, String name) {
        StringBuilder page = heading(name, tool.purpose(), "[OPTIONS] [HOST]")
                .append(
                        ".SH DESCRIPTION\nWithout a host this side is the server. The other side may be verbs4j or perftest.\n")
                .append(".SH OPTIONS\n");
        for (Flag flag : Flag.values()) {
            if (flag.appliesTo(tool)) {
                String names = flag.shortName.isEmpty() ? flag.longName : flag.shortName + ", " + flag.longName;
                entry(page, (names + " " + flag.parameter).strip(), flag.describe(tool) + ".");
            }
        }
        return page.append(".SH EXIT STATUS\n0 on success, and 1 on any failure.\n.SH SEE ALSO\n.BR verbs4j (1)\n");
    }

    private static StringBuilder heading(String name, String purpose, String synopsis) {
        return new StringBuilder(".TH " + name.toUpperCase(Locale.ROOT) + " 1 \"\" verbs4j\n.SH NAME\n" + name + " \\- "
                + purpose + "\n.SH SYNOPSIS\n.B " + name + "\n" + synopsis + "\n");
    }

    private static void entry(StringBuilder page, String term, String text) {
        page.append(".TP\n.B " + term.replace("-", "\\-") + "\n\\&" + text.replace("-", "\\-") + "\n");
    }
}
