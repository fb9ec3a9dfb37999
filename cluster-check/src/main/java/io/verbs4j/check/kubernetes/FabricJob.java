package io.verbs4j.check.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** One Job that runs {@code fabric}, with a pod on each of some nodes. It is made from the chart's template. */
final class FabricJob {
    private static final Duration POLL = Duration.ofSeconds(2);

    /** The other ranks end just after rank 0. */
    private static final Duration FOR_THE_OTHERS = Duration.ofSeconds(20);

    /** What rank 0 has said. The verdicts are by the names of the nodes. */
    record Result(ExitStatus status, Map<String, NodeVerdict> verdicts) {}

    private final ApiServer api;
    private final ObjectNode job;
    private final String name;
    private final String jobs;
    private final String pods;

    FabricJob(ApiServer api, JsonNode template, int ranks, String suffix) {
        this.api = api;
        job = template.deepCopy();
        name = job.at("/metadata/generateName").asText()
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        jobs = "/apis/batch/v1/namespaces/" + api.namespace + "/jobs";
        pods = "/api/v1/namespaces/" + api.namespace + "/pods";
        ObjectNode metadata = job.withObject("/metadata").put("name", name);
        // Kubernetes then deletes this Job with the one that has made it.
        metadata.withArray("ownerReferences")
                .addObject()
                .put("apiVersion", "batch/v1")
                .put("kind", "Job")
                .put("name", System.getenv("JOB_NAME"))
                .put("uid", System.getenv("JOB_UID"));
        job.withObject("/spec").put("completions", ranks).put("parallelism", ranks);
        ArrayNode variables = job.withArray("/spec/template/spec/containers/0/env");
        variables.addObject().put("name", "LAST_RANK").put("value", Integer.toString(ranks - 1));
        variables.addObject().put("name", "SUFFIX").put("value", suffix);
    }

    /** Puts a pod on each of some nodes, even if they are cordoned. The scheduler chooses among the partners, since it knows which are free. */
    FabricJob on(List<ClusterNode> nodes, List<ClusterNode> partners) {
        ObjectNode pod = job.withObject("/spec/template/spec");
        pod.withArray("tolerations")
                .addObject()
                .put("key", ClusterNode.CORDON_TAINT)
                .put("operator", "Exists");
        nodes.forEach(node -> pod.withArray("/containers/0/args").add("--retest=" + node.name()));
        ObjectNode affinity = pod.withObject("/affinity/nodeAffinity");
        ArrayNode allowed = affinity.withArray("/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
        Stream.concat(nodes.stream(), partners.stream()).forEach(node -> select(allowed.addObject(), node));
        ArrayNode preferred = affinity.withArray("preferredDuringSchedulingIgnoredDuringExecution");
        nodes.forEach(node -> select(preferred.addObject().put("weight", 100).putObject("preference"), node));
        return this;
    }

    private static void select(ObjectNode term, ClusterNode node) {
        term.withArray("matchFields")
                .addObject()
                .put("key", "metadata.name")
                .put("operator", "In")
                .withArray("values")
                .add(node.name());
    }

    /** Copies rank 0's log as it grows. The patience is for the scheduler. */
    Result run(Duration patience, PrintStream out, Diagnostics diagnostics) throws InterruptedException {
        try {
            api.create(jobs, job);
        } catch (ApiServer.ConflictException sentTwice) {
            // The name is random, so the Job is ours.
        }
        diagnostics.note("Started the Job " + name + ".");
        try {
            Result result = follow(Deadline.after(patience), out, diagnostics);
            for (Deadline end = Deadline.after(FOR_THE_OTHERS); !hasEnded() && !end.hasPassed(); ) {
                Thread.sleep(POLL);
            }
            return result;
        } finally {
            if (!hasEnded()) {
                // A pod that is scheduled later would hold its node's devices for nothing. This keeps the logs of those
                // that have ended.
                api.patch(jobs + "/" + name, Map.of("spec", Map.of("activeDeadlineSeconds", 1)));
            }
        }
    }

    private boolean hasEnded() throws InterruptedException {
        return api.get(jobs + "/" + name)
                .at("/status/conditions")
                .valueStream()
                .anyMatch(condition -> condition.path("status").asText().equals("True")
                        && !condition.path("type").asText().equals("Suspended"));
    }

    private Result follow(Deadline forScheduling, PrintStream out, Diagnostics diagnostics)
            throws InterruptedException {
        String selector = ApiServer.escaped(
                "batch.kubernetes.io/job-name=" + name + ",batch.kubernetes.io/job-completion-index=0");
        Map<String, NodeVerdict> verdicts = new HashMap<>();
        String lastObstacle = "";
        for (int copied = 0; ; Thread.sleep(POLL)) {
            boolean jobHasEnded = hasEnded();
            JsonNode pod = api.get(pods + "?labelSelector=" + selector).at("/items/0");
            JsonNode state = pod.at("/status/containerStatuses/0/state");
            if (state.has("running") || state.has("terminated")) {
                String log = api.text(pods + "/" + pod.at("/metadata/name").asText() + "/log?container=verbs4j");
                List<String> lines = log.substring(0, log.lastIndexOf('\n') + 1)
                        .lines()
                        .skip(copied)
                        .toList();
                copied += lines.size();
                lines.forEach(line -> NodeVerdict.parse(line)
                        .ifPresentOrElse(verdict -> verdicts.put(verdict.node(), verdict), () -> out.println(line)));
            }
            if (state.has("terminated")) {
                int code = state.at("/terminated/exitCode").asInt();
                return new Result(
                        code == 0
                                ? ExitStatus.PASSED
                                : code == 1 && !verdicts.isEmpty() ? ExitStatus.FAILED : ExitStatus.NOT_CHECKED,
                        verdicts);
            }
            String obstacle = obstacleOf(pod);
            if (jobHasEnded
                    || pod.at("/status/phase").asText().equals("Failed")
                    || (!pod.path("spec").has("nodeName") && forScheduling.hasPassed())) {
                throw new ToolException("Rank 0 of the Job " + name + " gave no verdict. "
                        + (obstacle.isEmpty() ? "" : obstacle + " ") + "See 'kubectl describe job " + name
                        + "'. If it ran out of time, raise deadlineSeconds.");
            }
            if (!obstacle.isEmpty() && !obstacle.equals(lastObstacle)) {
                diagnostics.note("Rank 0 is waiting: " + obstacle);
            }
            lastObstacle = obstacle;
        }
    }

    /** Returns what Kubernetes says keeps a pod from running, or an empty text. */
    private static String obstacleOf(JsonNode pod) {
        Stream<JsonNode> scheduling = pod.at("/status/conditions")
                .valueStream()
                .filter(each -> each.path("type").asText().equals("PodScheduled"));
        return Stream.concat(
                        scheduling,
                        Stream.of(pod.path("status"), pod.at("/status/initContainerStatuses/0/state/waiting")))
                .map(each -> each.path("message").asText())
                .filter(message -> !message.isEmpty())
                .findFirst()
                .orElse("");
    }
}
