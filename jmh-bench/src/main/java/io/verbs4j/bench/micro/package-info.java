/** The JMH benchmarks of the library, of plain JNI and of DiSNI. */
@NullMarked
package io.verbs4j.bench.micro;

import org.jspecify.annotations.NullMarked;
