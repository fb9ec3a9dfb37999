package io.verbs4j.perf.support;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a file that a user named, which may be a pipe. */
public final class InputFile {
    private InputFile() {}

    /** Returns the whole file. The cure is a sentence that ends the message of any failure. */
    public static byte[] read(Path file, int maxBytes, String cure) {
        String cause;
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxBytes + 1);
            if (bytes.length <= maxBytes) {
                return bytes;
            }
            cause = "it is larger than " + (maxBytes < 1 << 20 ? maxBytes + " bytes" : (maxBytes >> 20) + " MiB");
        } catch (NoSuchFileException missing) {
            cause = "there is no such file";
        } catch (AccessDeniedException denied) {
            cause = "permission is denied";
        } catch (IOException failure) {
            cause = Files.isDirectory(file) ? "it is a directory" : String.valueOf(failure.getMessage());
        }
        throw new ToolException("Cannot read " + file + ": " + cause + ". " + cure);
    }
}
