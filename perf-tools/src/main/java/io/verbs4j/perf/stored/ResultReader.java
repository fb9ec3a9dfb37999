package io.verbs4j.perf.stored;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonProcessingException;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.InputFile;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.VerifyDocument;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells the kinds of file apart by their contents. Their keys may come in any order. */
final class ResultReader {
    /** The annotation makes Jackson skip the other keys, where it might otherwise buffer them. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    record Header(@Nullable Double formatVersion, @Nullable String kind) {}

    private ResultReader() {}

    static StoredResult read(Path path) {
        boolean standardInput = path.toString().equals("-");
        String name = standardInput ? "standard input" : PeerException.harmless(path.toString());
        try (Source source = new Source(standardInput ? Path.of("/dev/stdin") : path)) {
            return read(name, source);
        } catch (IOException failure) {
            String cause = failure instanceof JsonProcessingException malformed
                    ? InputJson.reason(malformed)
                    : InputFile.whyUnreadable(path, failure);
            throw new ToolException(
                    "Cannot read " + name + ": " + PeerException.harmless(cause)
                            + ". Give a file that --json, --out_json or --hdr wrote.",
                    failure);
        }
    }

    private static StoredResult read(String name, Source source) throws IOException {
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
        }
        Header header = source.read(InputJson.MAPPER, Header.class);
        String kind = header.kind();
        if (kind != null) {
            InputJson.requireKnownFormat(header.formatVersion(), Documents.VERSION);
        }
        if ("fabric".equals(kind)) {
            return new FabricReader(name, source).read();
        }
        if (!source.isSmall()) {
            throw new IOException("it is far larger than any result of its kind");
        }
        return switch (kind) {
            case null -> ToolReader.of(name, source.read(InputJson.MAPPER, ToolFile.class));
            case "devices" -> HostReader.devices(name, source);
            case "doctor" -> HostReader.doctor(name, source);
            case "verify" -> VerifyReader.read(name, source.read(InputJson.STRICT, VerifyDocument.class));
            default ->
                throw new IOException(
                        "this release of verbs4j does not know its kind, '" + MessageReader.cut(kind, 40) + "'");
        };
    }
}
