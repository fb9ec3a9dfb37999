package io.verbs4j.check.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What matters here of one of Kubernetes's Nodes, for the pod that would test it.
 *
 * @param type its type of instance, or else its number of cores
 * @param isOurs whether verbs4j has cordoned it, and nobody has changed that since
 * @param health the status of its condition, or an empty text if it has none
 * @param healthSince when that status last changed
 * @param obstacle why it is left out, or an empty text
 * @param shortage what it has too little of for the pod, although it is meant to have that; or an empty text
 */
record ClusterNode(
        String name,
        String type,
        boolean isCordoned,
        boolean isOurs,
        String health,
        String healthSince,
        String obstacle,
        String shortage) {
    static final String CONDITION = "RdmaHealthy";
    static final String HEALTHY = "True";
    static final String SICK = "False";
    static final String CORDON_TAINT = "node.kubernetes.io/unschedulable";

    static ClusterNode of(JsonNode node, JsonNode pod) {
        JsonNode health = conditionOf(node, CONDITION);
        boolean isCordoned = node.at("/spec/unschedulable").asBoolean();
        Map<String, Long> wanted = devicesOf(pod);
        JsonNode offered = node.at("/status/allocatable");
        String obstacle = !wanted.isEmpty() && wanted.keySet().stream().noneMatch(offered::has)
                ? "it offers no " + String.join(" or ", wanted.keySet())
                : !conditionOf(node, "Ready").path("status").asText().equals(HEALTHY)
                        ? "it is not ready"
                        : node.at("/spec/taints")
                                .valueStream()
                                .filter(taint -> keepsOut(taint, pod))
                                .findFirst()
                                .map(taint ->
                                        "it has the taint " + taint.path("key").asText())
                                .orElse("");
        return new ClusterNode(
                node.at("/metadata/name").asText(),
                node.at("/metadata/labels")
                        .path("node.kubernetes.io/instance-type")
                        .asText(node.at("/status/capacity/cpu").asText()),
                isCordoned,
                isCordoned && managesCordon(node),
                health.path("status").asText(),
                health.path("lastTransitionTime").asText(),
                obstacle,
                wanted.entrySet().stream()
                        .filter(device ->
                                offered.path(device.getKey()).asText("0").matches("[0-9]+")
                                        && offered.path(device.getKey()).asLong() < device.getValue())
                        .map(device -> offered.path(device.getKey()).asLong() + " of " + device.getValue() + " "
                                + device.getKey())
                        .collect(Collectors.joining(", ")));
    }

    private static JsonNode conditionOf(JsonNode node, String type) {
        return node.at("/status/conditions")
                .valueStream()
                .filter(each -> each.path("type").asText().equals(type))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }

    /** Only the resources of device plugins have a slash in their names. */
    private static Map<String, Long> devicesOf(JsonNode pod) {
        Map<String, Long> devices = new TreeMap<>();
        pod.at("/containers/0/resources/limits").forEachEntry((name, count) -> {
            if (name.contains("/")) {
                devices.put(name, count.asLong());
            }
        });
        return devices;
    }

    private static boolean keepsOut(JsonNode taint, JsonNode pod) {
        return !taint.path("key").asText().equals(CORDON_TAINT)
                && !taint.path("effect").asText().equals("PreferNoSchedule")
                && pod.path("tolerations").valueStream().noneMatch(toleration -> tolerates(toleration, taint));
    }

    private static boolean tolerates(JsonNode toleration, JsonNode taint) {
        Predicate<String> fits = field -> toleration.path(field).asText().isEmpty()
                || toleration.path(field).equals(taint.path(field));
        return fits.test("key")
                && fits.test("effect")
                && (toleration.path("operator").asText().equals("Exists")
                        || toleration
                                .path("value")
                                .asText()
                                .equals(taint.path("value").asText()));
    }

    /** Unlike an annotation, the manager of the field changes when somebody else uncordons the node and cordons it again. */
    private static boolean managesCordon(JsonNode node) {
        return node.at("/metadata/managedFields")
                .valueStream()
                .filter(entry -> !entry.at("/fieldsV1/f:spec/f:unschedulable").isMissingNode())
                .map(entry -> entry.path("manager").asText())
                .toList()
                .equals(List.of(ApiServer.MANAGER));
    }

    /** Returns whether the scheduler would put a pod of an ordinary test on it. */
    boolean takesTests() {
        return !isCordoned && obstacle.isEmpty() && shortage.isEmpty();
    }

    /** A node that was cordoned for something else is left alone. */
    boolean awaitsRetest() {
        return isCordoned && (isOurs || health.equals(SICK));
    }
}
