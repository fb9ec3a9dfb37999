package io.verbs4j.perf.plan;

import org.jspecify.annotations.Nullable;

/** Everything that the command line decided, checked for consistency. A server has no host. */
public record Plan(Tool tool, @Nullable String host, int tcpPort, Link link, Load load, Cores cores, Unit unit) {
    public boolean isServer() {
        return host == null;
    }

    /** Whether this side posts requests. */
    public boolean posts() {
        return !isServer() || tool.pingPongs();
    }

    /** Whether the peer reaches into this side's memory. */
    public boolean isTarget() {
        return isServer() || tool.pingPongs();
    }
}
