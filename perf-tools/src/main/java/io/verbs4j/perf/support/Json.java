package io.verbs4j.perf.support;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Converts between JSON and maps, lists, strings, numbers and booleans. */
public final class Json {
    /** The format of the subcommands' JSON. */
    public static final int DOCUMENT_VERSION = 1;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .enable(JsonReadFeature.ALLOW_TRAILING_COMMA, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    private Json() {}

    /** An object from its keys and values in turn. */
    public static Map<String, Object> object(Object... keysAndValues) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int index = 0; index < keysAndValues.length; index += 2) {
            object.put(keysAndValues[index].toString(), keysAndValues[index + 1]);
        }
        return object;
    }

    /** The whole output of a subcommand. */
    public static Map<String, Object> document(String kind, Object... keysAndValues) {
        Map<String, Object> document = object("kind", kind, "format_version", DOCUMENT_VERSION);
        document.putAll(object(keysAndValues));
        return document;
    }

    /** On one line, without spaces. */
    public static String line(Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = FACTORY.createGenerator(text)) {
            write(json, value);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return text.toString();
    }

    /** One key a line, with the colon where perftest has it: scripts read these files with awk. */
    public static byte[] write(Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = FACTORY.createGenerator(bytes)) {
            json.setPrettyPrinter(new DefaultPrettyPrinter(
                    Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER)));
            write(json, value);
            json.writeRaw('\n');
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static void write(JsonGenerator json, Object value) throws IOException {
        if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                json.writeFieldName(entry.getKey().toString());
                write(json, entry.getValue());
            }
            json.writeEndObject();
        } else if (value instanceof List<?> list) {
            json.writeStartArray();
            for (Object element : list) {
                write(json, element);
            }
            json.writeEndArray();
        } else {
            json.writeObject(value);
        }
    }

    /** Takes each element of a long list, with the keys that came before the list. */
    public interface ElementReader {
        void accept(Map<String, Object> rootSoFar, Object element) throws IOException;
    }

    /** Reads one value, and nothing may follow it. Numbers come as doubles; whatever is not one, as its text. */
    public static Object read(byte[] bytes) throws IOException {
        try (JsonParser json = FACTORY.createParser(bytes)) {
            json.nextToken();
            Object value = read(json);
            if (json.nextToken() != null) {
                throw new IOException("more follows its end");
            }
            return value;
        } catch (JsonProcessingException malformed) {
            throw notJson(malformed);
        }
    }

    /** Reads an object, but hands the elements of one of its lists to the reader in place of keeping them. */
    public static Map<String, Object> readInTurn(InputStream in, String list, ElementReader reader) throws IOException {
        try (JsonParser json = FACTORY.createParser(in)) {
            Map<String, Object> root = new LinkedHashMap<>();
            json.nextToken();
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                if (json.nextToken() == JsonToken.START_ARRAY && name.equals(list)) {
                    while (json.nextToken() != JsonToken.END_ARRAY) {
                        reader.accept(root, read(json));
                    }
                } else {
                    root.put(name, read(json));
                }
            }
            return root;
        } catch (JsonProcessingException malformed) {
            throw notJson(malformed);
        }
    }

    private static IOException notJson(JsonProcessingException malformed) {
        return new IOException(
                "it is not JSON"
                        + (malformed.getLocation() == null
                                ? ""
                                : " at line " + malformed.getLocation().getLineNr()),
                malformed);
    }

    private static Object read(JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        if (token == null) {
            throw new IOException("it is empty");
        }
        if (token == JsonToken.START_OBJECT) {
            Map<String, Object> map = new LinkedHashMap<>();
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                json.nextToken();
                map.put(name, read(json));
            }
            return map;
        }
        if (token == JsonToken.START_ARRAY) {
            List<Object> list = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                list.add(read(json));
            }
            return list;
        }
        if (token.isBoolean()) {
            return json.getBooleanValue();
        }
        return token.isNumeric() ? json.getDoubleValue() : json.getText();
    }
}
