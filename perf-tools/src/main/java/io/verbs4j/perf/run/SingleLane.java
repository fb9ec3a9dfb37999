package io.verbs4j.perf.run;

import io.verbs4j.SendFlags;
import io.verbs4j.perf.plan.Load;

/** Posts one request in each call, and signals the last of each group. */
final class SingleLane extends Lane {
    private SendFlags silent = SendFlags.NONE;
    private SendFlags signaled = SendFlags.SIGNALED;
    private int offset;
    private int group;
    private int untilSignal;

    SingleLane(int index, Requests requests, Load load) {
        super(index, requests, load);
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
            Loop.requireRoom(requests.post(id, at, size, flags));
        }
        return room;
    }

    private void startGroup(long messagesLeft) {
        group = (int) Math.min(signalEvery, messagesLeft);
        untilSignal = group;
    }
}
