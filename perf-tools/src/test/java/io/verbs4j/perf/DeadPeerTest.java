package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer that dies or freezes ends us with exit 1, in any phase. The time bounds are the documented ones. */
class DeadPeerTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @BeforeEach
    void deliverLastBytes() {
        standIn.set("LAST_BYTE", 1).set("DEVICES", "name=a,vendor=0xffffff");
    }

    /** Runs the victim in a process, and sends it the signal once we have printed the mark and waited so long. */
    private Output survive(
            boolean javaVictim,
            boolean victimServes,
            String command,
            String mark,
            int pauseMillis,
            String signal,
            int seconds)
            throws InterruptedException {
        Runner victim = javaVictim ? Runner.jar(standIn.environment()) : Runner.perftest(standIn.environment());
        int port = Pair.freePort();
        try (Runner.Running server = Pair.serve(victimServes ? victim : Runner.inProcess(), command, port);
                Runner.Running client =
                        (victimServes ? Runner.inProcess() : victim).start(command + " 127.0.0.1 -p " + port)) {
            Runner.Running us = victimServes ? client : server;
            Pair.await(() -> us.outSoFar().contains(mark) || !us.isAlive());
            Thread.sleep(pauseMillis);
            (victimServes ? server : client).signal(signal);
            long start = System.nanoTime();
            Output output = us.finish();
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(seconds));
            return output;
        }
    }

    @ParameterizedTest
    @CsvSource({
        // Java, serving, tool, pause: none hits the set-up or the warm-up, and a long one the run
        "false, true, ib-write-bw, 0", "false, true, ib-write-bw, 1500", "false, false, ib-read-bw, 800",
                "false, true, ib-write-lat, 1500",
        "false, false, ib-send-bw, 800", "true, true, ib-read-bw -b, 0", "true, false, ib-write-lat, 1200",
                "true, false, ib-read-lat, 0",
    })
    void killedPeer(boolean java, boolean serves, String tool, int pauseMillis) throws InterruptedException {
        Output output = survive(java, serves, tool + " -D 600", "Data ex.", pauseMillis, "KILL", 5);
        FailureTest.assertFailure(output, "before the test ended", "killed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void frozenJavaPeer(boolean serves) throws InterruptedException {
        FailureTest.assertFailure(
                survive(true, serves, "ib-write-bw -D 600", "#bytes", 800, "STOP", 15), "frozen", "heartbeats");
    }

    @Test
    void interruptedPeerReleasesItsPortAndItsConnection() throws InterruptedException {
        Output output = survive(true, true, "ib-write-bw --run_infinitely -D 1", "0.00 ", 1200, "INT", 5);
        FailureTest.assertFailure(output, "closed the connection", "stopped");
        assertThat(output.rows()).hasSizeGreaterThanOrEqualTo(2);
    }

    @Test
    void silentSetUpStepEndsAtTheTimeout() throws IOException {
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Output output = Runner.inProcess().run("ib-read-lat --timeout 1 localhost -p " + mute.getLocalPort());
            FailureTest.assertFailure(output, "sent nothing for 1 s", "--timeout");
        }
    }

    @Test
    void ourRequestsToACPeerEndAtTheTimeout() {
        standIn.set("STATUS", -1);
        Pair pair = Pair.run(
                Runner.perftest(standIn.environment()),
                "ib-read-bw",
                Runner.inProcess(),
                "ib-read-bw --timeout 1 localhost");
        FailureTest.assertFailure(pair.client(), "No message got through for 1 s", "not frozen");
    }
}
