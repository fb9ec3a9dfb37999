package io.verbs4j.tools.host;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EfaInfoTest {
    @ParameterizedTest
    @CsvSource({
        "p5.48xlarge, 400, 80",
        "c8gn.48xlarge, 400, 240",
        "g5.8xlarge, 100, 20",
        "p4d.24xlarge, 100, 80",
        "z9.large, 400, 320",
        "p5en.48xlarge, 100, 160",
        "g7.24xlarge, 200, 280",
        "'', 100, 0"
    })
    void aDeviceHasItsShareOfTheInstanceOrElseItsOwnRate(String type, double reported, double payload) {
        assertThat(EfaInfo.of(true, true, type).dataRate(reported)).isEqualTo(payload);
    }
}
