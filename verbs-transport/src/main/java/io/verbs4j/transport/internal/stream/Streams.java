package io.verbs4j.transport.internal.stream;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Opens one transport's streams. A listener speaks first, so that a client can tell it from another program without sending a byte. */
public abstract class Streams {
    private static volatile @Nullable Function<Object, Streams> finder;

    /** The transport's package calls it, since this one lies below. */
    public static void setFinder(Function<Object, Streams> ofTransport) {
        finder = ofTransport;
    }

    public static Streams of(Object transport) {
        return Objects.requireNonNull(finder).apply(transport);
    }

    public abstract Pump pump();

    /** Returns what stops the listening. The action runs inside the engine, and must be quick. */
    public abstract Runnable listen(InetSocketAddress address, String greeting, Consumer<ByteStream> onStream)
            throws IOException;

    /**
     * Connects, and waits for that.
     *
     * @throws NoListenerException if nothing listens there, or something with another greeting
     */
    public abstract ByteStream connect(
            InetSocketAddress address,
            InetSocketAddress source,
            String greeting,
            Duration forGreeting,
            Duration timeout)
            throws IOException, InterruptedException;

    /** The answer came at once, so asking again costs little. */
    public static final class NoListenerException extends IOException {
        private static final long serialVersionUID = 1;

        public NoListenerException(String message) {
            super(message);
        }
    }
}
