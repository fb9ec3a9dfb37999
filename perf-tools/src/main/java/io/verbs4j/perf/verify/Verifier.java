package io.verbs4j.perf.verify;

import io.verbs4j.Device;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
import io.verbs4j.perf.result.Finding;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The acceptance test of two hosts. Both sides run it in step over one connection, and reach the same verdict. It finds
 * the rails that the two have in common, has {@link RailTester} measure each, and has {@link Judge} judge the results.
 *
 * @param devices the devices to use; all if it is empty
 * @param sys where sysfs is mounted
 */
public record Verifier(Criteria criteria, List<String> devices, MemoryChoice memory, Path sys) {
    /** Finds mistakes on this side early, before a peer is waiting for it. */
    public void checkHost() {
        memory.prepare();
        devices.forEach(name -> Device.open(name).close());
    }

    /** The channel must lead to a verbs4j peer. A peer that is lost ends the test with a failure. */
    public Verdict run(ControlChannel channel, Consumer<RailResult> afterEachRail) {
        VerifyProtocol peer = new VerifyProtocol(channel);
        List<Finding> findings = new ArrayList<>();
        List<RailResult> results = new ArrayList<>();
        try {
            peer.exchangeGreeting();
            Criteria agreed = criteria.and(peer.exchangeCriteria(criteria));
            HostRails ours = HostRails.find(sys, devices);
            HostRails theirs = peer.exchangeRails(ours);
            List<Rail.Shared> shared =
                    RailMatcher.match(ours.rails(), theirs.rails(), channel.isClient(), agreed.ignoreSubnets());

            Judge judge = new Judge(agreed, channel.isClient());
            findings.addAll(judge.judgePairing(ours, theirs, shared));
            RailTester tester = new RailTester(peer, agreed, memory, sys);
            for (Rail.Shared rail : shared) {
                results.add(judge.judgeRail(tester.measure(rail)));
                afterEachRail.accept(results.getLast());
            }
        } catch (PeerException lost) {
            findings.add(Finding.fail("peer", String.valueOf(lost.getMessage())));
        }
        return new Verdict(findings, results);
    }
}
