package io.verbs4j.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Shapes the stand-in library for one test, in this process and for its children, and reads its log of calls. */
public final class StandIn implements BeforeEachCallback, AfterEachCallback {
    /** One line of the log. */
    public record Call(String name, Map<String, String> fields) {
        public String text(String field) {
            return Objects.requireNonNull(fields.get(field), field);
        }

        public long number(String field) {
            return Long.parseLong(text(field));
        }
    }

    private final Map<String, String> settings = new HashMap<>();

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        set("LOG", Files.createTempFile("stand-in", ".log"));
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        Files.delete(log());
        for (String variable : List.copyOf(settings.keySet())) {
            unset(variable.substring("STANDIN_".length()));
        }
    }

    /** Sets {@code STANDIN_<name>}. */
    public StandIn set(String name, Object value) {
        settings.put("STANDIN_" + name, value.toString());
        NativeEnvironment.set("STANDIN_" + name, value.toString());
        return this;
    }

    public void unset(String name) {
        settings.remove("STANDIN_" + name);
        NativeEnvironment.unset("STANDIN_" + name);
    }

    /** The settings, for a child process. */
    public Map<String, String> environment() {
        return Map.copyOf(settings);
    }

    public List<Call> calls() {
        try {
            return Files.readAllLines(log()).stream().map(StandIn::parse).toList();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public List<Call> calls(String name) {
        return calls().stream().filter(call -> call.name().equals(name)).toList();
    }

    /** The calls on queue pairs that lead to a peer, without the warm-up's. */
    public List<Call> callsToPeer(String name) {
        return calls(name).stream().filter(call -> call.number("loopback") == 0).toList();
    }

    /** How many more objects were created than destroyed. */
    public long liveObjects() {
        return calls().stream()
                .mapToLong(call -> call.name().matches("open_.*|alloc_.*|reg_.*|create_.*")
                        ? 1
                        : call.name().matches("close_.*|de.*") ? -1 : 0)
                .sum();
    }

    private Path log() {
        return Path.of(Objects.requireNonNull(settings.get("STANDIN_LOG")));
    }

    private static Call parse(String line) {
        String[] words = line.split("[ =]", -1);
        Map<String, String> fields = new HashMap<>();
        for (int index = 1; index + 1 < words.length; index += 2) {
            fields.put(words[index], words[index + 1]);
        }
        return new Call(words[0], fields);
    }
}
