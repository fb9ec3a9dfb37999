package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code fabric} on small clusters of ConnectX hosts. */
@Mlx5Rig.Required
class RigFabricTest {
    private static final String ONE_PORT = "mlx5_0";

    @TempDir
    Path directory;

    private List<String> suspects() throws IOException {
        return RigCluster.read(directory)
                .get("suspects")
                .valueStream()
                .map(suspect -> suspect.get("scope").asText() + " " + suspect.get("rank") + " " + suspect.get("devices")
                        + suspect.get("groups"))
                .toList();
    }

    @Test
    @Tag("slow")
    void namesEachSickPortAndNothingElse() throws IOException {
        String planes = "mlx5_0 fabric=1 %s;mlx5_1 fabric=2 %s";
        Output leader = RigCluster.run(
                directory,
                "--max-drain 3 --bad-nodes %1$s/bad --prometheus %1$s/metrics --junit %1$s/junit.xml"
                        .formatted(directory),
                planes.formatted("", ""),
                planes.formatted("state=down", "fw=28.40.1000"),
                planes.formatted("grow=symbol_error:7000", ""),
                planes.formatted("", "fabric=9"));

        assertThat(leader.status()).isOne();
        assertThat(suspects())
                .as("%s", leader)
                .containsExactly("port 1 [\"mlx5_0\"][]", "port 2 [\"mlx5_0\"][]", "port 3 [\"mlx5_1\"][]");
        assertThat(leader.out())
                .containsPattern("Suspect: rank 1 .*mlx5_0 port 1 is down")
                .containsPattern("Suspect: rank 2 .*symbol_error=")
                .containsPattern("Suspect: rank 3 .*No packet gets through.* leave it out with --exclude\\.")
                .containsPattern("Warning: .*firmware of mlx5_1 is 28.40.1000")
                .doesNotContain("Isolated", "server");
        JsonNode json = RigCluster.read(directory);
        assertThat(json.at("/inventories/1/ports/0/state").asText()).isEqualTo("down");
        assertThat(json.get("rounds").toString()).contains("symbol_error\":");
        assertThat(json.get("suspects"))
                .extracting(suspect -> suspect.get("device").asText() + " " + suspect.get("port") + " "
                        + suspect.get("cause").asText())
                .containsExactly("mlx5_0 1 port", "mlx5_0 1 counters", "mlx5_1 1 unreachable");
        // Rank 1 may have been built with only one of its two ports in use.
        assertThat(Files.readAllLines(directory.resolve("bad")))
                .isEqualTo(json.get("hosts")
                        .valueStream()
                        .skip(2)
                        .map(JsonNode::asText)
                        .toList());
        assertThat(directory.resolve("metrics"))
                .content()
                .contains(
                        "verbs4j_check_fault{cause=\"counters\",command=\"fabric\",device=\"mlx5_0\"",
                        "bandwidth_bytes");
        assertThat(directory.resolve("junit.xml")).content().contains("failures=\"4\"");
        Path page = directory.resolve("page.html");
        Runner.inProcess()
                .run("report " + directory.resolve("fabric.json") + " -o " + page)
                .requireSuccess();
        assertThat(page).content().containsPattern("Warning<td>.*28.40.1000");
    }

    @Test
    @Tag("slow")
    void failsAHostThatHasAStoragePortInPlaceOfAComputePort() throws IOException {
        String storage = ";mlx5_8 width=2 board=storage";
        String good = "mlx5_0;mlx5_1;mlx5_2" + storage;
        Output leader = RigCluster.run(directory, "--rails 3", good, "mlx5_0;mlx5_2" + storage, good);

        assertThat(suspects()).as("%s", leader).containsExactly("port 1 [\"mlx5_1\"][]");
        assertThat(leader.out())
                .containsPattern("mlx5_1 port 1 .* is missing, but other hosts have it active at 10 Gb/s");
    }

    @Test
    @Tag("slow")
    void drainsNoHostForBeingInAnotherPartition() throws IOException {
        Path bad = directory.resolve("bad");
        Output leader =
                RigCluster.run(directory, "--bad-nodes " + bad, ONE_PORT, "mlx5_0 pkeys=8005", ONE_PORT, ONE_PORT);

        assertThat(leader.status()).isOne();
        assertThat(leader.out()).containsPattern("Suspect: rank 1 .*0x8005");
        assertThat(bad).isEmptyFile();
    }

    @Test
    @Tag("slow")
    void blamesNoHostForTwoKindsOnSeparateFabrics() throws IOException {
        String old = "mlx5_0 model=4119 width=2 link=roce";
        Output leader = RigCluster.run(directory, "", ONE_PORT, old, ONE_PORT, old);

        assertThat(leader.requireSuccess().out())
                .contains("Two groups cannot reach each other")
                .doesNotContain("4791");
        assertThat(suspects()).isEmpty();
    }

