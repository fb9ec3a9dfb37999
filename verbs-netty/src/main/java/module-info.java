import org.jspecify.annotations.NullMarked;

/** Netty's channels over RDMA. Run with {@code --enable-native-access=io.verbs4j,io.verbs4j.transport}. */
@NullMarked
module io.verbs4j.netty {
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;
    requires transitive io.verbs4j.nio;
    requires static org.jspecify;

    exports io.verbs4j.netty;
}
