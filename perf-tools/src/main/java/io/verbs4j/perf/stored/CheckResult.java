package io.verbs4j.perf.stored;

import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.RunInfo;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code devices}, {@code doctor}, {@code verify} or {@code fabric}.
 *
 * @param status NOT_CHECKED if the run was cut short or could not begin, whatever it had found by then
 * @param findings every check of {@code doctor} and {@code verify}, and the warnings and notes of {@code fabric}
 * @param tests null unless it is a result of {@code fabric}
 */
public record CheckResult(
        String file,
        String kind,
        @Nullable RunInfo run,
        ExitStatus status,
        String verdict,
        List<Host> hosts,
        List<Suspect> suspects,
        List<Finding> findings,
        @Nullable TestStatistics tests)
        implements StoredResult {
    /** A host that took no part has no ports. */
    public record Host(String name, List<PortResult> ports) {}

    /**
     * Something that failed the run.
     *
     * @param keys one for each of its faults, which are the same in another run that has the same fault
     * @param port the port that is at fault, or one that shows the fault
     * @param reference a port to hold it against: a typical healthy one of its rail, or in {@code verify} the other end
     * @param partner the port with which to repeat the test
     */
    public record Suspect(
            String text,
            Set<String> keys,
            @Nullable PortResult port,
            @Nullable PortResult reference,
            @Nullable PortResult partner) {
        Suspect(String text, String key) {
            this(text, Set.of(key), null, null, null);
        }

        /** Returns the key of a failed check that names no port. They are numbered, so that a second one is a new fault. */
        static String nextKey(String check, List<Suspect> earlier) {
            return check + " #"
                    + earlier.stream()
                            .filter(each -> each.port == null && each.text.startsWith(check + ":"))
                            .count();
        }
    }

    /** Returns the keys of all the suspects. */
    public Set<String> faults() {
        return suspects.stream().flatMap(suspect -> suspect.keys.stream()).collect(Collectors.toSet());
    }

    public Stream<PortResult> ports() {
        return hosts.stream().flatMap(host -> host.ports.stream());
    }
}
