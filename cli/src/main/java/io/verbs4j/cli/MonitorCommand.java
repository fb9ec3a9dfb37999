package io.verbs4j.cli;

import io.verbs4j.check.monitor.Monitor;
import io.verbs4j.check.peers.Peer;
import io.verbs4j.check.peers.PeerList;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code verbs4j monitor}. */
final class MonitorCommand implements Subcommand.Action {
    private static final int MAX_RATE = 10;
    private static final Duration GRACE_OF_LISTED = Duration.ofSeconds(20);

    /** A new pod takes a while to appear in DNS, and three caches keep an old one for half a minute each. */
    private static final Duration GRACE_OF_DISCOVERED = Duration.ofMinutes(2);

    @Option(
            names = "--peers",
            paramLabel = "FILE_OR_LIST",
            description = "The hosts to probe in turn, as a file or with commas; it may include this one")
    @Nullable
    String peers;

    @Option(
            names = "--discover",
            paramLabel = "NAME",
            description = "Probe the addresses of this DNS name, such as a headless Service's")
    @Nullable
    String discover;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "N",
            description = "TCP port on which the monitors meet (default: 18516)")
    int port = 18516;

    @Mixin
    TokenOption token = new TokenOption();

    @Option(
            names = "--metrics-address",
            paramLabel = "ADDRESS",
            description = "Where to serve /metrics and /healthz (default: 127.0.0.1)")
    String metricsAddress = "127.0.0.1";

    @Option(names = "--metrics-port", paramLabel = "N", description = "TCP port of those pages (default: 18517)")
    int metricsPort = 18517;

    @Option(names = "--probe-rate", paramLabel = "N", description = "Probes a second on each rail (default: 1)")
    int rate = 1;

    @Mixin
    DeviceOptions devices = new DeviceOptions();

    @Mixin
    PathOptions path = new PathOptions();

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {
        PairOptions.require(rate >= 1 && rate <= MAX_RATE, "--probe-rate", "a number from 1 to " + MAX_RATE);
        PairOptions.require(discover == null || !discover.isBlank(), "--discover", "a DNS name");
        Monitor.Options options = new Monitor.Options(
                devices.selection(),
                peers(diagnostics),
                discover == null ? GRACE_OF_LISTED : GRACE_OF_DISCOVERED,
                PairOptions.requirePort(port, "--port"),
                token.read(),
                path.traffic(0, 0, 0),
                path.gidIndex(),
                Duration.ofSeconds(1).dividedBy(rate),
                new InetSocketAddress(metricsAddress, PairOptions.requirePort(metricsPort, "--metrics-port")));
        try {
            new Monitor(options, diagnostics.withTimes()).run();
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
        return 0;
    }

    private @Nullable Supplier<List<Peer>> peers(Diagnostics diagnostics) {
        String name = discover;
        if (peers == null) {
            return name == null ? null : () -> PeerList.discover(name, port);
        }
        if (name != null) {
            throw new ToolException("--peers and --discover cannot be used together. Drop one of them.");
        }
        List<Peer> listed = PeerList.parseOneOrMore(peers, port, diagnostics::note);
        return () -> listed;
    }
}
