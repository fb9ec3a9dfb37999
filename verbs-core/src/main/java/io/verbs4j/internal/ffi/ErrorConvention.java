package io.verbs4j.internal.ffi;

/** How a function reports failure. */
public enum ErrorConvention {
    /** A pointer; NULL with errno set. */
    POINTER,
    /** An int; an error number of either sign, or -1 with errno set. */
    STATUS,
    /** An int of any meaning; -1 with errno set. */
    NUMBER,
    /** An address; -1 with errno set. */
    MAPPING,
    /** It cannot fail, or the caller reads its result. */
    NOTHING
}
