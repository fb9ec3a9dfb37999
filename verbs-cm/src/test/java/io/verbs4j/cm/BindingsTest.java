package io.verbs4j.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.testing.Bindings;
import io.verbs4j.testing.Project;
import java.lang.foreign.FunctionDescriptor;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class BindingsTest {
    @ParameterizedTest
    @MethodSource("io.verbs4j.testing.Bindings#includeDirectories")
    void layoutsMatchGcc(String includes, @TempDir Path work) throws Exception {
        String list = "verbs-cm/src/main/jextract/rdmacm.includes";
        assertThat(Bindings.assertLayouts(includes, "rdma/rdma_cma.h", list, rdmacm_h.class, work))
                .contains("offsetof(struct rdma_cm_id, route.addr.dst_addr)", "RDMA_CM_EVENT_REJECTED");
        assertThat(Bindings.differencesOnArm(includes, "rdma/rdma_cma.h", list, rdmacm_h.class, work))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void functionFitsTheOneShape(CmFunction function) throws Exception {
        // The generated code finds its symbols only in libraries loaded this way.
        System.load(Project.file("test-support/target/stand-in-cm/librdmacm.so.1")
                .toAbsolutePath()
                .toString());
        Object descriptor =
                rdmacm_h.class.getMethod(function.symbol.name + "$descriptor").invoke(null);
        Bindings.assertShape((FunctionDescriptor) descriptor, function.symbol.arity, function.symbol.convention.name());
    }
}
