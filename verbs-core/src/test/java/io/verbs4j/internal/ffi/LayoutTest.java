package io.verbs4j.internal.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import io.verbs4j.internal.efadv.efadv_h;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.ibverbs.verbs_context;
import io.verbs4j.internal.mlx5dv.mlx5dv_h;
import io.verbs4j.internal.provider.Layouts;
import io.verbs4j.testing.Bindings;
import io.verbs4j.testing.Layers;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds every generated size, offset and constant to gcc's, for the system's headers and the pinned ones. */
class LayoutTest {
    private static final String VERBS = "infiniband/verbs.h";
    private static final String EFA = "infiniband/efadv.h";
    private static final String MLX5 = "infiniband/mlx5dv.h";

    @ParameterizedTest
    @MethodSource("io.verbs4j.testing.Bindings#includeDirectories")
    void matchesGcc(String includes, @TempDir Path work) throws Exception {
        assertThat(Bindings.assertLayouts(includes, VERBS, list("ibverbs"), ibverbs_h.class, work))
                .hasSizeGreaterThan(350)
                .contains("offsetof(struct ibv_send_wr, wr.rdma.rkey)");
        assertThat(Bindings.assertLayouts(includes, MLX5, list("mlx5dv"), mlx5dv_h.class, work))
                .contains("MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE");
        assertThat(Bindings.assertLayouts(includes, EFA, list("efadv"), efadv_h.class, work))
                .contains("offsetof(struct efadv_device_attr, max_rdma_size)");
    }

    @ParameterizedTest
    @MethodSource("io.verbs4j.testing.Bindings#includeDirectories")
    void whatMovesOnArmIsReadOnlyThroughLayouts(String includes, @TempDir Path work) throws Exception {
        assertThat(Bindings.differencesOnArm(includes, MLX5, list("mlx5dv"), mlx5dv_h.class, work))
                .isEmpty();
        assertThat(Bindings.differencesOnArm(includes, EFA, list("efadv"), efadv_h.class, work))
                .isEmpty();
        Map<String, Long> moved = Bindings.differencesOnArm(includes, VERBS, list("ibverbs"), ibverbs_h.class, work);
        Layouts arm = Layouts.of("aarch64", true);

        assertThat(moved).containsEntry("offsetof(struct ibv_context, abi_compat)", arm.abiCompat());
        assertThat(arm.abiCompat()).isEqualTo(328);
        assertThat(Layouts.of("amd64", true).abiCompat()).isEqualTo(320);
        assertThat(moved)
                .containsEntry(
                        "sizeof(struct verbs_context) - offsetof(struct verbs_context, query_port)",
                        arm.extendedContextBytes() - verbs_context.query_port$offset());
        int fieldsChecked = 0;
        for (JavaClass user : Layers.classesOf("verbs-core")) {
            for (JavaMethodCall call : user.getMethodCallsFromSelf()) {
                String struct = "struct " + call.getTargetOwner().getSimpleName();
                String field = call.getName().replace("$offset", "");
                Long onArm = moved.get(
                        field.matches("sizeof|allocate")
                                ? "sizeof(" + struct + ")"
                                : "offsetof(" + struct + ", " + field + ")");
                if (onArm == null
                        || user.isEquivalentTo(Layouts.class)
                        || user.getPackageName().endsWith("ibverbs")) {
                    continue;
                }
                assertThat(user.getSimpleName() + " " + struct)
                        .as(call.getDescription())
                        .isIn("TimestampReader struct ibv_cq_ex", "EfaSendQueue struct ibv_qp_ex");
                assertThat(arm.inExtendedQueue((long) call.getTargetOwner()
                                .reflect()
                                .getMethod(call.getName())
                                .invoke(null)))
                        .isEqualTo(onArm);
                fieldsChecked++;
            }
        }
        assertThat(fieldsChecked).isGreaterThan(10);
    }

    private static String list(String name) {
        return "verbs-core/src/main/jextract/" + name + ".includes";
    }
}
