package io.verbs4j.perf.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Mtu;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Unit;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ToolCommandTest {
    @Test
    void defaultsArePerftests() {
        assertThat(plan(Tool.WRITE_BW, "").load()).isEqualTo(new Load(List.of(65536), 5000, 0, 0, 1, 128, 1, 1, true));
        assertThat(plan(Tool.READ_BW, "").load().iterations()).isEqualTo(1000);
        assertThat(plan(Tool.WRITE_LAT, "").load()).isEqualTo(new Load(List.of(2), 1000, 0, 0, 1, 1, 1, 1, true));
        assertThat(plan(Tool.READ_LAT, "").tcpPort()).isEqualTo(18515);
        assertThat(plan(Tool.READ_LAT, "").isServer()).isTrue();
    }

    @Test
    void longAndShortNamesMeanTheSame() {
        Plan plan = plan(
                Tool.WRITE_BW,
                "-d x -i2 -x 3 -p 9 -s1K host -n 0x40 -q 4 -t 32 -m 512 -I 8 -Q 2 -l 4 -NF --report_gbit");

        assertThat(plan)
                .isEqualTo(
                        plan(
                                Tool.WRITE_BW,
                                "host --ib-dev=x --ib-port 2 --gid-index=3 --port=9 --size=1024 --iters=64 --qp=4 --tx-depth=32"
                                        + " --mtu=512 --inline_size=8 --cq-mod=2 --post_list=4 --noPeak --CPU-freq --report_gbits"))
                .isEqualTo(new Plan(
                        Tool.WRITE_BW,
                        "host",
                        9,
                        new Link("x", 2, 3, Mtu.MTU_512, 8, null),
                        new Load(List.of(1024), 64, 0, 0, 4, 32, 2, 4, false),
                        new Cores(1, List.of(), null, true),
                        Unit.GIGABITS));
        assertThat(plan(Tool.READ_BW, "--outs=3 --duration=9 --margin=4"))
                .isEqualTo(plan(Tool.READ_BW, "-o 3 -D 9 -f 4"));
    }

    @ParameterizedTest
    @CsvSource({
        "-s 8192,          128, 100, true",
        "-s 8193,          128, 1,   true",
        "-s 1M -Q 7,       128, 7,   true",
        "-a,               128, 100, true",
        "-a -n 5,          5,   5,   true",
        "-s 2 -l 8,        128, 8,   true",
        "-s 2 -n 20001,    128, 100, false",
        "-s 2 -D 5 -t 64,  64,  64,  false",
    })
    void optionsDependOnEachOtherAsInPerftest(String flags, int depth, int signalEvery, boolean peak) {
        Load load = plan(Tool.WRITE_BW, flags).load();
        assertThat(List.of(load.depth(), load.signalEvery(), load.peak())).isEqualTo(List.of(depth, signalEvery, peak));
    }

    @Test
    void coresKeepTheOrderWritten() {
        assertThat(plan(Tool.READ_BW, "-q 4 --threads 3 --pin_cores 8,0-2,1")
                        .cores()
                        .pinned())
                .containsExactly(8, 0, 1, 2);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "WRITE_BW  | -s 0                    | from 1 to 2147483647",
                "WRITE_BW  | -s 2048M                | not '2048M'",
                "WRITE_BW  | -s 9999999999999999M    | -s (--size)",
                "WRITE_BW  | -s 4kb                  | such as 4096, 64K or 1M",
                "WRITE_BW  | -n 4                    | from 5",
                "WRITE_BW  | -n                      | Missing required parameter",
                "WRITE_BW  | -m 1500                 | 256, 512, 1024, 2048 or 4096",
                "WRITE_BW  | -a -D 5                 | cannot be used together",
                "WRITE_BW  | -D 4 -f 2               | more than 4",
                "WRITE_BW  | -f 1                    | must be given",
                "WRITE_BW  | -l 16                   | try -n 5008",
                "WRITE_BW  | -l 200                  | raise -t",
                "WRITE_BW  | -l 10 -Q 4              | no multiple of 4",
                "WRITE_BW  | --threads 2             | -q 2",
                "WRITE_BW  | --pin_cores 3-1         | not a list of cores",
                "WRITE_BW  | --pin_cores 1 --numa_node 0 | cannot be used together",
                "WRITE_BW  | --bogus                 | --bogus",
                "WRITE_BW  | one two                 | 'two'",
                "WRITE_BW  | -o 4                    | read tools",
                "READ_LAT  | -I 4                    | write tools",
                "WRITE_LAT | -q 2                    | bandwidth tools",
            })
    void mistakesAreNamed(Tool tool, String flags, String message) {
        assertThatThrownBy(() -> plan(tool, flags)).hasMessageContaining(message);
    }

    private static Plan plan(Tool tool, String flags) {
        return new ToolCommand(tool, flags.isEmpty() ? new String[0] : flags.split(" ")).plan();
    }
}
