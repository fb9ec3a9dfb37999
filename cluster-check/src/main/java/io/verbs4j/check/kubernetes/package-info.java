/** Runs {@code fabric} on the nodes of a Kubernetes cluster, and takes its verdict back to them. */
@NullMarked
package io.verbs4j.check.kubernetes;

import org.jspecify.annotations.NullMarked;
