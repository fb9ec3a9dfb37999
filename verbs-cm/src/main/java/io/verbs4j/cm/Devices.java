package io.verbs4j.cm;

import io.verbs4j.Device;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The devices that a manager has opened: one for each name that works, and failed ones that are still in use. */
final class Devices {
    private final Map<String, Device> current = new HashMap<>();
    private final List<Device> failed = new ArrayList<>();

    /** Opens the device afresh if its user has closed it, or it was reset. */
    Device get(String name) {
        Device known = current.get(name);
        if (known != null && known.isOpen() && !known.hasFailed()) {
            return known;
        }
        if (known != null) {
            failed.add(current.remove(name));
        }
        closeUnused();
        Device opened = Device.open(name);
        current.put(name, opened);
        return opened;
    }

    /** A failed device stays open while the user has anything on it, since closing it would free their memory. */
    void closeUnused() {
        failed.stream().filter(device -> !Core.BRIDGE.isInUse(device)).forEach(Device::close);
        failed.removeIf(device -> !device.isOpen());
    }

    List<Device> all() {
        return Stream.concat(current.values().stream(), failed.stream()).toList();
    }
}
