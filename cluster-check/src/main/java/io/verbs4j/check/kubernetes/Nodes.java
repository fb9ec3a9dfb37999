package io.verbs4j.check.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Reads and changes the nodes that a pod's selector matches.
 *
 * @param pod the specification of a pod of the test
 */
record Nodes(ApiServer api, JsonNode pod) {
    private static final String PATH = "/api/v1/nodes";
    private static final int PAGE = 200;
    private static final int ATTEMPTS = 5;

    List<ClusterNode> list() throws InterruptedException {
        String selector = pod.path("nodeSelector")
                .propertyStream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .collect(Collectors.joining(","));
        List<ClusterNode> nodes = new ArrayList<>();
        String next = "";
        do {
            JsonNode page = api.get(PATH + "?limit=" + PAGE + "&labelSelector=" + ApiServer.escaped(selector)
                    + "&continue=" + ApiServer.escaped(next));
            page.path("items").forEach(node -> nodes.add(ClusterNode.of(node, pod)));
            next = page.at("/metadata/continue").asText();
        } while (!next.isEmpty());
        return nodes;
    }

    /** A test that showed nothing does not clear a node that an earlier one has found sick. */
    void record(ClusterNode node, NodeVerdict verdict) throws InterruptedException {
        String status = verdict.state().status;
        if (node.health().equals(ClusterNode.SICK)
                && !status.equals(ClusterNode.SICK)
                && !status.equals(ClusterNode.HEALTHY)) {
            return;
        }
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        Map<String, String> condition = Map.of(
                "type",
                ClusterNode.CONDITION,
                "status",
                status,
                "reason",
                verdict.state().word,
                "message",
                verdict.reason(),
                "lastHeartbeatTime",
                now,
                "lastTransitionTime",
                status.equals(node.health()) && !node.healthSince().isEmpty() ? node.healthSince() : now);
        api.patch(PATH + "/" + node.name() + "/status", Map.of("status", Map.of("conditions", List.of(condition))));
    }

    /** Returns false if the node is so already, or its cordon is somebody else's. */
    boolean setCordon(String name, boolean wanted) throws InterruptedException {
        for (int attempt = 1; ; attempt++) {
            JsonNode current = api.get(PATH + "/" + name);
            ClusterNode node = ClusterNode.of(current, pod);
            if (wanted ? node.isCordoned() : !node.isOurs()) {
                return false;
            }
            try {
                // The version makes the patch fail if somebody has changed the node meanwhile.
                api.patch(
                        PATH + "/" + name,
                        Map.of(
                                "metadata",
                                Map.of(
                                        "resourceVersion",
                                        current.at("/metadata/resourceVersion").asText()),
                                "spec",
                                Map.of("unschedulable", wanted)));
                return true;
            } catch (ApiServer.ConflictException changed) {
                if (attempt == ATTEMPTS) {
                    throw changed;
                }
            }
        }
    }
}
