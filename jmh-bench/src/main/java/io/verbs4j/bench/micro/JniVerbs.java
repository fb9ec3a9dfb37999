package io.verbs4j.bench.micro;

import io.verbs4j.bench.support.Built;
import java.nio.ByteBuffer;

/** The native half of the JNI baseline, which build-baselines builds beside the jar. */
final class JniVerbs {
    static final String LIBRARY = "libjni-verbs.so";

    static {
        System.load(Built.baseline(LIBRARY).toString());
    }

    static final int WRITES = layout(0);
    static final int WRITE_BYTES = layout(1);
    static final int FLAGS = layout(2);
    static final int STATUS = layout(3);
    static final int SIGNALED = layout(4);

    private JniVerbs() {}

    static native ByteBuffer open(String device, int gidIndex);

    private static native int layout(int which);

    /** Posts the prebuilt list from the given request to its end. */
    static native int postSend(long loopback, int first);

    static native int pollCq(long loopback);

    static native void close(long loopback);
}
