package io.verbs4j.bench.support;

import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Map;

/** Finds what was built beside benchmarks.jar. */
public final class Built {
    private Built() {}

    public static Path benchmarksJar() {
        try {
            return Path.of(Built.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
        } catch (URISyntaxException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    public static Path baseline(String name) {
        return benchmarksJar().resolveSibling("baselines").resolve(name);
    }

    /** The library that steps the mlx5 rig's NIC on the caller's core, and times the host between two steps. */
    public static Path rigShim() {
        return benchmarksJar()
                .resolveSibling("../../test-support/target/mlx5rig/libshim.so")
                .normalize();
    }

    /** The library that steps the NIC whenever UCX polls and finds nothing. */
    public static Path ucxShim() {
        return rigShim().resolveSibling("libucxshim.so");
    }

    /** The mlx5 rig itself, which a process on it has loaded already. */
    public static Path rigLibrary() {
        return rigShim().resolveSibling("libmlx5rig.so");
    }

    /** The variables with which each contender steps the rig's NIC itself. The NIC's thread would compete for the cores. */
    public static Map<String, String> steppedRig() {
        return Map.of("MLX5RIG_THREAD", "0", "MLX5RIG_MODE", "move", "LD_PRELOAD", rigLibrary() + ":" + rigShim());
    }

    /** The script that runs a command on the mlx5 rig, and first makes the files of its host. */
    public static Path rigLauncher() {
        return benchmarksJar().resolveSibling("../../test-support/mlx5rig/run").normalize();
    }

    public static Path toolJar(String tool) {
        return benchmarksJar()
                .resolveSibling("../../perf-tools/target/" + tool + ".jar")
                .normalize();
    }
}
