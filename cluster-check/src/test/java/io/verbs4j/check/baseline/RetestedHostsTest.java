package io.verbs4j.check.baseline;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.model.CheckRun;
import io.verbs4j.tools.support.ExitStatus;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetestedHostsTest {
    /** A host's letter is its machine. */
    @ParameterizedTest
    @CsvSource({"a1 a2 b1, a1, ''", "a1 b1 b2, a1, a1", "a1 a2 b1, a1 a2, a1 a2", "a1 a2 b1, a1 b1, b1"})
    void onlyAGoodHostOfItsKindVouchesForAHost(String hosts, String retested, String uncompared) {
        List<CheckRun.Host> all = Stream.of(hosts.split(" "))
                .map(name -> new CheckRun.Host(
                        name, MadeUpHosts.host(name, name.substring(0, 1), MadeUpHosts.cards(2)), List.of()))
                .toList();
        CheckRun run = new CheckRun("fabric", null, ExitStatus.PASSED, true, "", all, List.of(), List.of(), null);

        assertThat(String.join(
                        " ",
                        new RetestedHosts(Set.of(retested.split(" ")))
                                .withoutALike(run).stream().sorted().toList()))
                .isEqualTo(uncompared);
    }
}
