package io.verbs4j.transport.internal.nic;

import java.time.Duration;
import java.util.List;

/** The thread that follows a provider's ports as they go down, are reset and come back. */
final class PortWatcher {
    private static final Duration PAUSE = Duration.ofMillis(50);

    /** No event tells of a device that is back after a reset, so a port that is not usable is tried twice a second. */
    private static final int PAUSES_PER_RETRY = 10;

    /** A driver that hangs must not keep the transport from closing. */
    private static final Duration LONGEST_STOP = Duration.ofSeconds(10);

    private final List<VerbsNic> nics;
    private final Thread thread =
            Thread.ofPlatform().name("verbs4j-ports").daemon().unstarted(this::run);
    private volatile boolean stopped;

    PortWatcher(List<VerbsNic> nics) {
        this.nics = nics;
    }

    void start() {
        thread.start();
    }

    private void run() {
        try {
            for (long round = 1; !stopped; round++) {
                Thread.sleep(PAUSE);
                for (VerbsNic nic : nics) {
                    watch(nic, round % PAUSES_PER_RETRY == 0);
                }
            }
        } catch (InterruptedException stopping) {
            // The provider closes.
        } finally {
            if (stopped) {
                nics.forEach(VerbsNic::close); // It may have opened one after the provider gave up waiting.
            }
        }
    }

    private static void watch(VerbsNic nic, boolean retries) throws InterruptedException {
        try {
            nic.watch(retries);
        } catch (RuntimeException | OutOfMemoryError notYet) {
            // The port stays out until a later try succeeds.
        }
    }

    void stop() {
        stopped = true;
        thread.interrupt();
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(LONGEST_STOP.toMillis());
        } catch (InterruptedException again) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
