package io.verbs4j.check.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Tests a cluster's nodes, fences those that are broken, and takes back those that pass again. */
public final class NodeCycle {
    /** A node is drained only after failing with this many good partners, so a retest has as many. */
    private static final int PARTNERS = 3;

    private static final int MOST_RETESTED = 16;
    private static final int MOST_CANDIDATES = 64;

    /**
     * The chart's values.
     *
     * @param job the Job that runs {@code fabric}, as JSON
     * @param mostNodes 0 for all
     * @param retest if it has names, only those nodes are judged
     * @param patience how long a pod may wait for a node
     */
    public record Options(String job, int mostNodes, List<String> retest, boolean cordons, Duration patience) {}

    private final ApiServer api;
    private final Options options;
    private final JsonNode template;
    private final Nodes nodes;
    private final PrintStream out;
    private final Diagnostics diagnostics;

    public NodeCycle(ApiServer api, Options options, PrintStream out, Diagnostics diagnostics) {
        this.api = api;
        this.options = options;
        this.out = out;
        this.diagnostics = diagnostics;
        template = ApiServer.parse(options.job);
        nodes = new Nodes(api, template.at("/spec/template/spec"));
    }

    /** Returns the verdict on the nodes in service, or on those that were named. A node that is still under repair fails no other run. */
    public ExitStatus run() throws InterruptedException {
        List<ClusterNode> all = nodes.list();
        if (!options.retest.isEmpty()) {
            return retest(options.retest.stream()
                    .distinct()
                    .map(name -> named(name, all))
                    .toList());
        }
        ExitStatus status = attempt(() -> testNodesInService(all));
        // A random choice lets no node wait for ever.
        List<ClusterNode> waiting =
                new ArrayList<>(all.stream().filter(ClusterNode::awaitsRetest).toList());
        Collections.shuffle(waiting);
        if (!waiting.isEmpty()) {
            attempt(() -> retest(waiting.stream().limit(MOST_RETESTED).toList()));
        }
        return status;
    }

    private interface Step {
        ExitStatus run() throws InterruptedException;
    }

    private ExitStatus attempt(Step step) throws InterruptedException {
        try {
            return step.run();
        } catch (ToolException failure) {
            diagnostics.error(String.valueOf(failure.getMessage()));
            return ExitStatus.NOT_CHECKED;
        }
    }

    private static ClusterNode named(String name, List<ClusterNode> all) {
        return all.stream()
                .filter(node -> node.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new ToolException(
                        "No node " + name + " matches nodeSelector. Correct that, or the value retest."));
    }

    private ExitStatus testNodesInService(List<ClusterNode> all) throws InterruptedException {
        List<ClusterNode> inService =
                all.stream().filter(node -> !node.isCordoned()).toList();
        tellLeftOut(all.stream().filter(node -> !node.awaitsRetest()).toList());
        List<ClusterNode> testable =
                inService.stream().filter(ClusterNode::takesTests).toList();
        boolean noneIsShort = recordShortages(inService);
        int ranks = options.mostNodes > 0 ? Math.min(options.mostNodes, testable.size()) : testable.size();
        if (ranks < 2) {
            throw new ToolException(
                    "Only " + ranks + " of the " + Phrases.count(all.size(), "node")
                            + " that nodeSelector matches can be tested, and a test needs two. Check the values nodeSelector, rails and tolerations.");
        }
        diagnostics.note("Testing " + Phrases.count(ranks, "node") + ".");
        FabricJob.Result result = new FabricJob(api, template, ranks, "").run(options.patience, out, diagnostics);
        apply(
                testable.stream()
                        .filter(node ->
                                ranks == testable.size() || result.verdicts().containsKey(node.name()))
                        .toList(),
                result);
        return noneIsShort ? result.status() : ExitStatus.FAILED;
    }

    private void tellLeftOut(List<ClusterNode> all) {
        all.stream()
                .filter(node -> node.isCordoned() || !node.obstacle().isEmpty())
                .collect(Collectors.groupingBy(
                        node -> node.isCordoned() ? "it is cordoned, and not for its RDMA" : node.obstacle(),
                        TreeMap::new,
                        Collectors.mapping(ClusterNode::name, Collectors.toList())))
                .forEach((why, names) -> diagnostics.note("Left out, since " + why + ": " + Phrases.list(names) + "."));
    }

    /** A node that has lost a NIC offers too few devices for a pod. Its device plugin may be at fault, so it is only a suspect. Returns whether there is none. */
    private boolean recordShortages(List<ClusterNode> some) throws InterruptedException {
        List<ClusterNode> lacking = some.stream()
                .filter(node -> node.obstacle().isEmpty() && !node.shortage().isEmpty())
                .toList();
        for (ClusterNode node : lacking) {
            String reason = "It offers only " + node.shortage() + ". Check its cards and its device plugin.";
            out.println("Suspect: " + node.name() + " is not tested. " + reason);
            nodes.record(node, new NodeVerdict(node.name(), NodeVerdict.State.SUSPECT, reason));
        }
        return lacking.isEmpty();
    }

