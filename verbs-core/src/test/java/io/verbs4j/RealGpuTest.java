package io.verbs4j;

import org.junit.jupiter.api.Tag;

/** Run by scripts/test-gpu. */
@Tag("gpu")
class RealGpuTest extends GpuChecks {}
