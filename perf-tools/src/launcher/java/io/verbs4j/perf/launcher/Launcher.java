package io.verbs4j.perf.launcher;

import java.lang.reflect.InvocationTargetException;

/** The jars' entry point. It loads on any Java, so that an old one gets advice instead of a stack trace. */
public final class Launcher {
    private Launcher() {}

    public static void main(String[] arguments) throws Throwable {
        Class<?> main;
        try {
            main = Class.forName("io.verbs4j.perf.Main");
        } catch (UnsupportedClassVersionError tooOld) {
            System.err.println("verbs4j needs Java 22 or later, and this is Java " + System.getProperty("java.version")
                    + " in " + System.getProperty("java.home") + ". Run it with a newer JDK's bin/java.");
            System.exit(1);
            return;
        }
        try {
            main.getMethod("launch", String.class, String[].class)
                    .invoke(null, Launcher.class.getPackage().getImplementationTitle(), arguments);
        } catch (InvocationTargetException failure) {
            throw failure.getCause() == null ? failure : failure.getCause();
        }
    }
}
