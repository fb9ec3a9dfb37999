/** What verbs-netty takes from verbs-nio. */
@NullMarked
package io.verbs4j.nio.internal;

import org.jspecify.annotations.NullMarked;
