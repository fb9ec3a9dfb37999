package io.verbs4j.cm;

import io.verbs4j.Device;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.QpState;
import io.verbs4j.RcQueuePair;
import io.verbs4j.internal.runtime.CmBridge;
import java.lang.invoke.MethodHandles;

/** Holds verbs-core's side of the {@link CmBridge}. */
final class Core {
    static final CmBridge<Device, ProtectionDomain, QpOptions, RcQueuePair, QpState> BRIDGE = find();

    private Core() {}

    @SuppressWarnings("unchecked") // verbs-core installs its one bridge with these types
    private static CmBridge<Device, ProtectionDomain, QpOptions, RcQueuePair, QpState> find() {
        try {
            MethodHandles.lookup().ensureInitialized(Device.class);
        } catch (IllegalAccessException impossible) {
            throw new LinkageError("Device", impossible);
        }
        return (CmBridge<Device, ProtectionDomain, QpOptions, RcQueuePair, QpState>) CmBridge.installed();
    }
}
