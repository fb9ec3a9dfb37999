package io.verbs4j.perf.cli;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.inspect.Finding;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Json;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.RailResult;
import io.verbs4j.perf.verify.Verdict;
import io.verbs4j.perf.verify.Verifier;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code verbs4j verify}. */
final class VerifyCommand implements Subcommand.Action {
    @Parameters(
            arity = "0..1",
            paramLabel = "HOST",
            description = "The other side. Without it, this side waits for that")
    @Nullable
    String host;

    @Mixin
    PairOptions pair = new PairOptions();

    @Option(names = "--wait", paramLabel = "SECONDS", description = "How long to try HOST, or its name (default: 10)")
    int waitSeconds = 10;

    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Override
    public int run(PrintStream out, Diagnostics diagnostics) {
        PairOptions.require(waitSeconds >= 0, "--wait", "a number of seconds");
        Verifier verifier = pair.verifier();
        int port = pair.port();
        Verdict verdict;
        try (ControlChannel channel = meet(verifier, port, diagnostics)) {
            Version.requireVerbs4j(channel, "verify");
            verdict = verifier.run(channel, json ? rail -> {} : rail -> rail.print(out));
        } catch (ToolException | VerbsException failure) {
            verdict = new Verdict(List.of(Finding.fail("start", String.valueOf(failure.getMessage()))), List.of());
        }
        if (json) {
            out.writeBytes(Json.write(Json.document(
                    "verify",
                    "passed",
                    verdict.passed(),
                    "findings",
                    verdict.findings().stream().map(Finding::json).toList(),
                    "rails",
                    verdict.rails().stream().map(RailResult::json).toList())));
        } else {
            verdict.findings().forEach(finding -> out.println(finding.line()));
            out.println(verdict.summary());
        }
        return verdict.passed() ? 0 : 1;
    }

    private ControlChannel meet(Verifier verifier, int port, Diagnostics diagnostics) {
        verifier.check();
        if (host != null) {
            return Rendezvous.dial(host, port, Duration.ofSeconds(waitSeconds));
        }
        try (Rendezvous rendezvous = Rendezvous.listening(port)) {
            diagnostics.note("Waiting on port " + port + " for 'verbs4j verify THIS_HOST'.");
            return rendezvous.meet(diagnostics::warn);
        }
    }
}
