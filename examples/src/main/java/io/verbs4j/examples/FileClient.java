package io.verbs4j.examples;

import io.verbs4j.Completions;
import io.verbs4j.MemoryRegion;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendFlags;
import io.verbs4j.cm.Connection;
import io.verbs4j.cm.ConnectionManager;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/** Fetches a {@link FileServer}'s file with several RDMA reads in flight, and keeps it only if its SHA-256 matches. */
public final class FileClient {
    private static final String USAGE = "FileClient [-p PORT] HOST FILE";
    private static final int CHUNK = 256 * 1024;
    private static final int IN_FLIGHT = 4;

    private FileClient() {}

    public static void main(String[] arguments) throws InterruptedException {
        CommandLine.launch(FileClient::run, arguments);
    }

    static void run(String[] arguments, PrintStream out) throws IOException, InterruptedException {
        CommandLine line = new CommandLine(arguments, "", "p", USAGE);
        List<String> operands = line.operands(2, 2);
        InetSocketAddress server =
                new InetSocketAddress(operands.get(0), line.number('p', FileServer.DEFAULT_PORT, 1, 65535));
        Path target = Path.of(operands.get(1)).toAbsolutePath();
        Path directory = target.getParent();
        if (directory == null || Files.isDirectory(target) || !Files.isWritable(directory)) {
            throw line.misuse(target + " cannot be written: name a file in a directory of yours.");
        }

        Path partial = directory.resolve(target.getFileName() + "." + UUID.randomUUID() + ".partial");
        try (ConnectionManager manager = ConnectionManager.open();
                FileChannel file = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            Connection connection = manager.connect(server, Messenger.PATIENCE);
            // The hash, then the region after its length. The padding keeps any length within the array.
            byte[] offer = Arrays.copyOf(connection.privateData(), FileServer.HASH_BYTES + 256);
            byte[] hash = Arrays.copyOf(offer, FileServer.HASH_BYTES);
            int start = hash.length + 1;
            RemoteRegion contents = RemoteRegion.fromBytes(
                    Arrays.copyOfRange(offer, start, start + Byte.toUnsignedInt(offer[hash.length])));

            fetch(connection, contents, file);
            connection.close();
            if (!Arrays.equals(FileServer.hash(partial), hash)) {
                throw new IOException("The file's hash is wrong: it may have changed since the server started.");
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            out.println(HexFormat.of().formatHex(hash) + "  " + target);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private static void fetch(Connection connection, RemoteRegion contents, FileChannel file)
            throws IOException, InterruptedException {
        MemoryRegion buffers = connection.domain().allocate((long) CHUNK * IN_FLIGHT);
        Completions done = connection.completions().newBuffer(IN_FLIGHT);
        long requested = 0;
        long stored = 0;
        while (stored < contents.length()) {
            for (; requested < contents.length() && requested - stored < buffers.length(); requested += CHUNK) {
                int length = (int) Math.min(CHUNK, contents.length() - requested);
                connection
                        .queuePair()
                        .read(
                                length,
                                buffers,
                                requested % buffers.length(),
                                length,
                                contents,
                                requested,
                                SendFlags.SIGNALED);
            }
            connection.completions().await(done, Messenger.PATIENCE);
            // Reads complete in order, and each one's identifier is its length.
            while (done.next()) {
                done.requireSuccess();
                ByteBuffer chunk = buffers.segment()
                        .asSlice(stored % buffers.length(), done.id())
                        .asByteBuffer();
                while (chunk.hasRemaining()) {
                    stored += file.write(chunk);
                }
            }
        }
    }
}
