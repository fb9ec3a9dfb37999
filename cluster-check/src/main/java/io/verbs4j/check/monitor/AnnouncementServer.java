package io.verbs4j.check.monitor;

import io.verbs4j.perf.protocol.Version;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.DocumentChannel;
import io.verbs4j.tools.net.Rendezvous;
import io.verbs4j.tools.net.Token;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives this monitor's announcement to each peer that connects and is admitted. */
final class AnnouncementServer implements AutoCloseable {

    private final Rendezvous rendezvous;
    private final @Nullable Token token;
    private final Supplier<Announcement> announcement;
    private final RateLimitedLog refusals;
    private final NewestClients clients = new NewestClients();
    private final Thread acceptor;

    AnnouncementServer(int port, @Nullable Token token, Supplier<Announcement> announcement, Diagnostics diagnostics) {
        this.token = token;
        this.announcement = announcement;
        refusals = new RateLimitedLog(diagnostics);
        rendezvous = Rendezvous.listening(port);
        acceptor = Thread.ofPlatform().daemon().name("verbs4j-accept").start(this::acceptAll);
    }

    private void acceptAll() {
        while (!Thread.currentThread().isInterrupted()) {
            try {
                handOver(rendezvous.meet(_ -> HeapTrimmer.collectIfGrown()));
            } catch (ToolException failure) {
                if (!Thread.currentThread().isInterrupted()) {
                    refusals.warn(String.valueOf(failure.getMessage()));
                    LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
                }
            }
        }
    }

    private void handOver(ControlChannel channel) {
        try {
            clients.execute(() -> serve(channel));
        } catch (RejectedExecutionException noRoom) {
            channel.close(); // The peer reports that, and tries again.
        }
    }

    private void serve(ControlChannel channel) {
        try (channel) {
            Version.requireVerbs4j(channel, "monitor", token);
            if (channel.receiveStrings(Rendezvous.GREETING_TIMEOUT).equals(List.of(Announcement.GREETING))) {
                channel.sendStrings(List.of(Announcement.GREETING));
                new DocumentChannel(channel).send(announcement.get());
            } else {
                channel.sendStrings(List.of(Token.REFUSED, "It speaks only '" + Announcement.GREETING + "'."));
            }
            channel.linger(Duration.ofSeconds(1));
        } catch (Token.MismatchException mismatch) {
            refusals.warn("Refused a connection. " + mismatch.getMessage());
        } catch (ToolException gone) {
            // The peer reports its own failure.
        }
    }

    @Override
    public void close() {
        acceptor.interrupt();
        rendezvous.close();
    }
}
