package io.verbs4j.perf.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.perf.result.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CgroupChecksTest {
    @ParameterizedTest
    @CsvSource({
        "memory.max, max, PASS",
        "memory.max, 134217728, WARN",
        "cpu.max, max 100000, PASS",
        "cpu.max, 50000 100000, WARN",
        "rdma.max, mlx5_0 hca_handle=max hca_object=max, PASS",
        "rdma.max, mlx5_0 hca_handle=2 hca_object=10, FAIL"
    })
    void judgesEachLimit(String file, String text, Finding.Status expected, @TempDir Path cgroup) throws IOException {
        Files.writeString(cgroup.resolve("cgroup.controllers"), "");
        Files.writeString(cgroup.resolve(file), text + "\n");

        assertThat(new CgroupChecks(cgroup).run()).extracting(Finding::status).containsExactly(expected);
    }
}
