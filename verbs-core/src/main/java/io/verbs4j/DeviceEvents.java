package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_async_event;
import io.verbs4j.internal.ibverbs.ibv_context;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.EpollRegistration;
import io.verbs4j.internal.runtime.Notifier;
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
    private final Notifier notifier = new Notifier();
    private final Map<Long, Object> resources = new HashMap<>();
    private @Nullable EpollRegistration registration;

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
        return notifier.await(Deadline.after(timeout), () -> device.resource.get(this::take));
    }

    private Optional<DeviceEvent> take() {
        if (registration == null) {
            int descriptor = RawMemory.getInt(device.context + ibv_context.async_fd$offset());
            registration = new EpollRegistration(descriptor, notifier::raise, Failures::ofDescriptor);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = ibv_async_event.allocate(arena);
            NativeResult result = NativeFunction.GET_ASYNC_EVENT.call(device.context, event.address());
            if (result.errno() == Errno.EAGAIN) {
                return Optional.empty();
            }
            Failures.check(result, Failures.SEE_KERNEL_LOG);
            NativeFunction.ACK_ASYNC_EVENT.call(event.address());
            return Optional.of(new DeviceEvent(event, resources));
        }
    }

    void close() {
        if (registration != null) {
            registration.close();
        }
        notifier.raise();
    }
}
