package io.verbs4j.bench.micro;

import io.verbs4j.Device;
import io.verbs4j.bench.support.BenchException;
import io.verbs4j.bench.support.Built;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** JMH's own command line, with allocation rates on by default. */
public final class JmhCommand {
    private JmhCommand() {}

    public static void run(String[] arguments) {
        try {
            CommandLineOptions given = new CommandLineOptions(arguments);
            if (given.shouldHelp()
                    || given.shouldList()
                    || given.shouldListWithParams()
                    || given.shouldListProfilers()
                    || given.shouldListResultFormats()) {
                org.openjdk.jmh.Main.main(arguments);
                return;
            }
            // A missing device is one message here, not a stack trace from every fork.
            for (String name : given.getParameter("device").orElse(List.of(""))) {
                Device device = Loopback.open(name);
                device.close();
            }
            ChainedOptionsBuilder options = new OptionsBuilder().parent(given).shouldFailOnError(true);
            if (given.getProfilers().isEmpty()) {
                options.addProfiler(GCProfiler.class);
            }
            if (!Files.exists(Built.baseline(JniVerbs.LIBRARY))) {
                System.err.println("Leaving out the JNI baseline: jmh-bench/build-baselines builds it.");
                options.exclude(JniBaseline.class.getName());
            }
            if (!Disni.isInstalled()) {
                System.err.println("Leaving out DiSNI: put the directory of its libdisni.so in LD_LIBRARY_PATH.");
                options.exclude(Disni.class.getName());
            }
            new Runner(options.build()).run();
        } catch (CommandLineOptionException | RunnerException | IOException failure) {
            throw new BenchException(
                    "JMH stopped: " + failure + ". -h lists its options, and -l the benchmarks.", failure);
        }
    }
}
