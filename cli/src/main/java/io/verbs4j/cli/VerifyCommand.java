package io.verbs4j.cli;

import io.verbs4j.VerbsException;
import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.json.VerifyDocument;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.verify.LocalHost;
import io.verbs4j.check.verify.PairMeasurement;
import io.verbs4j.check.verify.PairTest;
import io.verbs4j.check.verify.Verdict;
import io.verbs4j.check.verify.VerifyText;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.results.export.Exports;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.Rendezvous;
import io.verbs4j.tools.net.Token;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.OutputFile;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.StopSignal;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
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

    @Option(names = "--json-file", paramLabel = "FILE", description = "Write the JSON to this file")
    @Nullable
    Path jsonFile;

    @Mixin
    ExportOptions exports = new ExportOptions();

    @Override
    public NamedFiles files() {
        return new NamedFiles(pair.judging.inputsWith(pair.token.file), exports.outputsWith(jsonFile), true);
    }

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {
        Exports files = exports.open(Subcommand.VERIFY, run, diagnostics);
        OutputFile stored = files.clear(jsonFile);
        return files.guard(() -> test(run, diagnostics, result -> {
            if (!json) {
                new VerifyText(out).print(result);
            }
            if (stored != null) {
                files.add(stored, last -> Documents.pretty(VerifyDocument.of(last)));
            }
            CheckRun written = files.write(result);
            if (json) {
                out.writeBytes(Documents.pretty(VerifyDocument.of(written)));
            }
            out.flush();
            return written.status();
        }));
    }

    /** Reports while it still holds back a signal, after which the JVM would exit. */
    private ExitStatus test(RunInfo run, Diagnostics diagnostics, Function<CheckRun, ExitStatus> report) {
        PairOptions.require(waitSeconds >= 0, "--wait", "a number of seconds");
        LocalHost.Options options = pair.options();
        int port = pair.port();
        Token token = pair.token.read();
        Design design = pair.judging.design();
        try (ControlChannel channel = connect(options, port, token, diagnostics);
                StopSignal stop = new StopSignal();
                LocalHost local = new LocalHost(options, design, Linux.SYSFS)) {
            PairTest test = new PairTest(channel, local);
            diagnostics.note("Testing with "
                    + test.offers().at(test.side().other()).inventory().host() + ".");
            CompletableFuture<PairMeasurement> running = CompletableFuture.supplyAsync(
                    test::run, Thread.ofPlatform().daemon().name("verbs4j-pair")::start);
            PairMeasurement measured = stop.await(running, Deadline.after(ControlChannel.WHILE_PEER_LIVES))
                    ? running.join()
                    : test.stoppedBy("A signal stopped the test before its end.");
            return report.apply(new Verdict(test.offers(), measured, test.side()).toRun(run));
        } catch (ToolException | VerbsException failure) {
            return report.apply(Verdict.notStarted(run, failure));
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted.", interrupted);
        }
    }

    private ControlChannel connect(
            LocalHost.Options options, int port, @Nullable Token token, Diagnostics diagnostics) {
        options.check();
        if (host != null) {
            return greeted(Rendezvous.dial(host, port, Duration.ofSeconds(waitSeconds)), token);
        }
        try (Rendezvous rendezvous = Rendezvous.listening(port)) {
            diagnostics.note("Waiting on port " + port + " for 'verbs4j verify THIS_HOST'.");
            while (true) {
                ControlChannel channel = rendezvous.meet(diagnostics::warn);
                try {
                    return greeted(channel, token);
                } catch (ToolException refused) {
                    if (token == null) {
                        throw refused;
                    }
                    diagnostics.warn("Refused a connection, and still listening. " + refused.getMessage());
                }
            }
        }
    }

    private static ControlChannel greeted(ControlChannel channel, @Nullable Token token) {
        try {
            Version.requireVerbs4j(channel, "verify", token);
            return channel;
        } catch (ToolException failure) {
            channel.close();
            throw failure;
        }
    }
}
