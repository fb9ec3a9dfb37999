package io.verbs4j.bench.compare;

import io.verbs4j.bench.support.BenchException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Judges one JMH run against an earlier one. */
@Command(
        name = "compare",
        description =
                "Exits with 1 if a benchmark got slower beyond the noise or allocates more, and with 2 if the files cannot be compared.")
public final class CompareCommand implements Callable<Integer> {
    /** JMH's own bookkeeping shows as a fraction of a byte; the smallest object has 16. */
    private static final double ALLOCATION_NOISE_BYTES = 1;

    private static final double ALLOCATION_NOISE_SHARE = 0.25;

    @Parameters(index = "0", paramLabel = "BEFORE.json")
    Path beforeFile = Path.of("");

    @Parameters(index = "1", paramLabel = "AFTER.json")
    Path afterFile = Path.of("");

    @Option(
            names = "--tolerance",
            paramLabel = "PERCENT",
            description = "Smaller changes never count (default: ${DEFAULT-VALUE})")
    double tolerance = 10;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Print this help")
    boolean help;

    @Override
    public Integer call() {
        if (!Double.isFinite(tolerance) || tolerance < 0) {
            throw new BenchException("--tolerance takes a percentage of 0 or more, not " + tolerance + ".");
        }
        Map<String, Score> before = Score.readAll(beforeFile);
        Map<String, Score> after = Score.readAll(afterFile);
        if (Collections.disjoint(before.keySet(), after.keySet())) {
            throw new BenchException("The two files have no benchmark in common. Run both with the same options.");
        }
        boolean regressed = false;
        boolean judgedAny = false;
        for (Map.Entry<String, Score> entry : before.entrySet()) {
            Score later = after.remove(entry.getKey());
            if (later == null) {
                System.out.printf("%-28s only in %s%n", entry.getKey(), beforeFile);
            } else {
                judgedAny |= entry.getValue().doubt().or(later::doubt).isEmpty();
                regressed |= judge(entry.getKey(), entry.getValue(), later);
            }
        }
        after.keySet().forEach(name -> System.out.printf("%-28s only in %s%n", name, afterFile));
        if (!regressed && !judgedAny) {
            throw new BenchException(
                    "No benchmark's speed can be judged. Run both with -f 2 or more, on an idle machine.");
        }
        return regressed ? 1 : 0;
    }

    private boolean judge(String name, Score before, Score after) {
        if (!before.unit().equals(after.unit())) {
            throw new BenchException(name + " is in " + before.unit() + " before and " + after.unit()
                    + " after. Run both with the same -tu.");
        }
        double slowdown = before.higherIsBetter() ? before.value() / after.value() : after.value() / before.value();
        Optional<String> doubt = before.doubt().or(after::doubt);
        boolean beyondNoise = doubt.isEmpty()
                && Math.abs(after.value() - before.value()) > before.error() + after.error()
                && Math.max(slowdown, 1 / slowdown) > 1 + tolerance / 100;
        boolean slower = beyondNoise && slowdown > 1;
        boolean allocatesMore =
                after.allocated() > before.allocated() * (1 + ALLOCATION_NOISE_SHARE) + ALLOCATION_NOISE_BYTES;
        System.out.printf(
                Locale.ROOT,
                "%-28s %10.1f +- %-8.1f -> %10.1f +- %-8.1f %s  %s%s%n",
                name,
                before.value(),
                before.error(),
                after.value(),
                after.error(),
                after.unit(),
                doubt.map(reason -> "cannot judge: " + reason)
                        .orElse(slower ? "SLOWER" : beyondNoise ? "faster" : "same"),
                allocatesMore
                        ? String.format(
                                Locale.ROOT, ", ALLOCATES %.1f B/op, was %.1f", after.allocated(), before.allocated())
                        : "");
        return slower || allocatesMore;
    }
}
