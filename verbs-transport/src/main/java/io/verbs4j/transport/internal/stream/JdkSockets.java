package io.verbs4j.transport.internal.stream;

import java.nio.channels.spi.SelectorProvider;
import java.util.Optional;

/** Finds the JDK's own sockets. verbs-nio may be the JVM's provider, and the transport's sockets must not come back through it. */
public final class JdkSockets {
    private static volatile Optional<SelectorProvider> hidden = Optional.empty();

    private JdkSockets() {}

    /** A provider calls it if it takes the place of the JDK's. */
    public static void hideBehindOurs(SelectorProvider ofJdk) {
        hidden = Optional.of(ofJdk);
    }

    public static SelectorProvider provider() {
        SelectorProvider installed = SelectorProvider.provider(); // This creates ours, if the JVM was told to use it.
        return hidden.orElse(installed);
    }
}
