package io.verbs4j.nio;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/**
 * What the system properties of {@code verbs4j.nio} say.
 *
 * @param timeout how long a connection may take to get onto RDMA
 */
record Settings(Mode mode, List<String> devices, Duration timeout) {
    static final String MODE = "verbs4j.nio.rdma";
    private static final String TIMEOUT = "verbs4j.nio.timeout";

    enum Mode {
        PREFERRED,
        REQUIRED,
        OFF
    }

    static Settings read() {
        String given = System.getProperty(MODE, "preferred");
        Mode mode = Arrays.stream(Mode.values())
                .filter(each -> each.name().equalsIgnoreCase(given.strip()))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(
                        MODE + " must be preferred, required or off, not '" + given + "'."));
        String seconds =
                System.getProperty(TIMEOUT, mode == Mode.REQUIRED ? "30" : "5").strip();
        if (!seconds.matches("[1-9][0-9]{0,3}")) {
            throw new IllegalArgumentException(
                    TIMEOUT + " must be a number of seconds from 1 to 9999, not '" + seconds + "'.");
        }
        return new Settings(
                mode,
                Arrays.stream(System.getProperty("verbs4j.nio.devices", "").split(","))
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .toList(),
                Duration.ofSeconds(Integer.parseInt(seconds)));
    }

    boolean requiresRdma() {
        return mode == Mode.REQUIRED;
    }

    /** A plain server behind a firewall never answers, and its first client waits this long. */
    Duration forGreeting() {
        return requiresRdma() ? timeout : timeout.dividedBy(5);
    }
}
