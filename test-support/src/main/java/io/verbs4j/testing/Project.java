package io.verbs4j.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Where tests find the checkout and the JDKs. */
public final class Project {
    private Project() {}

    public static Path file(String relative) {
        return Path.of(System.getProperty("verbs4j.root", ".")).resolve(relative);
    }

    public static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /** This JDK's launcher, and that of the oldest supported one if scripts/test found it. */
    public static List<String> everyJava() {
        List<String> launchers = new ArrayList<>(List.of(java()));
        String oldest = System.getenv().getOrDefault("VERBS4J_OLDEST_JDK", "");
        if (!oldest.isEmpty()) {
            launchers.add(Path.of(oldest, "bin", "java").toString());
        }
        return launchers;
    }
}
