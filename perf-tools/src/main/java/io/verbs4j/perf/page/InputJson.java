package io.verbs4j.perf.page;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.deser.ValueInstantiator;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.verbs4j.perf.support.Documents;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Reads files that nobody has checked yet. A value of the wrong type does not stop the mapper: a figure becomes NaN,
 * and anything else null. The code that needs the value then checks it, and so can say by name what is wrong.
 */
final class InputJson {
    static final JsonMapper MAPPER = Documents.MAPPER
            .rebuild()
            .addModule(new SimpleModule().addDeserializer(Double.class, new NumberOrNaN()))
            .addHandler(new WrongTypeAsNull())
            .withCoercionConfigDefaults(config -> config.setAcceptBlankAsEmpty(true)
                    .setCoercion(CoercionInputShape.EmptyString, CoercionAction.AsNull))
            .build();

    private InputJson() {}

    static <T> T requireObject(@Nullable T value, String name) throws IOException {
        if (value == null) {
            throw new IOException(name + " is missing, or is not an object");
        }
        return value;
    }

    static double requireNumber(@Nullable Double value, String key) throws IOException {
        if (value != null && value >= 0 && value < 1e15) {
            return value;
        }
        throw new IOException(key + " is missing, or is not a possible number");
    }

    static void requireKnownFormat(@Nullable Double formatVersion, int newest) throws IOException {
        if (requireNumber(formatVersion, "format_version") > newest) {
            throw new IOException("its format is newer than this release of verbs4j");
        }
    }

    /** Says why a file could not be read. For a syntax error, Jackson's own message would name Java classes. */
    static String reason(IOException failure) {
        if (failure instanceof JsonProcessingException malformed) {
            JsonLocation location = malformed.getLocation();
            return "it is not JSON" + (location == null ? "" : " at line " + location.getLineNr());
        }
        return String.valueOf(failure.getMessage());
    }

    private static final class NumberOrNaN extends JsonDeserializer<Double> {
        @Override
        public Double deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            parser.skipChildren();
            return parser.currentToken().isNumeric() ? parser.getDoubleValue() : Double.NaN;
        }

        @Override
        public Double getNullValue(DeserializationContext context) {
            return Double.NaN;
        }

        @Override
        public @Nullable Object getAbsentValue(DeserializationContext context) {
            return null;
        }
    }

    private static final class WrongTypeAsNull extends DeserializationProblemHandler {
        @Override
        public @Nullable Object handleUnexpectedToken(
                DeserializationContext context, JavaType type, JsonToken token, JsonParser parser, String message)
                throws IOException {
            parser.skipChildren();
            return null;
        }

        /** Jackson calls this when it finds a number, a string or a boolean where a record belongs. */
        @Override
        public @Nullable Object handleMissingInstantiator(
                DeserializationContext context,
                Class<?> type,
                ValueInstantiator instantiator,
                JsonParser parser,
                String message) {
            return null;
        }
    }
}
