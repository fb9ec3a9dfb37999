package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;

/** The device that was asked for is not there, or there is none at all. */
public final class NoSuchDeviceException extends VerbsException {
    private static final long serialVersionUID = 1;

    /**
     * Creates the exception.
     *
     * @param message the cause and the cure
     */
    public NoSuchDeviceException(String message) {
        super("ibv_get_device_list", Errno.ENODEV, message);
    }
}
