package io.verbs4j.perf.run;

import io.verbs4j.SendFlags;
import io.verbs4j.perf.plan.Load;

/** Posts one request with each call of {@code ibv_post_send}, and signals the last of each group of -Q requests. */
final class SinglePostPipeline extends SendPipeline {
    private SendFlags unsignaled = SendFlags.NONE;
    private SendFlags signaled = SendFlags.SIGNALED;
    private int offset;
    private int group;
    private int untilSignal;

    SinglePostPipeline(int index, Requests requests, Load load, JitProbe probe) {
        super(index, requests, load, probe);
    }

    @Override
    void restart(boolean inline) {
        unsignaled = inline ? SendFlags.INLINE : SendFlags.NONE;
        signaled = unsignaled.and(SendFlags.SIGNALED);
        offset = 0;
        group = groupOf(unposted);
        untilSignal = group;
    }

    /** Fields are copied to locals, since the compiler must assume that each native call changes them. */
    @Override
    int post(int room) {
        probe.note(probe.signalingNan * 1f);
        Requests queue = requests;
        int bytes = size;
        int stride = step;
        int last = lastOffset;
        int at = offset;
        int signalAt = untilSignal - 1;
        SendFlags usual = unsignaled;
        for (int posted = 0; posted < room; posted++) {
            long id = 0;
            SendFlags flags = usual;
            if (posted == signalAt) {
                id = idCompleting(group);
                flags = signaled;
                group = groupOf(unposted - posted - 1);
                signalAt += group;
            }
            Loop.requireRoom(queue.post(id, at, bytes, flags));
            at = offsetAfter(at, stride, last);
        }
        offset = at;
        untilSignal = signalAt + 1 - room;
        return room;
    }

    private int groupOf(long messagesLeft) {
        return (int) Math.min(signalEvery, messagesLeft);
    }
}
