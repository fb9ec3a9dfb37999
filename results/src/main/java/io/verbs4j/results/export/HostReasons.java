package io.verbs4j.results.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.PortResult;
import io.verbs4j.check.model.Section;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.net.MessageReader;
import io.verbs4j.tools.net.PeerException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes a line for each host that a run has something against. It has the name, the state, a reason that is short enough for a scheduler, and
 * the whole finding, with tabs between them.
 */
public final class HostReasons {
    private static final int LONGEST_REASON = 200;

    private HostReasons() {}

    /** A host gets its gravest finding. A fault of the switches is no host's, but one that several hosts show is each one's. */
    public static byte[] of(CheckRun result) {
        return lines(result, _ -> "");
    }

    /** Is like {@link #of}, with a line for every other host too. That says whether the run has shown it to be healthy.
     *
     * @param uncompared the hosts that cannot pass, since they needed a good host of their kind
     */
    public static byte[] ofEveryHost(CheckRun result, Set<String> uncompared) {
        List<Subject> faults = result.allFindings().stream()
                .filter(Finding::keepsFromPassing)
                .map(Finding::subject)
                .toList();
        Stream<Subject> unpaired = result.allFindings().stream()
                .filter(finding ->
                        finding.isUnchecked() && finding.subject().part().equals(Finding.UNPAIRED))
                .map(Finding::subject);
        Set<String> doubted = Stream.concat(faults.stream(), unpaired)
                .flatMap(subject -> subject.hosts().stream())
                .collect(Collectors.toSet());
        boolean anyCanPass = result.complete()
                && faults.stream().noneMatch(fault -> fault.hosts().isEmpty());
        return lines(
                result,
                host -> uncompared.contains(host.name())
                        ? line(
                                host.name(),
                                "not-judged",
                                "No good host of its kind took part, so a lost card or link would not have shown.",
                                "Test it when one is free, or pass --expect.")
                        : anyCanPass && !doubted.contains(host.name()) && hasPassedOnEveryPort(host)
                                ? line(host.name(), "passed", "Every port has passed.", "")
                                : line(
                                        host.name(),
                                        "not-judged",
                                        "A fault elsewhere, or the end of the run, kept it from being judged.",
                                        result.verdict()));
    }

    private static boolean hasPassedOnEveryPort(CheckRun.Host host) {
        List<PortResult> usable = host.ports().stream()
                .filter(port -> port.info().filter(PortInfo::isUsable).isPresent())
                .toList();
        return !usable.isEmpty() && usable.stream().allMatch(port -> port.state() == PortResult.State.PASSED);
    }

    private static String line(String... fields) {
        return Stream.of(fields).map(PeerException::harmless).collect(Collectors.joining("\t", "", "\n"));
    }

    private static byte[] lines(CheckRun result, Function<CheckRun.Host, String> withoutFinding) {
        Map<String, Finding> gravest = new HashMap<>();
        for (Finding finding : result.allFindings()) {
            Subject subject = finding.subject();
            if (finding.keepsFromPassing() && (subject.isOneHost() || subject.scope() == Subject.Scope.CLUSTER)) {
                subject.hosts()
                        .forEach(host -> gravest.merge(
                                host,
                                finding,
                                (one, other) -> other.action().compareTo(one.action()) > 0 ? other : one));
            }
        }
        return result.hosts().stream()
                .map(host -> {
                    Finding finding = gravest.get(host.name());
                    return finding == null
                            ? withoutFinding.apply(host)
                            : line(host.name(), stateOf(finding), shortened(finding.text()), finding.message());
                })
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }

    /** Keeps as many whole sentences as fit. */
    private static String shortened(String text) {
        int end = text.length() <= LONGEST_REASON ? -1 : text.lastIndexOf(". ", LONGEST_REASON);
        return end < 0 ? MessageReader.cut(text, LONGEST_REASON) : text.substring(0, end + 1);
    }

    private static String stateOf(Finding finding) {
        return switch (finding.action()) {
            case DRAIN -> "broken";
            case REPAIR -> "suspect";
            case RERUN, NONE ->
                Section.of(finding) == Section.ABSENT || finding.check().equals("start")
                        ? "did-not-start"
                        : "not-judged";
        };
    }
}
