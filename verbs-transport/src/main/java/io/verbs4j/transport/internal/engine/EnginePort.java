package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.nic.LinkQueue;
import io.verbs4j.transport.internal.nic.Nic;

/** What one engine has on one port. */
record EnginePort(Nic nic, LinkQueue queue, WindowPool windows) {}
