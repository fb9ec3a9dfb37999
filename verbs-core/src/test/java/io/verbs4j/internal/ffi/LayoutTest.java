package io.verbs4j.internal.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.testing.Bindings;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds every generated size, offset and constant to gcc's, for the system's headers and the pinned ones. */
class LayoutTest {
    @ParameterizedTest
    @MethodSource("io.verbs4j.testing.Bindings#includeDirectories")
    void matchesGcc(String includes, @TempDir Path work) throws Exception {
        String list = "verbs-core/src/main/jextract/ibverbs.includes";
        assertThat(Bindings.assertLayouts(includes, "infiniband/verbs.h", list, ibverbs_h.class, work))
                .hasSizeGreaterThan(350)
                .contains("offsetof(struct ibv_send_wr, wr.rdma.rkey)");
    }
}
