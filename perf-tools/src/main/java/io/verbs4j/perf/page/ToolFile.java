package io.verbs4j.perf.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a page needs from a file that {@code --out_json} wrote, before it is checked. C perftest's files have no {@code
 * format_version} and no {@code sizes}.
 */
record ToolFile(
        @Nullable Double formatVersion,
        @Nullable TestInfo testInfo,
        @Nullable Results results,
        @Nullable List<@Nullable Size> sizes) {
    private static final int MAX_BYTES = 16 << 20;

    record TestInfo(
            @Nullable String test,
            @JsonProperty("Device") @Nullable String device,
            @JsonProperty("Link_type") @Nullable String linkType,
            @JsonProperty("Connection_type") @Nullable String connectionType,
            @JsonProperty("Number_of_qps") @Nullable String queuePairs,
            @JsonProperty("Mtu") @Nullable String mtu) {}

    /** perftest's figures for one size, of either a bandwidth or a latency test. */
    record Results(
            @JsonProperty("MsgSize") @Nullable Double bytes,
            @JsonProperty("BW_average") @Nullable Double averageBandwidth,
            @JsonProperty("MsgRate") @Nullable Double mpps,
            @JsonProperty("t_min") @Nullable Double min,
            @JsonProperty("t_max") @Nullable Double max,
            @JsonProperty("t_typical") @Nullable Double median,
            @JsonProperty("t_avg") @Nullable Double mean,
            @JsonProperty("percentile_99") @Nullable Double p99,
            @JsonProperty("percentile_99.9") @Nullable Double p999) {}

    /** verbs4j's figures for one size, of either a bandwidth or a latency test. */
    record Size(
            @Nullable Double bytes,
            @Nullable Double averageGbps,
            @Nullable Double mpps,
            @Nullable Direction local,
            @Nullable Direction remote,
            @Nullable Double meanUsec,
            @Nullable Map<String, @Nullable Double> percentilesUsec) {}

    record Direction(@Nullable Double averageGbps) {}

    static ToolFile read(Path path) throws IOException {
        try (JsonParser parser = InputJson.MAPPER.createParser(withQuotes(contents(path)))) {
            if (parser.nextToken() == null) {
                throw new IOException("it is empty");
            }
            ToolFile file = parser.readValueAs(ToolFile.class);
            if (parser.nextToken() != null) {
                throw new IOException("more follows its end");
            }
            return InputJson.requireObject(file, "the file");
        }
    }

    private static byte[] contents(Path path) throws IOException {
        try (InputStream in = Files.newInputStream(path)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new IOException("it is far larger than any result");
            }
            return bytes;
        }
    }

    /** Before 6.20, perftest quoted neither its keys nor most of its values. Jackson cannot read unquoted values. */
    private static byte[] withQuotes(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (!Pattern.compile("(?m)^\\s*test_info\\s*:").matcher(text).find()) {
            return bytes;
        }
        return text.replaceAll("(?m)^[ \\t]*([\\w.]+)[ \\t]*:", "\"$1\":")
                .replaceAll("(?m)\": *([A-Za-z][\\w ]*?)[ \\t]*(,?)[ \\t]*$", "\": \"$1\"$2")
                .getBytes(UTF_8);
    }
}
