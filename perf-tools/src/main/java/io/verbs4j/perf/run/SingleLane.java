package io.verbs4j.perf.run;

import io.verbs4j.RcQueuePair;
import io.verbs4j.SendFlags;
import io.verbs4j.perf.connect.Endpoint.Connection;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Verb;

/** Posts one request in each call, and signals the last of each group. */
final class SingleLane extends Lane {
    private final RcQueuePair queuePair;
    private SendFlags silent = SendFlags.NONE;
    private SendFlags signaled = SendFlags.SIGNALED;
    private int offset;
    private int group;
    private int untilSignal;

    SingleLane(int index, Connection connection, Verb verb, Load load) {
        super(index, connection, verb, load);
        queuePair = connection.queuePair();
    }

    @Override
    void restart(boolean inline) {
        silent = inline ? SendFlags.INLINE : SendFlags.NONE;
        signaled = silent.and(SendFlags.SIGNALED);
        offset = 0;
        startGroup(unposted);
    }

    @Override
    int post(int room) {
        for (int posted = 0; posted < room; posted++) {
            long id = 0;
            SendFlags flags = silent;
            if (--untilSignal == 0) {
                id = idSettling(group);
                flags = signaled;
                startGroup(unposted - posted - 1);
            }
            int at = offset;
            offset = offsetAfter(at);
            Loop.requireRoom(
                    reads
                            ? queuePair.read(id, local, localOffset + at, size, remote, at, flags)
                            : queuePair.write(id, local, localOffset + at, size, remote, at, flags));
        }
        return room;
    }

    private void startGroup(long messagesLeft) {
        group = (int) Math.min(signalEvery, messagesLeft);
        untilSignal = group;
    }
}
