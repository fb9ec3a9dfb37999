package io.verbs4j.tools.host;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Properties;

/**
 * What an Elastic Fabric Adapter (EFA) can do. The components are its keys in JSON.
 *
 * @param instanceGbps the bandwidth that AWS gives all devices of this type of instance together, or 0 if the type is unknown
 * @param devices how many devices share it on a fully equipped instance, or 0 if the type is unknown
 */
public record EfaInfo(boolean reads, boolean writes, double instanceGbps, int devices) {

    public static final String OPEN_THE_GROUP =
            "Give the group an inbound and an outbound rule for all traffic, each with the group's own ID.";

    /** The marks count on only this part of AWS's figures, which include headers and which nobody guarantees. */
    private static final double PAYLOAD_SHARE = 0.8;

    /** An older driver reports this many Gb/s for every device, and so does a newer one whose firmware does not say. */
    private static final double REPORTED_IF_UNKNOWN = 100;

    /** Only a host with an EFA loads the table, and only once. */
    private static final class Types {
        static final Properties ALL = load();

        private static Properties load() {
            Properties types = new Properties();
            try (InputStream table =
                    Objects.requireNonNull(EfaInfo.class.getResourceAsStream("efa-instances.properties"))) {
                types.load(table);
            } catch (IOException unreadable) {
                throw new UncheckedIOException(unreadable);
            }
            return types;
        }
    }

    /** The type of instance is the machine's product name. A device's own rate says nothing of its instance's limit. */
    public static EfaInfo of(boolean reads, boolean writes, String instanceType) {
        String[] figures = Types.ALL.getProperty(instanceType, "0 0").split(" ", 2);
        return new EfaInfo(reads, writes, Double.parseDouble(figures[0]), Integer.parseInt(figures[1]));
    }

    public boolean knowsBandwidth() {
        return instanceGbps > 0 && devices > 0;
    }

    /** Returns the payload that all of the instance's devices should carry together. An unknown type is taken to have no limit of its own. */
    public double instanceDataRate() {
        return knowsBandwidth() ? PAYLOAD_SHARE * instanceGbps : Double.POSITIVE_INFINITY;
    }

    /** Returns the rate of a device that reports this one. From 100 Gb/s on, the driver rounds down by up to a half, or does not know. */
    double rate(double reported) {
        return knowsBandwidth() && reported >= REPORTED_IF_UNKNOWN
                ? Math.max(reported, instanceGbps / devices)
                : reported;
    }

    /** Returns the payload that a device which reports this rate should carry alone, or 0 if that is unknown. */
    double dataRate(double reported) {
        return !knowsBandwidth() && reported == REPORTED_IF_UNKNOWN
                ? 0
                : Math.min(PAYLOAD_SHARE * rate(reported), instanceDataRate() / Math.max(1, devices));
    }

    /** Returns a text such as "sends and reads". */
    public String describeOperations() {
        return writes ? "sends, reads and writes" : reads ? "sends and reads" : "only sends";
    }
}
