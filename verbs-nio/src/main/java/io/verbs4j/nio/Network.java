package io.verbs4j.nio;

import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import io.verbs4j.transport.internal.stream.ByteStream;
import io.verbs4j.transport.internal.stream.Streams;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The transport behind some channels, and what is known of the servers that it could not reach. Thread-safe. */
final class Network {
    /** After so long, what has failed is tried again. */
    private static final long RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final int MOST_SERVERS_REMEMBERED = 10_000;

    private static @Nullable Network shared;

    private record Setback(String reason, long at) {
        Setback(String reason) {
            this(reason, System.nanoTime());
        }

        boolean isOld() {
            return System.nanoTime() - at > RETRY_NANOS;
        }
    }

    final Settings settings = Settings.read();
    private final boolean isShared;
    private final ReentrantLock opening = new ReentrantLock();
    private final Map<InetSocketAddress, Setback> unreachable = new ConcurrentHashMap<>();
    private volatile @Nullable Streams streams;
    private volatile @Nullable Setback noDevice;

    private Network() {
        isShared = true;
    }

    Network(Transport transport) {
        isShared = false;
        streams = Streams.of(transport);
    }

    static synchronized Network shared() {
        if (shared == null) {
            shared = new Network();
        }
        return shared;
    }

    /** Opens the shared transport if that has not been done, which takes a while. */
    Streams streams() throws IOException {
        opening.lock();
        try {
            String reason = whyNoDevice();
            if (reason != null) {
                throw new IOException(reason);
            }
            Streams opened = streams;
            if (opened == null) {
                TransportOptions options = TransportOptions.defaults().engines(0);
                opened = Streams.of(
                        Transport.rdma(settings.devices().isEmpty() ? options : options.devices(settings.devices())));
                streams = opened;
            }
            return opened;
        } catch (RuntimeException | LinkageError failure) {
            Setback setback = new Setback(
                    failure instanceof LinkageError
                            ? "verbs-nio needs the jars of verbs-core and verbs-transport of its own version, and met "
                                    + failure + "."
                            : Objects.requireNonNullElse(failure.getMessage(), failure.toString()));
            noDevice = setback;
            throw new IOException(setback.reason, failure);
        } finally {
            opening.unlock();
        }
    }

    private @Nullable String whyNoDevice() {
        Setback setback = noDevice;
        return settings.mode() == Settings.Mode.OFF
                ? Settings.MODE + " is off."
                : setback != null && !setback.isOld() ? setback.reason : null;
    }

    /** Returns why a client goes straight to TCP, or null. No client waits for a server that has failed before to be tried again. */
    @Nullable
    String whyNotToTry(InetSocketAddress server) {
        if (settings.requiresRdma()) {
            return null;
        }
        Setback setback = unreachable.get(server);
        if (setback != null && setback.isOld() && unreachable.replace(server, setback, new Setback(setback.reason))) {
            Thread.startVirtualThread(() -> tryAgain(server));
        }
        return setback != null ? setback.reason : whyNoDevice();
    }

    /** Sends the server's clients straight to TCP, until an attempt has ended quickly or well. */
    void avoid(InetSocketAddress server, String reason) {
        if (unreachable.size() >= MOST_SERVERS_REMEMBERED) {
            unreachable.clear();
        }
        unreachable.put(server, new Setback(reason));
    }

    /** The peer timeout of a user's own transport stays as that user has set it. */
    Stream adopt(ByteStream bytes, Streams opener) {
        if (isShared) {
            bytes.waitAsTcp();
        }
        return new Stream(bytes, opener.pump());
    }

    private void tryAgain(InetSocketAddress server) {
        try {
            dial(server, new InetSocketAddress(0)).reset("It was only a trial.");
        } catch (IOException | InterruptedException stillUnreachable) {
            // The reason has been remembered.
        }
    }

    /** Connects to the server's RDMA port. The server's program hears nothing of that before the {@link Handshake}. */
    Stream dial(InetSocketAddress server, InetSocketAddress source) throws IOException, InterruptedException {
        Streams opened = streams();
        try {
            ByteStream bytes = opened.connect(
                    Handshake.rdmaPortOf(server),
                    source,
                    Handshake.greetingOf(server),
                    settings.forGreeting(),
                    settings.timeout());
            unreachable.remove(server);
            return adopt(bytes, opened);
        } catch (Streams.NoListenerException plainServer) {
            unreachable.remove(server);
            throw plainServer;
        } catch (IOException slowFailure) {
            avoid(server, String.valueOf(slowFailure.getMessage()));
            throw slowFailure;
        } catch (IllegalStateException transportClosed) {
            throw new IOException(transportClosed.getMessage(), transportClosed);
        }
    }
}
