package io.verbs4j.internal.runtime;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Reads /proc and /sys for diagnosis, where a file that is missing or hidden simply tells nothing. */
public final class SystemFiles {
    private SystemFiles() {}

    public static String text(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException unreadable) {
            return "";
        }
    }

    public static List<String> names(String directory) {
        String[] names = new File(directory).list();
        return names == null ? List.of() : Arrays.stream(names).sorted().toList();
    }
}
