package io.verbs4j.check.baseline;

import io.verbs4j.check.model.CheckRun;
import io.verbs4j.tools.host.Inventory;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The hosts that were sick. A missing card, or a port that has been down since a restart, shows only beside a good host of the same kind. */
public record RetestedHosts(Set<String> names) {
    /** Returns those that had no such host in a run. */
    public Set<String> withoutALike(CheckRun run) {
        if (names.isEmpty()) {
            return Set.of();
        }
        List<CheckRun.Host> working = run.hosts().stream()
                .filter(host ->
                        host.inventory() != null && !host.inventory().usable().isEmpty())
                .toList();
        List<Inventory> inventories = working.stream()
                .map(host -> Objects.requireNonNull(host.inventory()))
                .toList();
        Set<String> compared = HostKinds.of(
                        inventories, IntStream.range(0, working.size()).boxed().toList())
                .stream()
                .map(kind ->
                        kind.stream().map(index -> working.get(index).name()).toList())
                .filter(kind -> !names.containsAll(kind))
                .flatMap(List::stream)
                .collect(Collectors.toSet());
        return names.stream().filter(name -> !compared.contains(name)).collect(Collectors.toSet());
    }
}
