package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Validates ib_write_lat on a device that stores a write's last byte before the others, as Soft-RoCE may. The stand-in moves no
 * data, so the test carries each message from one side's mapped file to the other's.
 */
class LastByteFirstTest {
    /** Each file has the source of this size, and then the target. */
    private static final int SIZE = 65536;

    @RegisterExtension
    final StandIn standIn = new StandIn();

    @TempDir
    Path work;

    @Test
    void bytesThatFollowTheLastAreNoDamage() throws Exception {
        Pair pair = runLosing(0).requireSuccess();

        assertThat(pair.client().rows()).hasSize(1);
        assertThat(pair.client().err()).contains("Every message was validated");
    }

    @Test
    void aByteThatNeverFollowsIsDamage() throws Exception {
        Pair pair = runLosing(1);

        assertThat(List.of(pair.server(), pair.client())).allSatisfy(side -> {
            assertThat(side.status()).isOne();
            assertThat(side.err()).contains(": 1 of the bytes never arrived");
        });
    }

    private Pair runLosing(int bytes) throws Exception {
        standIn.set("DEVICES", "name=a,vendor=0xffffff");
        Path server = Files.write(work.resolve("server"), new byte[2 * SIZE]);
        Path client = Files.write(work.resolve("client"), new byte[2 * SIZE]);
        String command = "ib-write-lat -n 5 --data_validation -s " + SIZE + " --mmap ";
        FutureTask<Pair> run = new FutureTask<>(() ->
                Pair.run(Runner.inProcess(), command + server, Runner.inProcess(), command + client + " localhost"));
        Thread.ofPlatform().daemon().start(run);
        try (FileChannel one = open(server);
                FileChannel other = open(client)) {
            while (!run.isDone()) {
                carry(one, other, bytes);
                carry(other, one, bytes);
            }
        }
        return run.get();
    }

    private static FileChannel open(Path path) throws IOException {
        return FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /** Delivers the source if its last byte, which counts the messages, is new. */
    private static void carry(FileChannel from, FileChannel to, int lost) throws Exception {
        ByteBuffer message = ByteBuffer.allocate(SIZE);
        ByteBuffer delivered = ByteBuffer.allocate(1);
        from.read(message, 0);
        to.read(delivered, 2L * SIZE - 1);
        boolean isNew = message.get(SIZE - 1) != delivered.get(0);
        if (isNew) {
            to.write(message.slice(SIZE - 1, 1), 2L * SIZE - 1);
        }
        Thread.sleep(20);
        if (isNew) {
            to.write(message.slice(lost, SIZE - 1 - lost), SIZE + lost);
        }
    }
}
