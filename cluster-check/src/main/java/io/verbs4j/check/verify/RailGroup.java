package io.verbs4j.check.verify;

import io.verbs4j.Ece;
import io.verbs4j.check.verify.PairSteps.Outcome;
import io.verbs4j.check.verify.RailMeasurement.Remark;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;

/** Rails that go through their steps together. A rail that fails a step takes no part in the later ones. */
record RailGroup(PairSteps steps, List<Rail> rails) {
    List<Rail> working() {
        return rails.stream().filter(Rail::isWorking).toList();
    }

    /** Returns the group of those rails that have this check. */
    RailGroup ableTo(Check check) {
        return new RailGroup(
                steps,
                rails.stream()
                        .filter(rail -> Check.between(rail.ports).contains(check))
                        .toList());
    }

    /** Opens this side's endpoint of each rail, and connects it to the peer's. */
    void connect(Check check, Function<Rail, RailEndpoint.Spec> spec) {
        Map<Rail, Ece> peerEce = new HashMap<>();
        measure(check, Duration.ZERO, RailEndpoint.Address.class, rail -> {
                    RailEndpoint endpoint = new RailEndpoint(rail.ourPort(), rail.ourGidIndex(), spec.apply(rail));
                    rail.endpoint = endpoint;
                    return endpoint.address();
                })
                .forEach((rail, addresses) -> {
                    rail.peerAddress = addresses.at(steps.side().other());
                    Ece offer = addresses.client().ece();
                    if (offer != null && addresses.server().ece() != null) {
                        peerEce.put(rail, offer);
                    }
                    rail.gpus = addresses.map(RailEndpoint.Address::gpu);
                    for (Side side : Side.values()) {
                        addresses
                                .at(side)
                                .warnings()
                                .forEach(text -> rail.warnings.add(new Remark(side, "placement", text)));
                    }
                });
        Consumer<Rail> connect =
                rail -> rail.open().connect(Objects.requireNonNull(rail.peerAddress), peerEce.get(rail));
        if (peerEce.isEmpty()) {
            step(check, Duration.ZERO, connect);
        } else {
            connectServerFirst(check, connect, peerEce);
        }
    }

    /** Under enhanced connection establishment (ECE), the client uses what the server's device has made of its offer. */
    private void connectServerFirst(Check check, Consumer<Rail> connect, Map<Rail, Ece> peerEce) {
        boolean serves = steps.side() == Side.SERVER;
        measure(check, Duration.ZERO, Ece.class, rail -> {
                    if (serves) {
                        connect.accept(rail);
                    }
                    return rail.open().ece();
                })
                .forEach((rail, used) -> peerEce.replace(rail, used.server()));
        step(check, Duration.ZERO, serves ? _ -> {} : connect);
    }

    void step(Check check, Duration length, Consumer<Rail> work) {
        measure(check, length, Boolean.class, rail -> {
            work.accept(rail);
            return true;
        });
    }

    /** Returns both sides' values for each rail that is still working afterwards. */
    <T> Map<Rail, Both<T>> measure(Check check, Duration length, Class<T> type, Function<Rail, T> work) {
        List<Rail> working = working();
        List<Outcome<T>> outcomes = steps.run(working, length, type, work);
        Map<Rail, Both<T>> values = new LinkedHashMap<>();
        for (int index = 0; index < working.size(); index++) {
            Rail rail = working.get(index);
            rail.problem = outcomes.get(index).problem(check).orElse(null);
            if (rail.isWorking()) {
                values.put(rail, outcomes.get(index).values());
            }
        }
        return values;
    }

    void notePassed(Check check) {
        working().forEach(rail -> rail.passed.add(check));
    }

    /** Closes this side's endpoints. A device that gets stuck in this fails its next step. */
    void close() {
        steps.runHere(
                rails.stream().filter(rail -> rail.endpoint != null).toList(), Duration.ZERO, Rail::closeEndpoint);
    }
}
