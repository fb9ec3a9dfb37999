package io.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** The devices that scripts/with-soft-roce provides. Without them a test fails. */
public final class SoftRoce {
    /** Marks tests that run there, and not under Maven. */
    @Target(ElementType.TYPE)
    @Retention(RetentionPolicy.RUNTIME)
    @Tag("soft-roce")
    @Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    public @interface Required {}

    /** The tag of tests that need the guest's two devices, or change the machine that they run on. */
    public static final String GUEST = "guest";

    private SoftRoce() {}

    /** Runs a shell command that changes the guest, and returns its output. */
    public static String inGuest(String command) {
        assertThat(variable("RDMA_KIND")).as("Only the guest may be changed").isEqualTo(GUEST);
        return Program.run(Map.of(), "bash", "-ec", command).requireSuccess().out();
    }

    /** The IPv4 address of {@link #peerDevice()}. */
    public static String peerAddress() {
        return variable("RDMA_PEER_ADDRESS");
    }

    public static String device() {
        return variable("RDMA_DEVICE");
    }

    public static String peerDevice() {
        return variable("RDMA_PEER_DEVICE");
    }

    /** The IPv4 address of {@link #device()}. */
    public static String address() {
        return variable("RDMA_ADDRESS");
    }

    private static String variable(String name) {
        return Objects.requireNonNull(System.getenv(name), "This test needs Soft-RoCE: run it through scripts/test.");
    }
}
