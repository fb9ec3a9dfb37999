package io.verbs4j.internal.telemetry;

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** An MXBean's entry in the platform's server. Load this class only where the runtime has {@code java.management}. */
public final class MxBeanRegistration {
    private MxBeanRegistration() {}

    /** Returns what removes the entry again. A second copy of the library in one JVM gets a name of its own. */
    public static Runnable register(Object bean, String name) {
        try {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            ObjectName plain = new ObjectName(name);
            ObjectName chosen = server.isRegistered(plain)
                    ? new ObjectName(name + ",copy=" + System.identityHashCode(bean))
                    : plain;
            server.registerMBean(bean, chosen);
            return () -> unregister(server, chosen);
        } catch (JMException takenMeanwhile) {
            return () -> {};
        }
    }

    private static void unregister(MBeanServer server, ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (JMException gone) {
            // Somebody else has removed it.
        }
    }
}
