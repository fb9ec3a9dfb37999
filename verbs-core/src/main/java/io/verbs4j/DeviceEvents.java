package io.verbs4j;

import io.verbs4j.internal.Deadline;
import io.verbs4j.internal.Errno;
import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.RawMemory;
import io.verbs4j.internal.Signal;
import io.verbs4j.internal.Watch;
import io.verbs4j.internal.ibverbs.ibv_async_event;
import io.verbs4j.internal.ibverbs.ibv_context;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A device's asynchronous events. They wait in the kernel until asked for, and each is copied and acknowledged under
 * the device's lock, so that none can name a destroyed object or hold up a close.
 */
final class DeviceEvents {
    private final Device device;
    private final Signal woken = new Signal();
    private final Map<Long, Object> resources = new HashMap<>();
    private @Nullable Watch watch;

    DeviceEvents(Device device) {
        this.device = device;
    }

    void remember(long handle, Object resource) {
        resources.put(handle, resource);
    }

    void forget(long handle) {
        resources.remove(handle);
    }

    Optional<DeviceEvent> await(Duration timeout) throws InterruptedException {
        return woken.await(Deadline.after(timeout), () -> device.lifetime.get(this::take));
    }

    private Optional<DeviceEvent> take() {
        if (watch == null) {
            int descriptor = RawMemory.getInt(device.context + ibv_context.async_fd$offset());
            watch = new Watch(descriptor, woken::raise, Failures::ofDescriptor);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = ibv_async_event.allocate(arena);
            Outcome outcome = NativeFunction.GET_ASYNC_EVENT.call(device.context, event.address());
            if (outcome.errno() == Errno.EAGAIN) {
                return Optional.empty();
            }
            Failures.check(outcome, Failures.SEE_KERNEL_LOG);
            NativeFunction.ACK_ASYNC_EVENT.call(event.address());
            return Optional.of(new DeviceEvent(event, resources));
        }
    }

    void close() {
        if (watch != null) {
            watch.close();
        }
        woken.raise();
    }
}
