package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.GrantKeys;
import io.verbs4j.transport.internal.wire.KeyAnswer;
import io.verbs4j.transport.internal.wire.KeyQuestion;
import io.verbs4j.transport.internal.wire.RailKeys;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The keys of the peer's grants that did not come with them. It asks for each when a transfer first needs it. */
final class PeerKeys {
    private static final long NOTHING = -1;

    /** What is known of one grant on one rail. */
    private static final class OnRail {
        final Rail rail;
        final TreeMap<Long, RailKeys> pieces = new TreeMap<>();

        /** Looking this one up again allocates nothing. */
        @Nullable
        RailKeys latest;

        /** The offset that has been asked about and not answered. */
        long asked = NOTHING;

        OnRail(Rail rail) {
            this.rail = rail;
        }
    }

    private final Agent agent;
    private final Notices notices;
    private final Map<Long, List<OnRail>> byGrant = new HashMap<>(0);
    private long latestGrant;
    private @Nullable List<OnRail> ofLatestGrant;

    PeerKeys(Agent agent, Notices notices) {
        this.agent = agent;
        this.notices = notices;
    }

    /** Returns the keys for a byte of a grant, or null if they are being asked for. */
    @Nullable
    RailKeys find(GrantKeys grant, Rail rail, long offset) {
        RailKeys keys = grant.on(rail.id);
        if (keys != null) {
            return keys;
        }
        OnRail known = knownOf(grant.id(), rail);
        if (known.latest != null && known.latest.covers(offset)) {
            return known.latest;
        }
        Map.Entry<Long, RailKeys> piece = known.pieces.floorEntry(offset);
        if (piece != null && piece.getValue().covers(offset)) {
            known.latest = piece.getValue();
            return known.latest;
        }
        if (known.asked == NOTHING) {
            known.asked = offset;
            notices.add(ControlPacket.QUESTION, new KeyQuestion(grant.id(), rail.id, offset).toBytes());
        }
        return null;
    }

    private OnRail knownOf(long grant, Rail rail) {
        List<OnRail> known = ofLatestGrant;
        if (known == null || latestGrant != grant) {
            known = byGrant.computeIfAbsent(grant, _ -> new ArrayList<>(1));
            latestGrant = grant;
            ofLatestGrant = known;
        }
        for (int index = 0; index < known.size(); index++) {
            if (known.get(index).rail.equals(rail)) {
                return known.get(index);
            }
        }
        known.removeIf(each -> each.rail.isLost());
        known.add(new OnRail(rail));
        return known.getLast();
    }

    /** An answer may come after its grant or its rail has gone. */
    void onAnswer(KeyAnswer answer) {
        RailKeys keys = answer.keys();
        for (OnRail known : byGrant.getOrDefault(answer.grant(), List.of())) {
            if (known.rail.id == keys.rail()) {
                agent.require(
                        known.asked != NOTHING && keys.covers(known.asked), "it sent keys that were not asked for");
                known.asked = NOTHING;
                known.pieces.put(keys.start(), keys);
            }
        }
    }

    void forget(long grant) {
        ofLatestGrant = null;
        if (!byGrant.isEmpty()) {
            byGrant.remove(grant);
        }
    }
}
