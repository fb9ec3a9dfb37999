/** What a test is to do, once its options have been checked. */
@NullMarked
package io.verbs4j.perf.plan;

import org.jspecify.annotations.NullMarked;
