package io.verbs4j;

/**
 * A mapping with several users, such as a region and its leases. Its pages go with the last user, and its addresses
 * once nothing can write to them either.
 */
final class SharedMapping {
    final Mapping mapping;
    private int users = 1;
    private int addressHolders;

    /** The caller is the first user. */
    SharedMapping(Mapping mapping) {
        this.mapping = mapping;
    }

    /** Only a user may add another. */
    synchronized void addUser() {
        users++;
    }

    synchronized void removeUser() {
        if (--users == 0) {
            (addressHolders == 0 ? mapping.unmap() : mapping.discardPages()).run();
        }
    }

    /** Keeps the addresses valid until the result is run, once. Only a user may call this. */
    synchronized Runnable holdAddresses() {
        addressHolders++;
        return this::releaseAddresses;
    }

    private synchronized void releaseAddresses() {
        if (--addressHolders == 0 && users == 0) {
            mapping.unmap().run();
        }
    }
}
