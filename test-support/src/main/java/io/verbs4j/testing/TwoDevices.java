package io.verbs4j.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;

/**
 * Marks tests that need the network which the guest and the mlx5 rig build: exactly two devices, and no route to
 * anywhere else. They do not run on a NIC or on the host's Soft-RoCE.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Tag("two-devices")
public @interface TwoDevices {}