    private ExitStatus retest(List<ClusterNode> chosen) throws InterruptedException {
        boolean noneIsShort = recordShortages(chosen);
        chosen.stream()
                .filter(node -> !node.obstacle().isEmpty())
                .forEach(node -> diagnostics.note(node.name() + " cannot be retested, since " + node.obstacle() + "."));
        List<ClusterNode> testable = chosen.stream()
                .filter(node -> node.obstacle().isEmpty() && node.shortage().isEmpty())
                .toList();
        if (testable.isEmpty()) {
            return noneIsShort ? ExitStatus.NOT_CHECKED : ExitStatus.FAILED;
        }
        List<ClusterNode> partners = partnersFor(testable, nodes.list());
        List<String> names = testable.stream().map(ClusterNode::name).toList();
        if (partners.isEmpty()) {
            throw new ToolException("No healthy node is in service, so " + Phrases.list(names)
                    + " cannot be retested. Uncordon one that you trust.");
        }
        diagnostics.note("Retesting " + Phrases.list(names) + " against healthy nodes.");
        FabricJob.Result result = new FabricJob(
                        api,
                        template,
                        testable.size() + Math.min(partners.size(), Math.max(PARTNERS, testable.size())),
                        "-retest")
                .on(testable, partners)
                .run(options.patience, out, diagnostics);
        List<String> statuses = apply(testable, result).stream()
                .map(verdict -> verdict.state().status)
                .toList();
        return !noneIsShort || statuses.contains(ClusterNode.SICK)
                ? ExitStatus.FAILED
                : statuses.stream().filter(ClusterNode.HEALTHY::equals).count() == chosen.size()
                        ? ExitStatus.PASSED
                        : ExitStatus.NOT_CHECKED;
    }

    /** Only a partner of the same kind can clear a node, and one of its type most likely is that. Nodes that have never been tested serve if too few have passed. */
    static List<ClusterNode> partnersFor(List<ClusterNode> retested, List<ClusterNode> all) {
        Set<String> names = retested.stream().map(ClusterNode::name).collect(Collectors.toSet());
        Set<String> types = retested.stream().map(ClusterNode::type).collect(Collectors.toSet());
        List<ClusterNode> fit = all.stream()
                .filter(node -> node.takesTests()
                        && !names.contains(node.name())
                        && !node.health().equals(ClusterNode.SICK))
                .toList();
        List<ClusterNode> alike =
                fit.stream().filter(node -> types.contains(node.type())).toList();
        List<ClusterNode> partners = alike.isEmpty() ? fit : alike;
        List<ClusterNode> proven = partners.stream()
                .filter(node -> node.health().equals(ClusterNode.HEALTHY))
                .toList();
        return (proven.size() >= PARTNERS ? proven : partners)
                .stream().limit(MOST_CANDIDATES).toList();
    }

    private List<NodeVerdict> apply(List<ClusterNode> tested, FabricJob.Result result) throws InterruptedException {
        List<NodeVerdict> verdicts = new ArrayList<>();
        for (ClusterNode node : tested) {
            NodeVerdict verdict = result.verdicts()
                    .getOrDefault(
                            node.name(),
                            new NodeVerdict(
                                    node.name(),
                                    NodeVerdict.State.DID_NOT_START,
                                    "No pod of the test ran here to its end. A job may hold its devices."));
            verdicts.add(verdict);
            try {
                nodes.record(node, verdict);
                if (node.isCordoned() && verdict.state() == NodeVerdict.State.PASSED) {
                    out.println(node.name()
                            + (options.cordons && nodes.setCordon(node.name(), false)
                                    ? " has passed, and is uncordoned."
                                    : " has passed. Take it back with 'kubectl uncordon " + node.name() + "'."));
                } else if (node.isCordoned()) {
                    out.println(node.name() + " stays cordoned. " + verdict.reason());
                }
            } catch (ToolException refused) {
                // The node may have been deleted meanwhile, which must not cost the others their verdicts.
                diagnostics.warn(node.name() + " did not take its verdict. " + refused.getMessage());
            }
        }
        Set<String> inService = tested.stream()
                .filter(node -> !node.isCordoned())
                .map(ClusterNode::name)
                .collect(Collectors.toSet());
        List<String> broken = verdicts.stream()
                .filter(verdict -> verdict.state() == NodeVerdict.State.BROKEN)
                .map(NodeVerdict::node)
                .filter(inService::contains)
                .toList();
        if (options.cordons && !broken.isEmpty()) {
            cordon(broken);
        }
        return verdicts;
    }

    /** Each run has its own cap, but run after run must not empty a cluster. */
    private void cordon(List<String> broken) throws InterruptedException {
        List<ClusterNode> all = nodes.list();
        long total = all.stream()
                .filter(node -> node.isOurs() || (!node.isCordoned() && broken.contains(node.name())))
                .count();
        if (total > mostCordoned(all.size())) {
            diagnostics.warn("No further node is cordoned, since that would make " + total + " of " + all.size()
                    + ". Repair the earlier ones, or cordon " + Phrases.list(broken) + " yourself.");
            return;
        }
        for (String name : broken) {
            if (nodes.setCordon(name, true)) {
                out.println(name + " is broken, and is cordoned.");
            }
        }
    }

    static int mostCordoned(int nodes) {
        return Math.min(nodes / 2, Math.max(2, nodes / 10));
    }
}
