package io.verbs4j.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** The devices of the tier that is running: Soft-RoCE, the mlx5 rig, or a NIC. Without them a test fails. */
public final class Rdma {
    /** Marks tests that hold on every real provider. They run on each of those tiers, and not under Maven. */
    @Target(ElementType.TYPE)
    @Retention(RetentionPolicy.RUNTIME)
    @Tag("rdma")
    @Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    public @interface Required {}

    /** The tag of tests that need a RoCE port. */
    public static final String ROCE = "roce";
    /** The tag of tests that need rdma_cm, and so an IP address on the device. */
    public static final String CM = "rdma-cm";
    /** The tag of tests that need the stand-ins for CUDA and HIP, which a run on a NIC does not load. */
    public static final String STAND_IN_GPU = "stand-in-gpu";

    private Rdma() {}

    public static String device() {
        return variable("RDMA_DEVICE");
    }

    /** It is the same as {@link #device()} where the tier has only one. */
    public static String peerDevice() {
        return variable("RDMA_PEER_DEVICE");
    }

    /** The IPv4 address of {@link #device()}. */
    public static String address() {
        return variable("RDMA_ADDRESS");
    }

    /** The IPv4 address of {@link #peerDevice()}. */
    public static String peerAddress() {
        return variable("RDMA_PEER_ADDRESS");
    }

    /** One of guest and host, which are Soft-RoCE, rig, and device. */
    public static String kind() {
        return variable("RDMA_KIND");
    }

    private static String variable(String name) {
        return Objects.requireNonNull(
                System.getenv(name), "This test needs an RDMA device: run it through scripts/test.");
    }
}
