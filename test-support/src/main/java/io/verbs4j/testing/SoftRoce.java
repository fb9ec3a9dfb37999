package io.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;

/** For tests that assert a fact of Soft-RoCE. They are also marked {@link Rdma.Required}. */
public final class SoftRoce {
    /** The tag of tests that run on no other tier. */
    public static final String ONLY = "soft-roce";
    /** The tag of tests that need the guest's network, or change the machine that they run on. */
    public static final String GUEST = "guest";

    private SoftRoce() {}

    /** Runs a shell command that changes the guest, and returns its output. */
    public static String inGuest(String command) {
        assertThat(Rdma.kind()).as("Only the guest may be changed").isEqualTo(GUEST);
        return Program.run(Map.of(), "bash", "-ec", command).requireSuccess().out();
    }
}