    @Test
    @Tag("slow")
    void blamesTheLinksBetweenTwoLeaves() throws IOException {
        String far = "mlx5_0 leaf=1 uplink=4";
        Output leader = RigCluster.run(directory, "", ONE_PORT, ONE_PORT, far, far);

        assertThat(leader.out()).contains("Every pair that crosses groups is slow");
        assertThat(suspects()).containsExactly("crossing -1 [][[0,1],[2,3]]");
    }

    @Test
    @Tag("slow")
    void drainsAHostWhoseNicIsResetInTheSecondRound() throws IOException {
        Path reset = directory.resolve("reset");
        try (RigCluster cluster = new RigCluster(directory, 4)) {
            Runner.Running leader = cluster.start(ONE_PORT, "--bad-nodes " + directory.resolve("bad"));
            cluster.start("mlx5_0 reset=" + reset, "");
            cluster.start(ONE_PORT, "");
            cluster.start(ONE_PORT, "");
            Pair.await(() -> leader.errSoFar().contains("Round 1 of"));
            Files.createFile(reset);

            assertThat(cluster.finish().out()).containsPattern("Suspect: rank 1.*was reset during the run");
        }
        assertThat(Files.readAllLines(directory.resolve("bad")))
                .containsExactly(RigCluster.read(directory).at("/hosts/1").asText());
    }

    @Test
    @Tag("slow")
    void passesThreeHostsInARingWithoutASwitch() {
        String cables = "mlx5_0 fabric=%d;mlx5_1 fabric=%d";

        assertThat(RigCluster.run(directory, "", cables.formatted(1, 2), cables.formatted(2, 3), cables.formatted(3, 1))
                        .requireSuccess()
                        .out())
                .contains("without a switch");
    }

    @Test
    @Tag("slow")
    void retestsWithAnotherPartnerAfterOneRound() throws IOException {
        Output leader = RigCluster.run(directory, "--rounds 1", ONE_PORT, "mlx5_0 gbps=4", ONE_PORT, ONE_PORT);

        assertThat(suspects()).as("%s", leader).containsExactly("port 1 [\"mlx5_0\"][]");
        assertThat(RigCluster.read(directory).get("retests")).isNotEmpty();
    }

    @Test
    @Tag("slow")
    void namesAStuckCallAndARankWithoutItsDeviceAndNeedsNoDns() throws IOException {
        try (RigCluster cluster = new RigCluster(directory, 4)) {
            cluster.rename(2, "not-yet-in-dns.invalid");
            cluster.start("mlx5_0 hang=reg_mr", "");
            cluster.start(ONE_PORT, "-d mlx5_7");
            cluster.start(ONE_PORT, "");
            cluster.start(ONE_PORT, "");

            assertThat(cluster.finish().out())
                    .containsPattern("Suspect: rank 0 .*mlx5_0 port 1 is stuck in ibv_reg_mr")
                    .containsPattern("Suspect: rank 1 .*cannot take part.*mlx5_7")
                    .contains("1 passed, 2 failed, 3 did not run");
            assertThat(suspects()).hasSize(2);
        }
    }

    @Test
    @Tag("slow")
    void printsTheVerdictSoFarAfterSigterm() throws IOException {
        try (RigCluster cluster = new RigCluster(directory, 3)) {
            Runner.Running leader = cluster.start("mlx5_0;mlx5_1", "");
            cluster.start("mlx5_0;mlx5_1", "");
            cluster.start("mlx5_0;mlx5_1 state=down", "");
            Pair.await(() -> Files.exists(cluster.json));
            leader.signal("TERM");

            assertThat(leader.finish().out()).contains("mlx5_1 port 1 is down", "this is the verdict so far");
            assertThat(RigCluster.read(directory).get("complete").asBoolean()).isFalse();
            assertThat(suspects()).hasSize(1);
        }
    }

    @Test
    @Tag("slow")
    void printsTheVerdictWithAFullDisk() throws IOException {
        Path script = Files.writeString(
                Files.createDirectory(directory.resolve("bin")).resolve("full-disk"),
                "mount -t tmpfs -o size=4k none %1$s && head -c 4096 /dev/zero >%1$s/filler && exec \"$@\""
                        .formatted(directory));
        try (RigCluster cluster = new RigCluster(directory, 2)) {
            cluster.start(ONE_PORT, "", "unshare", "--mount", "sh", script.toString());
            cluster.start(ONE_PORT, "");
            Output leader = cluster.finish();

            assertThat(leader.status()).isEqualTo(2);
            assertThat(leader.err()).contains("Cannot write", "No space left", "has space");
            assertThat(leader.out()).contains("PASS: of 1 pairs");
        }
    }

    @Test
    void rankZeroNamesItsLackOfDescriptors() {
        try (RigCluster cluster = new RigCluster(directory, 2)) {
            FailureTest.assertNotChecked(
                    cluster.start(ONE_PORT, "", "prlimit", "--nofile=100").finish(), "only 100 files", "ulimit -n");
        }
    }
}
