package io.verbs4j.check.monitor;

/**
 * How a check ended that has written its {@code --prometheus} file where the monitor looks. The name is the file's.
 *
 * @param isOfHost whether it is about this host, so that another host's check of that name does not replace it
 */
record StoredCheck(String name, boolean isOfHost, double exitStatus, double startSeconds) {}
