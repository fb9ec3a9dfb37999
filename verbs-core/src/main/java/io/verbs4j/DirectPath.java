package io.verbs4j;

import io.verbs4j.internal.provider.Mlx5Direct;
import io.verbs4j.internal.provider.ThreadDomain;
import io.verbs4j.internal.provider.WorkRequestBits;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Decides which of a device's queue pairs get the {@linkplain QpOptions#direct(boolean) direct path} that they ask for. Thread-safe. */
final class DirectPath {
    private final Device device;

    /** It is held during a check, so it comes before every resource's lock. */
    private final ReentrantLock checking = new ReentrantLock();

    /** A loopback queue pair may fail for its GID or its partition alone, so a failure says nothing about the port's other paths. */
    private record Path(int port, int gidIndex, int partitionKeyIndex) {}

    private final Set<Integer> passedPorts = new HashSet<>();
    private final Map<Path, Optional<String>> verdicts = new HashMap<>();

    /** The {@code ibv_td} of the direct queue pairs that got none of their own, or 0. This object's monitor guards it. */
    private long sharedThreadDomain;

    DirectPath(Device device) {
        this.device = device;
    }

    /** Returns options that ask for the direct path only if they can have it. The caller holds no resource's lock. */
    QpOptions resolve(QpOptions options, Transport transport) {
        return !options.direct
                ? options
                : device.resource
                        .get(() -> Mlx5Direct.obstacle(device.context, device.attributes().quirks))
                        .or(() -> obstacleIn(options, transport))
                        .or(() -> verdictOn(options))
                        .map(options::throughProvider)
                        .orElse(options);
    }

    private Optional<String> obstacleIn(QpOptions options, Transport transport) {
        CompletionQueue queue = options.completions;
        if (transport.hasDatagrams()) {
            return Optional.of("Only the provider sends datagrams.");
        }
        if (options.operations != QpOptions.UNSET && (options.operations & WorkRequestBits.WINDOW_OPERATIONS) != 0) {
            return Optional.of("Its operations include memory windows, which only the provider binds.");
        }
        if (queue == null || options.port.device() != device) {
            return Optional.of("Its options are not valid.");
        }
        return queue.needsProvider()
                ? Optional.of("Its completion queue has a channel or timestamps, which only the provider serves.")
                : Optional.empty();
    }

    private Optional<String> verdictOn(QpOptions options) {
        if (options.port.attributes().state() != PortState.ACTIVE) {
            return Optional.of("The direct path cannot be checked while " + options.port + " is not active.");
        }
        checking.lock();
        try {
            Path path = new Path(options.port.number(), options.gidIndex, options.partitionKeyIndex);
            if (passedPorts.contains(path.port)) {
                return Optional.empty();
            }
            Optional<String> verdict = verdicts.computeIfAbsent(path, _ -> DirectCheck.run(options));
            if (verdict.isEmpty()) {
                passedPorts.add(path.port);
            }
            return verdict;
        } finally {
            checking.unlock();
        }
    }

    /**
     * Returns a doorbell register that only direct queue pairs ring, or null. One of the provider's would not do, since the provider writes whole
     * requests to those under a lock of its own.
     */
    synchronized @Nullable ThreadDomain shareThreadDomain(ProtectionDomain domain) {
        if (sharedThreadDomain == 0) {
            sharedThreadDomain = ThreadDomain.tryAllocate(device.context);
        }
        return sharedThreadDomain == 0
                ? null
                : ThreadDomain.join(device.context, sharedThreadDomain, domain.handle, true);
    }

    /** Call it when the device has no queue pair any more. */
    synchronized void close() {
        if (sharedThreadDomain != 0) {
            ThreadDomain.deallocate(device.context, sharedThreadDomain);
        }
    }
}
