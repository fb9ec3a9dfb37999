package io.verbs4j.check.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterNodeTest {
    private static final JsonNode POD = json(
            "{'tolerations': [{'key': 'gpu', 'operator': 'Exists'}, {'key': 'team', 'value': 'a', 'effect': 'NoSchedule'}],"
                    + " 'containers': [{'resources': {'limits': {'memory': '2Gi', 'rdma/ib': 8}}}]}");

    private static JsonNode json(String text) {
        return ApiServer.parse(text.replace('\'', '"'));
    }

    private static ClusterNode node(String metadata, String spec, String allocatable) {
        return ClusterNode.of(
                json(
                        "{'metadata': {%s}, 'spec': {%s}, 'status': {'allocatable': {%s}, 'conditions': [{'type': 'Ready', 'status': 'True'}]}}"
                                .formatted(metadata, spec, allocatable)),
                POD);
    }

    @ParameterizedTest
    @CsvSource({
        "gpu, x, NoExecute, true",
        "team, a, NoSchedule, true",
        "team, b, NoSchedule, false",
        "team, a, NoExecute, false",
        "other, x, PreferNoSchedule, true"
    })
    void aTaintKeepsATestOutAsItWouldAPod(String key, String value, String effect, boolean takesTests) {
        String taints = "'taints': [{'key': '%s', 'value': '%s', 'effect': '%s'}]".formatted(key, value, effect);

        assertThat(node("", taints, "'rdma/ib': '8'").takesTests()).isEqualTo(takesTests);
    }

    @Test
    void aNodeWithoutRdmaIsLeftOutButOneThatHasLostSomeIsShort() {
        assertThat(node("", "", "'cpu': '4'").obstacle()).isEqualTo("it offers no rdma/ib");
        assertThat(node("", "", "'rdma/ib': '7'").shortage()).isEqualTo("7 of 8 rdma/ib");
        assertThat(node("", "", "'rdma/ib': '1k'").takesTests()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"verbs4j, true", "kubectl-cordon, false", "verbs4j terraform, false"})
    void aCordonIsOursOnlyIfNobodyElseHasSetIt(String managers, boolean isOurs) {
        String fields = Stream.of(managers.split(" "))
                .map(name -> "{'manager': '" + name + "', 'fieldsV1': {'f:spec': {'f:unschedulable': {}}}}")
                .collect(Collectors.joining(",", "'managedFields': [", "]"));
        ClusterNode node = node(fields, "'unschedulable': true", "'rdma/ib': '8'");

        assertThat(List.of(node.isOurs(), node.awaitsRetest())).containsOnly(isOurs);
    }

    private static ClusterNode inService(String name, String type, String health) {
        return new ClusterNode(name, type, false, false, health, "", "", "");
    }

    @Test
    void partnersAreOfTheSameTypeAndNotSick() {
        ClusterNode retested = inService("a", "h100", "");
        List<ClusterNode> all = List.of(
                retested,
                inService("b", "h100", "False"),
                inService("c", "storage", "True"),
                inService("d", "h100", ""));

        assertThat(NodeCycle.partnersFor(List.of(retested), all))
                .extracting(ClusterNode::name)
                .containsExactly("d");
    }

    @ParameterizedTest
    @CsvSource({"False, true", "Unknown, false", "True, false"})
    void anotherCordonIsRetestedOnlyAfterAFailure(String health, boolean awaitsRetest) {
        assertThat(new ClusterNode("a", "", true, false, health, "", "", "").awaitsRetest())
                .isEqualTo(awaitsRetest);
    }

    @ParameterizedTest
    @CsvSource({"2, 1", "3, 1", "4, 2", "29, 2", "1000, 100"})
    void runAfterRunCordonsATenthOrTwoButNeverMoreThanHalf(int nodes, int most) {
        assertThat(NodeCycle.mostCordoned(nodes)).isEqualTo(most);
    }
}
