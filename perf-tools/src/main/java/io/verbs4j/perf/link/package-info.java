/** Creates and connects the RDMA resources of one side of a test: its path, registered memory, queue pairs and CQs. */
@NullMarked
package io.verbs4j.perf.link;

import org.jspecify.annotations.NullMarked;
