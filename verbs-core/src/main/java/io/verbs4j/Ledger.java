package io.verbs4j;

/** One queue pair's count of receives, whose completions may carry data. */
record Ledger(int queuePairNumber, Tally receives) {}
