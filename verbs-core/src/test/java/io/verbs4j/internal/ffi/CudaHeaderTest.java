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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Holds our symbol names, signatures and constants to NVIDIA's header, which scripts/test insists on in CI. */
@EnabledIfEnvironmentVariable(named = "VERBS4J_CUDA_HEADERS", matches = ".+")
class CudaHeaderTest {
    private static final String INCLUDES = System.getenv("VERBS4J_CUDA_HEADERS");

    @Test
    void constantsAndVersionedNames(@TempDir Path work) throws Exception {
        StringBuilder source = new StringBuilder("#include <cuda.h>\n#define TEXT(x) #x\n#define NAME(x) TEXT(x)\n");
        for (Field constant : Cuda.class.getFields()) {
            if (constant.getType() == int.class) {
                source.append("_Static_assert(%s == %d, \"\");\n".formatted(constant.getName(), constant.getInt(null)));
            }
        }
        for (Cuda function : Cuda.values()) {
            // The header's macro turns the plain name into the symbol that today's programs link.
            String name = function.symbol.name;
            source.append("_Static_assert(!__builtin_strcmp(NAME(%s), \"%s\"), \"\");\n"
                    .formatted(name.replace("_v2", ""), name));
        }
        Path file = Files.writeString(work.resolve("check.c"), source);

        assertThat(source.toString().lines()).hasSizeGreaterThan(30);
        Program.run(Map.of(), "gcc", "-I", INCLUDES, "-fsyntax-only", file.toString())
                .requireSuccess();
    }

    @Test
    void everyFunctionTakesAsManyIntegersAsWePass() {
        String header = Program.run(Map.of(), "gcc", "-E", "-P", INCLUDES + "/cuda.h")
                .requireSuccess()
                .out();
        assertThat(Cuda.values()).allSatisfy(function -> {
            Matcher declaration = Pattern.compile("CUresult +" + function.symbol.name + "\\(([^)]*)\\);")
                    .matcher(header);
            assertThat(declaration.find()).isTrue();
            String parameters = declaration.group(1);
            assertThat(parameters.equals("void") ? List.of() : List.of(parameters.split(",", -1)))
                    .hasSize(function.symbol.arity)
                    .allMatch(
                            each -> each.toString().contains("*")
                                    || each.toString()
                                            .strip()
                                            .matches(
                                                    "(unsigned|int|size_t|CUresult|CUdevice\\w*|CUcontext|CUstream|CUpointer_attribute|CUmemRangeHandleType) .*"));
        });
    }
}
