/** The {@code verify} command, which tests every rail between two hosts. A rail is one port on each host and the network between them. */
@NullMarked
package io.verbs4j.perf.verify;

import org.jspecify.annotations.NullMarked;
