package io.verbs4j.tools.support;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A file that is known to be writable. An ordinary file is replaced whole or not at all, and keeps its owner and its mode.
 * Where it cannot be replaced, as on a bind mount, it is overwritten. A stream, such as a pipe or {@code /dev/stdout}, is
 * added to.
 *
 * @param path where the user's path leads, once its links are followed
 */
public record OutputFile(Path path) {
    private static final int MAX_LINKS = 40;
    private static final List<String> OWNER_AND_MODE = List.of("unix:uid", "unix:gid", "unix:mode");
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
    private static final Path STANDARD_OUTPUT = DESCRIPTORS.resolve("1");
    private static final Path STANDARD_ERROR = DESCRIPTORS.resolve("2");

    public OutputFile {
        try {
            path = follow(path);
            if (Files.isDirectory(path)) {
                throw new AccessDeniedException(path.toString());
            }
            if (!Files.exists(path)) {
                Files.delete(Files.createFile(beside(path)));
            } else if (!Files.isWritable(path) && !isStandardStream(path)) {
                throw new AccessDeniedException(path.toString());
            }
        } catch (IOException failure) {
            throw cannotWrite(path, failure);
        }
    }

    /** Follows links up to a file, which may not exist yet, or up to one of this process's descriptors. */
    private static Path follow(Path given) throws IOException {
        Path path = given.toAbsolutePath();
        for (int links = 0; links < MAX_LINKS; links++) {
            Path parent = path.getParent();
            if (parent == null) {
                return path;
            }
            if (isSame(parent, DESCRIPTORS)) {
                return DESCRIPTORS.resolve(path.getFileName());
            }
            path = parent.toRealPath().resolve(path.getFileName());
            if (!Files.isSymbolicLink(path)) {
                // The shell may have redirected our output to this very file.
                return !Files.isRegularFile(path)
                        ? path
                        : isSame(path, STANDARD_OUTPUT)
                                ? STANDARD_OUTPUT
                                : isSame(path, STANDARD_ERROR) ? STANDARD_ERROR : path;
            }
            path = path.resolveSibling(Files.readSymbolicLink(path));
        }
        throw new FileSystemException(given.toString(), null, "its links form a loop");
    }

    private static boolean isStandardStream(Path path) {
        return path.equals(STANDARD_OUTPUT) || path.equals(STANDARD_ERROR);
    }

    /** Returns whether what is written can only be added to. */
    public boolean isStream() {
        return path.startsWith(DESCRIPTORS) || (Files.exists(path) && !Files.isRegularFile(path));
    }

    private static Path beside(Path path) {
        return path.resolveSibling(
                ".verbs4j-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    public boolean isSameAs(Path other) {
        return isSame(path, other);
    }

    private static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException oneIsAbsent) {
            return false;
        }
    }

    /** Empties the file if an earlier run has left one. */
    public void clear() {
        if (!isStream() && Files.exists(path)) {
            replace(new byte[0]);
        }
    }

    /** Makes this the file's contents, or adds it to a stream. */
    public void replace(byte[] contents) {
        try {
            if (isStandardStream(path)) {
                // Opening the file again would not move the offset that we share with the shell.
                System.out.flush();
                new FileOutputStream(path.equals(STANDARD_OUTPUT) ? FileDescriptor.out : FileDescriptor.err)
                        .write(contents);
            } else if (isStream()) {
                Files.write(path, contents, StandardOpenOption.APPEND);
            } else if (!replaceByRenaming(contents)) {
                Files.write(path, contents);
            }
        } catch (IOException failure) {
            throw cannotWrite(path, failure);
        }
    }

    /** Returns false if a new file cannot take the place of the existing one with all its names, its owner and its mode. */
    private boolean replaceByRenaming(byte[] contents) throws IOException {
        boolean exists = Files.exists(path);
        Path partial = beside(path);
        if (exists && ((int) Files.getAttribute(path, "unix:nlink") > 1 || !Files.isWritable(partial.getParent()))) {
            return false;
        }
        try {
            if (exists) {
                Files.createFile(
                        partial, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            }
            Files.write(partial, contents, exists ? StandardOpenOption.WRITE : StandardOpenOption.CREATE_NEW);
            try {
                for (String attribute : exists ? OWNER_AND_MODE : List.<String>of()) {
                    Files.setAttribute(partial, attribute, Files.getAttribute(path, attribute));
                }
                Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
                return true;
            } catch (FileSystemException mountedOrAnotherUsers) {
                return false;
            }
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private static ToolException cannotWrite(Path path, IOException failure) {
        String elsewhere = ". Name a file in a directory that you may write.";
        String room = ". Check that its file system is writable and has space, or name another file.";
        String causeAndCure = switch (failure) {
            case NoSuchFileException _ -> "its directory does not exist" + elsewhere;
            case AccessDeniedException _ ->
                (Files.isDirectory(path) ? "it is a directory" : "permission is denied") + elsewhere;
            case FileSystemException system -> system.getReason() + room;
            default -> failure.getMessage() + room;
        };
        return new ToolException("Cannot write " + path + ": " + causeAndCure, failure);
    }
}
