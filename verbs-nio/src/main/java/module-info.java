import org.jspecify.annotations.NullMarked;

/** Socket channels over RDMA. Run with {@code --enable-native-access=io.verbs4j,io.verbs4j.transport}. */
@NullMarked
@SuppressWarnings("module") // verbs-netty is built later
module io.verbs4j.nio {
    requires transitive io.verbs4j.transport;
    requires java.management;
    requires jdk.jfr;
    requires static org.jspecify;

    exports io.verbs4j.nio;
    exports io.verbs4j.nio.internal to
            io.verbs4j.netty;
}
