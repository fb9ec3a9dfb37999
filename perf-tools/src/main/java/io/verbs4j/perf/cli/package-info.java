/** Options, help and manual pages: the thin layer between a command line and the rest. */
@NullMarked
package io.verbs4j.perf.cli;

import org.jspecify.annotations.NullMarked;
