/** The control connection: TCP sockets or rdma_cm, and the frames that travel over them. */
@NullMarked
package io.verbs4j.perf.net;

import org.jspecify.annotations.NullMarked;
