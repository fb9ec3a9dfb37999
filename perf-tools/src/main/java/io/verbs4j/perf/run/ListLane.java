package io.verbs4j.perf.run;

import io.verbs4j.SendBatch;
import io.verbs4j.SendRequest;
import io.verbs4j.perf.connect.Endpoint.Connection;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Verb;

/** Builds a list of requests once and posts it again and again, as perftest does. */
final class ListLane extends Lane {
    private final SendBatch batch;
    private final int length;

    ListLane(int index, Connection connection, Verb verb, Load load) {
        super(index, connection, verb, load);
        length = load.postList();
        batch = connection.queuePair().newSendBatch(length);
    }

    @Override
    void restart(boolean inline) {
        long id = idSettling(signalEvery);
        batch.clear();
        for (int staged = 1, at = 0; staged <= length; staged++, at = offsetAfter(at)) {
            SendRequest request = reads
                    ? batch.read(id, local, localOffset + at, size, remote, at)
                    : batch.write(id, local, localOffset + at, size, remote, at);
            if (inline) {
                request.inline();
            }
            if (staged % signalEvery == 0) {
                request.signaled();
            }
        }
    }

    @Override
    int post(int room) {
        int posted = 0;
        for (; room - posted >= length; posted += length) {
            batch.rewind();
            Loop.requireRoom(batch.post() == length);
        }
        return posted;
    }
}
