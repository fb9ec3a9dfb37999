package io.verbs4j.perf.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.support.Json;
import io.verbs4j.perf.support.OutputFile;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * A run's JSON. Each round is written over the closing brackets of the one before, so the file is whole between rounds,
 * and the cost stays in step with the number of pairs.
 */
public final class FabricJsonWriter {
    private static final byte[] CUT_SHORT = "\n], \"complete\": false}\n".getBytes(UTF_8);

    private final OutputFile file;
    private final String handshake;
    private long end;

    public FabricJsonWriter(Path path, List<String> hosts, long plannedPairs) {
        file = new OutputFile(path);
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new ToolException("--json is written round by round, so " + path + " must be an ordinary file.");
        }
        String head = Json.line(Json.document("fabric", "hosts", hosts, "planned_pairs", plannedPairs));
        handshake = head.substring(0, head.length() - 1) + ", \"rounds\": [\n";
    }

    public void add(int round, List<PairOutcome> outcomes) {
        append(
                (end == 0 ? "" : ",\n")
                        + Json.line(Json.object(
                                "round",
                                round,
                                "pairs",
                                outcomes.stream().map(PairOutcome::json).toList())),
                CUT_SHORT);
    }

    public void finish(FabricSummary.Summary summary, boolean passed) {
        String tail = Json.line(Json.object(
                "complete",
                true,
                "passed",
                passed,
                "verdict",
                summary.verdict(),
                "absent",
                summary.absent(),
                "suspects",
                summary.suspects()));
        append("", ("\n], " + tail.substring(1) + "\n").getBytes(UTF_8));
    }

    private void append(String text, byte[] closing) {
        byte[] added = ((end == 0 ? handshake : "") + text).getBytes(UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(added.length + closing.length)
                .put(added)
                .put(closing)
                .flip();
        if (end == 0) {
            file.replace(bytes.array()); // an earlier run's file stays until there is something to put in its place
        } else {
            try (FileChannel channel = FileChannel.open(file.path(), StandardOpenOption.WRITE)) {
                write(channel, bytes);
            } catch (IOException failure) {
                throw new ToolException(
                        "Cannot write " + file.path() + ": " + failure.getMessage() + ". Check its disk's free space.",
                        failure);
            }
        }
        end += added.length;
    }

    private void write(FileChannel channel, ByteBuffer bytes) throws IOException {
        try {
            while (bytes.hasRemaining()) {
                channel.write(bytes, end + bytes.position());
            }
        } catch (IOException full) {
            // The earlier rounds stay readable.
            channel.truncate(end + CUT_SHORT.length).write(ByteBuffer.wrap(CUT_SHORT), end);
            throw full;
        }
    }
}
