package io.verbs4j;

/**
 * What this process holds of RDMA. While a device is open, JMX shows it as {@code io.verbs4j:type=Resources}, unless the
 * system property {@code verbs4j.jmx} is {@code false}.
 */
public interface ResourcesMXBean {
    /** {@return the counts, which are read afresh at each call} */
    static ResourcesMXBean get() {
        return ResourceCounts.INSTANCE;
    }

    /** {@return the sum of the open regions' lengths; memory that is registered twice counts twice} */
    long getRegisteredBytes();

    /** {@return how many devices are open} */
    long getDevices();

    /** {@return how many protection domains are open} */
    long getProtectionDomains();

    /** {@return how many memory regions are open} */
    long getMemoryRegions();

    /** {@return how many memory windows are open} */
    long getMemoryWindows();

    /** {@return how many queue pairs are open} */
    long getQueuePairs();

    /** {@return how many shared receive queues are open} */
    long getSharedReceiveQueues();

    /** {@return how many completion queues are open} */
    long getCompletionQueues();

    /** {@return how many completion channels are open} */
    long getCompletionChannels();

    /** {@return how many address handles are open} */
    long getAddressHandles();
}
