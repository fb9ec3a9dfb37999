package io.verbs4j;

/** One queue pair's counts of the requests whose completions may carry data. */
record Ledger(int queuePairNumber, Tally fetches, Tally receives) {}
