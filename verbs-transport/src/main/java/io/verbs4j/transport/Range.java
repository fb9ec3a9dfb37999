package io.verbs4j.transport;

/**
 * One part of a read or a write.
 *
 * @param local the buffer on this side
 * @param localOffset where the bytes start in it
 * @param remote what the peer has granted
 * @param remoteOffset where the bytes start in that
 * @param length how many bytes
 */
public record Range(Buffer local, long localOffset, RemoteBuffer remote, long remoteOffset, long length) {}
