package io.verbs4j.perf.verify;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides which port of one host is tested against which port of the other. */
final class RailMatcher {
    private static final String UNNAMED_NETWORK = "rail";

    private RailMatcher() {}

    /** Pairs the ports of each network in their order. Both sides get the same pairs, in the client's order. */
    static List<Rail.Shared> match(List<Rail> ours, List<Rail> theirs, boolean weAreClient, boolean ignoreSubnets) {
        List<Rail> unpaired = new ArrayList<>(weAreClient ? theirs : ours);
        Set<String> pairedClientPorts = new HashSet<>();
        Map<String, Integer> railsPerNetwork = new HashMap<>();
        List<Rail.Shared> shared = new ArrayList<>();
        for (Rail client : weAreClient ? ours : theirs) {
            Optional<Rail> found = unpaired.stream()
                    .filter(other -> ignoreSubnets
                            ? other.hasFamilyOf(client)
                            : other.network().equals(client.network()))
                    .findFirst();
            if (found.isPresent() && pairedClientPorts.add(client.portName())) {
                Rail server = found.get();
                unpaired.removeIf(other -> other.portName().equals(server.portName()));
                String network = ignoreSubnets || client.isInfiniBand() ? UNNAMED_NETWORK : client.network();
                int count = railsPerNetwork.merge(network, 1, Integer::sum);
                String name = count > 1 || network.equals(UNNAMED_NETWORK) ? network + " #" + count : network;
                shared.add(weAreClient ? new Rail.Shared(name, client, server) : new Rail.Shared(name, server, client));
            }
        }
        return shared;
    }
}
