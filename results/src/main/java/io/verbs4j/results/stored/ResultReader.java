package io.verbs4j.results.stored;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbs4j.check.json.DevicesDocument;
import io.verbs4j.check.json.DoctorDocument;
import io.verbs4j.check.json.FabricHead;
import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.check.json.Upgrader;
import io.verbs4j.check.json.VerifyDocument;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.CheckRuns;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.net.MessageReader;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.InputFile;
import io.verbs4j.tools.support.ToolException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the kinds of file apart by their contents. Their keys may come in any order. */
final class ResultReader {
    private final boolean refusesUnknownKeys;
    private @Nullable FabricReader fabric;

    ResultReader(boolean refusesUnknownKeys) {
        this.refusesUnknownKeys = refusesUnknownKeys;
    }

    StoredResult read(Path path, String label) {
        boolean standardInput = path.toString().equals("-");
        String name = standardInput ? "standard input" : PeerException.harmless(path.toString());
        try (Source source = new Source(standardInput ? Path.of("/dev/stdin") : path)) {
            return read(standardInput ? name : PeerException.harmless(label), source);
        } catch (IOException failure) {
            String cause = failure instanceof JsonProcessingException malformed
                    ? InputJson.reason(malformed)
                    : InputFile.whyUnreadable(path, failure);
            throw new ToolException(
                    "Cannot read " + name + ": " + PeerException.harmless(cause)
                            + ". Give a result as verbs4j or perftest wrote it.",
                    failure);
        }
    }

    private StoredResult read(String name, Source source) throws IOException {
        if (source.isSmall()) {
            String text = source.text().strip();
            if (text.startsWith("#[")) {
                return HistogramLogFile.read(name, text);
            }
            if (text.startsWith("# HELP") || text.startsWith("<?xml")) {
                throw new IOException("it is an export for another program, which has only a part of the result");
            }
            if (text.startsWith("[") && text.contains(JmhFile.MARK)) {
                return JmhFile.read(name, source);
            }
            List<String> documents = PerftestText.documents(text);
            if (!documents.isEmpty()) {
                return ToolReader.read(name, documents);
            }
        } else if (!"fabric".equals(JsonFile.kindOf(source))) {
            throw new IOException("it is far larger than any result of its kind");
        }
        JsonFile file = new JsonFile(source, this::takeRounds);
        JsonFile.Header header = file.as(InputJson.MAPPER, JsonFile.Header.class);
        String kind = header.kind();
        if (kind != null) {
            InputJson.requireKnownFormat(header.formatVersion(), Documents.VERSION);
        }

        if (kind == null) {
            return ToolReader.of(name, file.as(InputJson.MAPPER, ToolFile.class));
        }
        CheckRun run = switch (kind) {
            case "devices" -> devices(file.as(InputJson.STRICT, DevicesDocument.class));
            case "doctor" ->
                upgraded(file, header, Upgrader::upgradeDoctor, DoctorDocument.class)
                        .toRun();
            case "verify" ->
                upgraded(file, header, Upgrader::upgradeVerify, VerifyDocument.class)
                        .toRun();
            case "fabric" -> fabric(file, source);
            default ->
                throw new IOException(
                        "this release of verbs4j does not know its kind, '" + MessageReader.cut(kind, 40) + "'");
        };
        requirePossible(run);
        if (refusesUnknownKeys) {
            requireKnownKeys(file.as(InputJson.MAPPER, ObjectNode.class));
        }
        return new CheckResult(name, run);
    }

    private static CheckRun devices(DevicesDocument document) {
        return CheckRuns.ofDevices(document.run(), document.inventory());
    }

    private static <T> T upgraded(JsonFile file, JsonFile.Header header, Consumer<ObjectNode> upgrade, Class<T> type)
            throws IOException {
        ObjectNode keys = file.as(InputJson.MAPPER, ObjectNode.class);
        if (keys.path("rails").size() > Inventory.MAX_PORTS) {
            throw new IOException("it has more rails than a host has ports");
        }
        if (keys.path("findings").isEmpty() && keys.path("rails").isEmpty()) {
            throw new IOException("it has no findings");
        }
        if (header.exitStatus() == null) {
            upgrade.accept(keys);
        }
        return InputJson.STRICT.treeToValue(keys, type);
    }

    private static void requirePossible(CheckRun run) throws IOException {
        for (CheckRun.Host host : run.hosts()) {
            InputJson.portsOf(host.inventory());
        }
        if (run.passed() && run.allFindings().stream().anyMatch(Finding::keepsFromPassing)) {
            throw new IOException("it says that the run passed, but has a failure");
        }
    }

    private static void requireKnownKeys(ObjectNode keys) throws IOException {
        keys.remove("run");
        for (JsonNode host : keys.findParents("ports")) {
            try {
                if (host.equals(keys) || host.path("kind").asText().equals(Inventory.KIND)) {
                    InputJson.STRICT
                            .readerFor(Inventory.class)
                            .with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                            .readValue(host);
                }
            } catch (UnrecognizedPropertyException unknown) {
                throw new IOException(
                        "its key '" + MessageReader.cut(unknown.getPropertyName(), 40)
                                + "' is misspelt, or comes from a later release",
                        unknown);
            }
        }
    }

    /** verbs4j writes all that the rounds depend on before them. */
    private boolean takeRounds(JsonFile soFar, JsonParser parser) throws IOException {
        JsonFile.Header header = soFar.as(InputJson.MAPPER, JsonFile.Header.class);
        if (!"fabric".equals(header.kind()) || !Objects.equals(header.formatVersion(), (double) Documents.VERSION)) {
            return false;
        }
        FabricHead head = soFar.as(InputJson.STRICT, FabricHead.class);
        fabric = head.hosts().isEmpty() ? null : new FabricReader(head);
        return fabric != null && fabric.addRounds(parser);
    }

    private CheckRun fabric(JsonFile file, Source source) throws IOException {
        FabricHead head = file.as(InputJson.STRICT, FabricHead.class);
        if (fabric == null || !fabric.hasHead(head)) {
            // Another program has put the keys into another order.
            FabricReader again = new FabricReader(head);
            var _ = new JsonFile(source, (_, parser) -> again.addRounds(parser));
            fabric = again;
        }
        return fabric.conclude(file.as(InputJson.STRICT, FabricVerdict.class), source);
    }
}
