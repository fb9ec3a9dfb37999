package io.verbs4j.internal.provider;

/**
 * How one queue's requests reach the device. It is chosen when the queue is created. The caller has checked the requests, and lets one thread
 * in at a time. A result is 0 or an errno, which is ENOMEM if the queue is full.
 */
public abstract sealed class PostPath permits ProviderPath, Mlx5SendQueue, EfaSendQueue, EfaReceiveQueue {
    /** Posts a list of {@link WorkRequests} under one doorbell. After a failure, the second address has the first request that was not taken. */
    public abstract int post(long firstRequest, long rejectedPointer);

    /** Posts one write, read or send. A path may build it in the first address, which is that of {@link WorkRequests#single()}. */
    public int postPlain(
            long request,
            long rejectedPointer,
            long id,
            int command,
            long address,
            int length,
            int key,
            long remoteAddress,
            int remoteKey) {
        WorkRequests.set(request, id, command, address, length, key, remoteAddress, remoteKey);
        return post(request, rejectedPointer);
    }
}
