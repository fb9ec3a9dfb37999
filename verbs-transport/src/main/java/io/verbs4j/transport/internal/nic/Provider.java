package io.verbs4j.transport.internal.nic;

import io.verbs4j.Gpu;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.List;

/** A host's ports, and the memory that all of them can reach. */
public interface Provider extends AutoCloseable {
    /** Returns the ports, the fastest first. */
    List<Nic> nics();

    /** Returns zeroed host memory. */
    Memory allocate(long length);

    Memory allocate(Gpu gpu, long length);

    Memory map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException;

    /** Closes the ports, their links and all memory. */
    @Override
    void close();
}
