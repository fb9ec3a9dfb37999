/** What the tests of every module share: the tiers, child processes, and checks of bindings and layers. */
@NullMarked
package io.verbs4j.testing;

import org.jspecify.annotations.NullMarked;
