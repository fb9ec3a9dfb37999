package io.verbs4j.internal.ffi;

/** What a native call returned, with its error number, which is 0 exactly when the call succeeded. */
public record NativeResult(String function, long value, int errno) {
    public boolean failed() {
        return errno != 0;
    }
}
