/** Locks, the tree of resources, epoll, deadlines and system files. Nothing here names a type of the API. */
@NullMarked
package io.verbs4j.internal.runtime;

import org.jspecify.annotations.NullMarked;
