package io.verbs4j.perf.inspect;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.support.RunInfo;

/** The output of {@code devices --json}, which has the keys of the inventory and then {@code run}. */
public record DevicesDocument(@JsonUnwrapped Inventory inventory, RunInfo run) {}
