package io.verbs4j.perf.page;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a page needs from a file that {@code fabric --json} wrote, before it is checked. A large cluster's rounds take
 * hundreds of megabytes, so they are not part of this record: {@link #forEachRound} reads them one at a time. The keys
 * may come in any order.
 *
 * @param verdict null if the run was cut short, and so are the lists that follow it. The first release wrote only the first two
 */
@JsonIgnoreProperties(ignoreUnknown = true) // makes Jackson skip the rounds, where it might otherwise buffer them
record FabricFile(
        @Nullable Double formatVersion,
        @Nullable List<@Nullable String> hosts,
        @Nullable String verdict,
        @Nullable List<@Nullable Remark> absent,
        @Nullable List<@Nullable Remark> suspects,
        @Nullable List<@Nullable Remark> isolated,
        @Nullable List<@Nullable Remark> notJudged,
        @Nullable List<@Nullable Remark> warnings,
        @Nullable List<@Nullable Remark> notes) {
    /** An absent rank, a suspect, a failure or a warning. */
    record Remark(@Nullable String text) {}

    record Round(@Nullable List<@Nullable Pair> pairs) {}

    record Pair(
            @Nullable List<@Nullable Double> ranks,
            @Nullable String status,
            @Nullable List<@Nullable Rail> rails) {}

    record Rail(@Nullable Double writeGbps) {}

    interface RoundConsumer {
        void accept(Round round) throws IOException;
    }

    /** Whether the file has the key {@code hosts} at its top level, which no tool's file has. */
    static boolean isFabricFile(Path path) {
        try (JsonParser parser = open(path)) {
            return moveToValueOf("hosts", parser);
        } catch (IOException unreadable) {
            // It may be an old perftest's file, which is not JSON. If it is not, that reader says what is wrong.
            return false;
        }
    }

    static FabricFile read(Path path) throws IOException {
        try (JsonParser parser = open(path)) {
            return InputJson.requireObject(parser.readValueAs(FabricFile.class), "the file");
        }
    }

    static void forEachRound(Path path, RoundConsumer consumer) throws IOException {
        try (JsonParser parser = open(path)) {
            if (moveToValueOf("rounds", parser) && parser.isExpectedStartArrayToken()) {
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    consumer.accept(InputJson.requireObject(parser.readValueAs(Round.class), "a round"));
                }
            }
        }
    }

    private static JsonParser open(Path path) throws IOException {
        return InputJson.MAPPER.createParser(Files.newInputStream(path));
    }

    /** Moves a new parser to the value of a top-level key, and returns false if there is no such key. */
    private static boolean moveToValueOf(String key, JsonParser parser) throws IOException {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            return false;
        }
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            if (name.equals(key)) {
                return true;
            }
            parser.skipChildren();
        }
        return false;
    }
}
