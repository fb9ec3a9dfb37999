package io.verbs4j.perf.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.perf.cli.ToolCommand;
import io.verbs4j.perf.plan.FixedPlanner;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Plan;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Released versions plan each check from a command line. Ours must run the same test, and send the same proposal. */
class CheckPlannerTest {
    private static final Rail RAIL = new Rail("192.0.2.0/24", "mlx5_3", 2, 5, 200, 4096);

    private static Plan plan(Check check, boolean gpu) {
        return new CheckPlanner(new Criteria(0, 0, 8, 0, gpu, false), RAIL, "server")
                .plan(check, gpu ? Memory.ofGpu(3) : Memory.DEFAULT);
    }

    @ParameterizedTest
    @CsvSource({
        "PING,            false, -n 5",
        "WRITTEN_DATA,    false, -n 5 -s 256K -b --data_validation",
        "READ_DATA,       true,  -n 5 -s 256K -b --data_validation --use_cuda=3",
        "WRITE_BANDWIDTH, false, -q 2 -f 0 -D8",
        "READ_BANDWIDTH,  false, -q 2 -f 0 -D8",
        "WRITE_LATENCY,   false, -n 200",
        "WRITE_LATENCY,   true,  -n 200 --write_with_imm --use_cuda=3",
        "READ_LATENCY,    false, -n 200"
    })
    void eachCheckEqualsItsCommandLine(Check check, boolean gpu, String options) {
        ToolCommand command =
                new ToolCommand(check.tool, List.of((options + " -d mlx5_3 -i 2 -x5 --timeout 20 server").split(" ")));
        Plan plan = plan(check, gpu);

        assertThat(plan)
                .usingRecursiveComparison()
                .ignoringFields("connectionPlan.port", "connectionPlan.memoryLimit")
                .isEqualTo(command.plan());
        assertThat(new FixedPlanner(plan).proposal()).isEqualTo(command.proposal());
    }

    @Test
    void aPeerThatProposesAnotherTestIsRefused() {
        FixedPlanner planner = new FixedPlanner(plan(Check.PING, false));

        assertThatThrownBy(() -> planner.planOf(List.of("ib-send-lat", "--iters=6")))
                .hasMessageContaining("another test than 'ib-send-lat --iters=5'");
    }
}
