package io.verbs4j.examples;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.VerbsException;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.cm.IncomingConnection;
import io.verbs4j.cm.Listener;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Offers one file to any number of {@link FileClient}s. The file is mapped, not copied, and clients fetch it by RDMA
 * reads, so this side's CPU only sets each connection up. Anyone on the fabric may read the file.
 */
public final class FileServer {
    static final int DEFAULT_PORT = 7471;
    static final int HASH_BYTES = 32;

    private static final String USAGE = "FileServer [-a ADDRESS] [-p PORT] [-n CLIENTS] FILE";
    /** A client that has read for so long is dropped, in case its host has died. */
    private static final Duration LONGEST_TRANSFER = Duration.ofHours(1);

    private FileServer() {}

    public static void main(String[] arguments) throws InterruptedException {
        CommandLine.launch(FileServer::run, arguments);
    }

    static void run(String[] arguments, PrintStream out) throws IOException, InterruptedException {
        CommandLine line = new CommandLine(arguments, "", "apn", USAGE);
        Path path = Path.of(line.operands(1, 1).getFirst());
        int port = line.number('p', DEFAULT_PORT, 1, 65535);
        int clients = line.number('n', Integer.MAX_VALUE, 1, Integer.MAX_VALUE);
        InetSocketAddress address =
                line.text('a').map(host -> new InetSocketAddress(host, port)).orElse(new InetSocketAddress(port));
        if (!Files.isRegularFile(path) || !Files.isReadable(path)) {
            throw line.misuse(path + " is not a file that can be read.");
        }
        byte[] hash = hash(path);

        // Closed in reverse: the threads finish before their connections go.
        try (FileChannel file = FileChannel.open(path);
                ConnectionManager manager = ConnectionManager.open();
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                Listener listener = manager.listen(address)) {
            out.println("Serving " + path + " on port " + port);
            for (int served = 0; served < clients; served++) {
                IncomingConnection connection = listener.next();
                threads.execute(() -> out.println(connection.peerAddress() + ": " + serve(connection, file, hash)));
            }
        }
    }

    /** Each connection has a protection domain of its own, so its key opens nothing else. */
    private static String serve(IncomingConnection connection, FileChannel file, byte[] hash) {
        try (connection) {
            RemoteRegion contents = file.size() == 0
                    ? new RemoteRegion(0, 0, 0)
                    : connection
                            .domain()
                            .map(file, FileChannel.MapMode.READ_ONLY, 0, file.size(), Access.REMOTE_READ)
                            .remoteView();
            byte[] view = contents.toBytes();
            ByteBuffer offer = ByteBuffer.allocate(HASH_BYTES + 1 + view.length);
            connection.accept(offer.put(hash).put((byte) view.length).put(view).array(), Messenger.PATIENCE);
            return connection.awaitDisconnect(LONGEST_TRANSFER) ? "disconnected" : "dropped";
        } catch (IOException | VerbsException | InterruptedException failure) {
            return "failed: " + failure.getMessage();
        }
    }

    static byte[] hash(Path file) throws IOException {
        try (DigestInputStream in =
                new DigestInputStream(Files.newInputStream(file), MessageDigest.getInstance("SHA-256"))) {
            in.transferTo(OutputStream.nullOutputStream());
            return in.getMessageDigest().digest();
        } catch (NoSuchAlgorithmException everyJavaHasIt) {
            throw new AssertionError(everyJavaHasIt);
        }
    }
}
