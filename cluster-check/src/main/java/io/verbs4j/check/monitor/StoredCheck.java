package io.verbs4j.check.monitor;

/** How a check ended that has written its {@code --prometheus} file where the monitor looks. The name is the file's. */
record StoredCheck(String name, double exitStatus, double startSeconds) {}
