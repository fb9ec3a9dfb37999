package io.verbs4j;

import io.verbs4j.internal.runtime.ResourceNode;
import io.verbs4j.internal.telemetry.MxBeanRegistration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The library's MXBean. It is registered only while a device is open, so that JMX does not hold our class loader. */
final class ResourceCounts implements ResourcesMXBean {
    static final ResourceCounts INSTANCE = new ResourceCounts();
    static final AtomicLong REGISTERED_BYTES = new AtomicLong();

    // Guarded by the class's monitor.
    private static int devices;
    private static @Nullable Runnable unregister;

    private ResourceCounts() {}

    static synchronized void deviceOpened() {
        devices++;
        if (unregister == null
                && !"false".equals(System.getProperty("verbs4j.jmx"))
                && ModuleLayer.boot().findModule("java.management").isPresent()) {
            unregister = MxBeanRegistration.register(INSTANCE, "io.verbs4j:type=Resources");
        }
    }

    static synchronized void deviceClosed() {
        if (--devices == 0 && unregister != null) {
            unregister.run();
            unregister = null;
        }
    }

    @Override
    public long getRegisteredBytes() {
        return REGISTERED_BYTES.get();
    }

    @Override
    public long getDevices() {
        return ResourceNode.countOpen(ResourceNode.Kind.DEVICE);
    }

    @Override
    public long getProtectionDomains() {
        return ResourceNode.countOpen(ResourceNode.Kind.PROTECTION_DOMAIN);
    }

    @Override
    public long getMemoryRegions() {
        return ResourceNode.countOpen(ResourceNode.Kind.MEMORY_REGION);
    }

    @Override
    public long getMemoryWindows() {
        return ResourceNode.countOpen(ResourceNode.Kind.MEMORY_WINDOW);
    }

    @Override
    public long getQueuePairs() {
        return ResourceNode.countOpen(ResourceNode.Kind.QUEUE_PAIR);
    }

    @Override
    public long getSharedReceiveQueues() {
        return ResourceNode.countOpen(ResourceNode.Kind.SHARED_RECEIVE_QUEUE);
    }

    @Override
    public long getCompletionQueues() {
        return ResourceNode.countOpen(ResourceNode.Kind.COMPLETION_QUEUE);
    }

    @Override
    public long getCompletionChannels() {
        return ResourceNode.countOpen(ResourceNode.Kind.COMPLETION_CHANNEL);
    }

    @Override
    public long getAddressHandles() {
        return ResourceNode.countOpen(ResourceNode.Kind.ADDRESS_HANDLE);
    }

    @Override
    public String toString() {
        return getDevices() + " devices, " + getQueuePairs() + " queue pairs and " + getRegisteredBytes()
                + " registered bytes";
    }
}
