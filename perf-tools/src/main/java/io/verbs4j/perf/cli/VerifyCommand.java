package io.verbs4j.perf.cli;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.Verdict;
import io.verbs4j.perf.verify.Verifier;
import io.verbs4j.perf.verify.VerifyDocument;
import io.verbs4j.perf.verify.VerifyText;
import java.io.PrintStream;
import java.time.Duration;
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
        VerifyText text = new VerifyText(out);
        Verdict verdict;
        try (ControlChannel channel = connect(verifier, port, diagnostics)) {
            Version.requireVerbs4j(channel, "verify");
            verdict = verifier.run(channel, json ? rail -> {} : text::printRail);
        } catch (ToolException | VerbsException failure) {
            verdict = Verdict.notStarted(failure);
        }
        if (json) {
            out.writeBytes(Documents.pretty(VerifyDocument.of(verdict)));
        } else {
            text.printVerdict(verdict);
        }
        return verdict.passed() ? 0 : 1;
    }

    private ControlChannel connect(Verifier verifier, int port, Diagnostics diagnostics) {
        verifier.checkHost();
        if (host != null) {
            return Rendezvous.dial(host, port, Duration.ofSeconds(waitSeconds));
        }
        try (Rendezvous rendezvous = Rendezvous.listening(port)) {
            diagnostics.note("Waiting on port " + port + " for 'verbs4j verify THIS_HOST'.");
            return rendezvous.meet(diagnostics::warn);
        }
    }
}
