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
        int left = room;
        while (left > 0) {
            int quiet = Math.min(left, untilSignal - 1);
            postRun(quiet, 0, silent);
            left -= quiet;
            untilSignal -= quiet;
            if (left > 0) {
                postRun(1, idSettling(group), signaled);
                left--;
                startGroup(unposted - (room - left));
            }
        }
        return room;
    }

    private void postRun(int requests, long id, SendFlags flags) {
        int at = offset;
        for (int posted = 0; posted < requests; posted++) {
            Loop.requireRoom(
                    reads
                            ? queuePair.read(id, local, localOffset + at, size, remote, at, flags)
                            : queuePair.write(id, local, localOffset + at, size, remote, at, flags));
            at = offsetAfter(at);
        }
        offset = at;
    }

    private void startGroup(long messagesLeft) {
        group = (int) Math.min(signalEvery, messagesLeft);
        untilSignal = group;
    }
}
