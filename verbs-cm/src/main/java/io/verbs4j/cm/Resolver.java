package io.verbs4j.cm;

import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.runtime.Deadline;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Resolves addresses and routes. The kernel may look at the neighbour's answer only when a step's time is up, so the
 * first steps are short, and a step that times out is repeated until the caller's deadline.
 */
record Resolver(EventChannel channel, int portSpace, CmOptions options, Deadline deadline) {
    private static final long FIRST_STEP_MILLIS = 50;
    private static final long LONGEST_STEP_MILLIS = 2000;

    /** Returns a new identifier that knows its device and, if that is wanted, its route. */
    CmId resolve(InetSocketAddress peer, boolean routeToo) throws InterruptedException {
        for (long step = FIRST_STEP_MILLIS; ; step = Math.min(2 * step, LONGEST_STEP_MILLIS)) {
            Deadline tooSoon = Deadline.after(Duration.ofMillis(step / 2));
            CmId id = channel.createId(SocketAddresses.text(peer), portSpace);
            try {
                resolveAddress(id, peer, step);
                if (routeToo) {
                    resolveRoute(id);
                }
                return id;
            } catch (ConnectionException.NoAddress | ConnectionException.NoRoute failure) {
                id.close();
                // An answer that came before its time is no timeout of the kind that waiting cures.
                if (failure.errno() != Errno.ETIMEDOUT
                        || tooSoon.nanosLeft() > 0
                        || millisLeft() < 2 * FIRST_STEP_MILLIS) {
                    throw failure;
                }
            } catch (RuntimeException | InterruptedException failure) {
                id.close();
                throw failure;
            }
        }
    }

    private void resolveAddress(CmId id, InetSocketAddress peer, long step) throws InterruptedException {
        try (Arena arena = Arena.ofConfined()) {
            long target = SocketAddresses.toNative(arena, peer).address();
            long source = options.source == null
                    ? 0
                    : SocketAddresses.toNative(arena, new InetSocketAddress(options.source, 0))
                            .address();
            id.setTypeOfService(options.typeOfService);
            NativeResult result = id.call(CmFunction.RESOLVE_ADDRESS, source, target, within(step));
            if (result.failed()) {
                throw new ConnectionException.NoAddress(result.function(), result.errno(), id.peer);
            }
        }
        id.expect(rdmacm_h.RDMA_CM_EVENT_ADDR_RESOLVED(), CmFunction.RESOLVE_ADDRESS, deadline);
    }

    /** This asks the subnet manager, whom many short steps would only load. */
    private void resolveRoute(CmId id) throws InterruptedException {
        NativeResult result = id.call(CmFunction.RESOLVE_ROUTE, within(LONGEST_STEP_MILLIS));
        if (result.failed()) {
            throw new ConnectionException.NoRoute(result.function(), result.errno(), id.peer);
        }
        id.expect(rdmacm_h.RDMA_CM_EVENT_ROUTE_RESOLVED(), CmFunction.RESOLVE_ROUTE, deadline);
    }

    /** A step ends before the deadline, so that its outcome still counts. */
    private long within(long step) {
        long left = millisLeft();
        return Math.clamp(Math.max(left / 2, left - FIRST_STEP_MILLIS), 1, step);
    }

    private long millisLeft() {
        return TimeUnit.NANOSECONDS.toMillis(deadline.nanosLeft());
    }
}
