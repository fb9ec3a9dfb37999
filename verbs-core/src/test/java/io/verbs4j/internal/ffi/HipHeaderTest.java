package io.verbs4j.internal.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Program;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Holds our signatures and constants to AMD's headers, which scripts/test insists on in CI. */
@EnabledIfEnvironmentVariable(named = "VERBS4J_HIP_HEADERS", matches = ".+")
class HipHeaderTest {
    private static final String HEADERS =
            "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n#include <hsa/hsa_ext_amd.h>\n";

    @TempDir
    Path work;

    private String compile(String source, String option) throws Exception {
        Path file = Files.writeString(work.resolve("check.c"), HEADERS + source);
        return Program.run(Map.of(), "gcc", "-I", System.getenv("VERBS4J_HIP_HEADERS"), "-P", option, file.toString())
                .requireSuccess()
                .out();
    }

    @Test
    void constants() throws Exception {
        StringBuilder source = new StringBuilder();
        for (Field constant : Hip.class.getFields()) {
            if (constant.getType() == int.class) {
                source.append("_Static_assert(%s == %d, \"\");\n".formatted(constant.getName(), constant.getInt(null)));
            }
        }

        assertThat(source.toString().lines()).hasSizeGreaterThan(5);
        compile(source.toString(), "-fsyntax-only");
    }

    @Test
    void everyFunctionTakesAsManyIntegersAsWePass() throws Exception {
        String header = compile("", "-E");

        assertThat(Stream.concat(
                        Stream.of(Hip.values()).map(function -> function.symbol),
                        Stream.of(Hip.GET_ERROR_NAME, Hip.EXPORT_DMA_BUF)))
                .allSatisfy(function -> {
                    Matcher declaration = Pattern.compile(
                                    "(hipError_t|hsa_status_t|const char\\*) +" + function.name + "\\(([^)]*)\\);")
                            .matcher(header);
                    assertThat(declaration.find()).as(function.name).isTrue();
                    assertThat(declaration.group(1).endsWith("*"))
                            .isEqualTo(function.convention == ErrorConvention.POINTER);
                    List<String> parameters = declaration.group(2).equals("void")
                            ? List.of()
                            : List.of(declaration.group(2).split(",", -1));
                    assertThat(parameters)
                            .hasSize(function.arity)
                            .allMatch(
                                    each -> each.contains("*")
                                            || each.strip()
                                                    .matches(
                                                            "(unsigned|int|size_t|hip(Error|Device|Deviceptr|Stream)_t|hipMemcpyKind|hipPointer_attribute) .*"));
                });
    }
}
