package io.verbs4j.perf.support;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ThreadLocalRandom;

/** A file that is known to be writable, and is replaced whole or not at all. */
public record OutputFile(Path path) {
    public OutputFile {
        try {
            // Follow a link, so that its target is replaced and it stays.
            path = Files.isRegularFile(path)
                    ? path.toRealPath()
                    : path.toAbsolutePath().normalize();
            if (Files.isDirectory(path) || (Files.exists(path) && !Files.isWritable(path))) {
                throw new AccessDeniedException(path.toString());
            }
            if (!isStream(path)) {
                Files.delete(Files.createFile(beside(path)));
            }
        } catch (IOException failure) {
            throw cannotWrite(path, failure);
        }
    }

    /** Such as a pipe or {@code /dev/stdout}. */
    private static boolean isStream(Path path) {
        return Files.exists(path) && !Files.isRegularFile(path);
    }

    private static Path beside(Path path) {
        return path.resolveSibling(
                ".verbs4j-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    public boolean isSameAs(Path other) {
        try {
            return Files.isSameFile(path, other);
        } catch (IOException oneIsAbsent) {
            return false;
        }
    }

    public void replace(byte[] contents) {
        Path partial = beside(path);
        try {
            if (isStream(path)) {
                Files.write(path, contents);
                return;
            }
            try {
                Files.write(partial, contents, StandardOpenOption.CREATE_NEW);
                Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(partial);
            }
        } catch (IOException failure) {
            throw cannotWrite(path, failure);
        }
    }

    private static ToolException cannotWrite(Path path, IOException failure) {
        String cause = failure instanceof NoSuchFileException
                ? "its directory does not exist"
                : Files.isDirectory(path)
                        ? "it is a directory"
                        : failure instanceof AccessDeniedException
                                ? "permission is denied"
                                : failure instanceof FileSystemException system
                                        ? system.getReason()
                                        : failure.getMessage();
        return new ToolException(
                "Cannot write " + path + ": " + cause + ". Name a file in a directory that you may write.", failure);
    }
}
