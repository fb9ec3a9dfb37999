import org.jspecify.annotations.NullMarked;

/** Messages and bulk transfer over RDMA. Run with {@code --enable-native-access=io.verbs4j,io.verbs4j.transport}. */
@NullMarked
@SuppressWarnings("module") // verbs-nio is built later
module io.verbs4j.transport {
    requires transitive io.verbs4j;
    requires jdk.management;
    requires static org.jspecify;

    exports io.verbs4j.transport;
    exports io.verbs4j.transport.internal.stream to
            io.verbs4j.nio;
}
