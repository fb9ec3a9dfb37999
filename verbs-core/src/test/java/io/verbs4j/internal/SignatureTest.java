package io.verbs4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.internal.ControlCall.Returns;
import io.verbs4j.internal.ibverbs.ibv_context_ops;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.ibverbs.verbs_context;
import io.verbs4j.testing.Project;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Our two downcall shapes pass everything in integer registers. The header must agree for every function. */
class SignatureTest {
    @BeforeAll
    static void letGeneratedCodeFindItsSymbols() {
        System.load(Project.file("test-support/target/stand-in/libibverbs.so.1")
                .toAbsolutePath()
                .toString());
    }

    static Stream<NativeFunction> verbs() {
        return Arrays.stream(NativeFunction.values()).filter(function -> function.library == NativeLibrary.VERBS);
    }

    @ParameterizedTest
    @MethodSource("verbs")
    void exportedFunction(NativeFunction function) throws Exception {
        Object descriptor =
                ibverbs_h.class.getMethod(function.symbol + "$descriptor").invoke(null);
        assertShape((FunctionDescriptor) descriptor, function.arity, function.returns);
    }

    @Test
    void providerFunctions() {
        assertShape(ibv_context_ops.post_send.descriptor(), 3, Returns.STATUS);
        assertShape(ibv_context_ops.poll_cq.descriptor(), 3, Returns.STATUS);
        assertShape(verbs_context.query_port.descriptor(), 4, Returns.STATUS);
    }

    private static void assertShape(FunctionDescriptor descriptor, int arity, Returns returns) {
        assertThat(descriptor.toMethodType().parameterList())
                .hasSize(arity)
                .hasSizeLessThanOrEqualTo(ControlCall.MAX_ARGUMENTS)
                .allSatisfy(type -> assertThat(type).isIn(byte.class, int.class, long.class, MemorySegment.class));
        assertThat(descriptor.argumentLayouts()).allMatch(layout -> layout.byteSize() <= Long.BYTES);
        assertThat(descriptor.toMethodType().returnType())
                .isEqualTo(
                        switch (returns) {
                            case POINTER, MAPPING -> MemorySegment.class;
                            case STATUS -> int.class;
                            case NOTHING -> void.class;
                        });
    }
}
