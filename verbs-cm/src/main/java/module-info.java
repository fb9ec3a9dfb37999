import org.jspecify.annotations.NullMarked;

/**
 * Connections by IP address, over the system's {@code librdmacm.so.1}. Run with {@code
 * --enable-native-access=io.verbs4j,io.verbs4j.cm}.
 */
@NullMarked
module io.verbs4j.cm {
    requires transitive io.verbs4j;
    requires static org.jspecify;

    exports io.verbs4j.cm;
}
