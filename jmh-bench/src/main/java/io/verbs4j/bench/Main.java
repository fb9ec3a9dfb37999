package io.verbs4j.bench;

import io.verbs4j.VerbsException;
import io.verbs4j.bench.compare.CompareCommand;
import io.verbs4j.bench.micro.JmhCommand;
import io.verbs4j.bench.support.BenchException;
import io.verbs4j.bench.versus.StreamsCommand;
import io.verbs4j.bench.versus.TransportCommand;
import io.verbs4j.bench.versus.VersusCommand;
import java.util.Arrays;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** {@code compare}, {@code versus}, {@code transport} and {@code streams} are ours; any other command line is JMH's. Exit 2 means that nothing was judged. */
public final class Main {
    private static final int TROUBLE = 2;

    private Main() {}

    public static void main(String[] arguments) {
        String first = arguments.length == 0 ? "" : arguments[0];
        Callable<Integer> own = switch (first) {
            case "compare" -> new CompareCommand();
            case "versus" -> new VersusCommand();
            case "transport" -> new TransportCommand();
            case "streams" -> new StreamsCommand();
            default -> null;
        };
        if (own == null) {
            try {
                JmhCommand.run(arguments);
                exit(0);
            } catch (BenchException | VerbsException failure) {
                System.exit(report(failure));
            }
        }
        exit(new CommandLine(own)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (failure instanceof BenchException || failure instanceof VerbsException) {
                        return report(failure);
                    }
                    throw failure;
                })
                .execute(Arrays.copyOfRange(arguments, 1, arguments.length)));
    }

    private static void exit(int status) {
        boolean lost = status == 0 && System.out.checkError();
        System.exit(
                lost ? report(new BenchException("Cannot write to standard output, so results were lost.")) : status);
    }

    private static int report(Exception failure) {
        System.err.println("benchmarks: " + failure.getMessage());
        return TROUBLE;
    }
}
