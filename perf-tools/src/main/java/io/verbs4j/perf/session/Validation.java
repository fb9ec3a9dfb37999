package io.verbs4j.perf.session;

import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.protocol.Handshake;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Implements --data_validation for one size. Sources have {@link KnownBytes}, and each message lands at a place that has been erased, and is
 * compared before another lands there.
 */
final class Validation {
    /** A write may still be on its way when its last byte has landed or, if it is unreliable, when its sender is done. */
    private static final Duration LATE_ARRIVAL_WAIT = Duration.ofSeconds(1);

    private final Plan plan;
    private final Handshake handshake;
    private final int size;
    private final List<Slot> sources;
    private final List<Slot> destinations;
    private final KnownBytes ours;
    private final KnownBytes theirs;
    private final int header;

    /** A send lands wherever the next receive points, so any of these places may get it. Other messages fill theirs in order. */
    private final int receivePlaces;

    private final int destinationStep;
    private int filledPlaces;

    Validation(TestContext context, Endpoint endpoint, int size) {
        this.size = size;
        plan = context.plan();
        handshake = context.handshake();
        Buffers buffers = endpoint.buffers();
        header = endpoint.spec().header();
        List<Slot> locals = plan.posts() ? buffers.locals() : List.of();
        List<Slot> targets = plan.isTarget() ? buffers.targets() : List.of();
        boolean reads = plan.mode().verb() == Verb.READ;
        sources = reads ? targets : locals;
        destinations = reads ? locals : targets;
        // The last byte of a write ping-pong is its counter, which the loop checks.
        int length = plan.watchesMemory() ? size - 1 : size;
        ours = new KnownBytes(size, length, plan.listens());
        theirs = new KnownBytes(size, length, !plan.listens());
        int receiveLength = plan.load().largestSize() + header;
        receivePlaces = plan.mode().verb().sends() ? handshake.places(receiveLength) : 0;
        destinationStep = handshake.step(receivePlaces > 0 ? receiveLength : size);
    }

    /** Returns how many messages each queue pair may send before their places have to be checked. */
    int longestRound() {
        int list = plan.load().postList();
        if (receivePlaces > 0) {
            return Math.max(1, receivePlaces / 2 / list) * list;
        }
        // A list is posted unchanged, so a second one would land on the first.
        return list > 1 ? list : Math.min(handshake.places(size), plan.load().depth());
    }

    /** Returns how many messages of a round fit into the buffers. */
    int mostPlaces() {
        return receivePlaces > 0 ? receivePlaces : handshake.places(size);
    }

    /** Call it before each queue pair sends so many messages. */
    void prepare(int messages) {
        for (; filledPlaces < Math.min(messages, handshake.places(size)); filledPlaces++) {
            sources.forEach(slot -> ours.fill(slot, (long) filledPlaces * handshake.step(size)));
        }
        for (Slot slot : destinations) {
            IntStream.range(0, placesFor(messages)).forEach(place -> theirs.erase(slot, offsetOf(place)));
            if (plan.watchesMemory()) {
                slot.write(size - 1L, new byte[1], 1);
            }
        }
    }

    private int placesFor(int messages) {
        return receivePlaces > 0 ? receivePlaces : messages;
    }

    private long offsetOf(int place) {
        return header + (long) place * destinationStep;
    }

    /** Checks the one message that has just arrived in a latency test, and erases it for the next. */
    void checkArrival() {
        Slot slot = destinations.getFirst();
        KnownBytes.Damage damage = theirs.examine(slot, header);
        if (plan.watchesMemory() && damage.isOnlyMissing()) {
            // The last byte has overtaken others. No transport rules that out: Soft-RoCE copies with the kernel's
            // memcpy, which stores bytes in any order.
            for (Deadline limit = Deadline.after(LATE_ARRIVAL_WAIT); damage.isOnlyMissing() && !limit.hasPassed(); ) {
                LockSupport.parkNanos(1);
                damage = theirs.examine(slot, header);
            }
        }
        requireNone(damage, " on queue pair 0");
        theirs.erase(slot, header);
    }

    /** Checks a round of so many messages on each queue pair, of which the receives have found some to be lost. */
    void checkRound(int messages, long lost) {
        if (receivePlaces > 0) {
            checkReceived((long) messages * destinations.size() - lost);
            return;
        }
        if (!plan.mode().transport().isReliable()
                && destinations.stream()
                        .anyMatch(slot -> damageIn(slot, messages).wrong() > 0)) {
            LockSupport.parkNanos(LATE_ARRIVAL_WAIT.toNanos());
        }
        for (int index = 0; index < destinations.size(); index++) {
            requireNone(damageIn(destinations.get(index), messages), " on queue pair " + index);
        }
    }

    private KnownBytes.Damage damageIn(Slot slot, int places) {
        return IntStream.range(0, places)
                .mapToObj(place -> theirs.examine(slot, offsetOf(place)))
                .reduce(KnownBytes.Damage.NONE, KnownBytes.Damage::plus);
    }

    /** Each place must be whole or untouched, and as many must be whole as messages have arrived. */
    private void checkReceived(long arrived) {
        long whole = 0;
        for (Slot slot : destinations) {
            for (int place = 0; place < receivePlaces; place++) {
                KnownBytes.Damage damage = theirs.examine(slot, offsetOf(place));
                whole += damage.wrong() == 0 ? 1 : 0;
                requireNone(damage.untouched() == theirs.length ? KnownBytes.Damage.NONE : damage, "");
            }
        }
        long missing = Math.max(0, arrived - whole) * theirs.length;
        requireNone(new KnownBytes.Damage(missing, missing), "");
    }

    private void requireNone(KnownBytes.Damage damage, String where) {
        if (damage.wrong() > 0) {
            throw new ToolException("Data validation failed for messages of " + size + " bytes" + where + ": "
                    + damage.describe() + ". Do not trust this link or its memory path; see both hosts' kernel logs.");
        }
    }
}
