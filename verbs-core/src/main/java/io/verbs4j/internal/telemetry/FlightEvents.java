package io.verbs4j.internal.telemetry;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Threshold;

/** Reports to Flight Recorder. No event class is loaded until somebody starts it. */
public final class FlightEvents {
    private static final boolean AVAILABLE =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    /** A class and not a lambda, since the first lambda costs a program milliseconds at start-up. */
    private static final Runnable NOTHING = new Runnable() {
        @Override
        public void run() {}
    };

    @Name("io.verbs4j.ControlCall")
    @Label("Slow Control Call")
    @Description("A native call outside the data path, such as the registration of memory")
    @Category("verbs4j")
    @Threshold("10 ms")
    static final class ControlCall extends Event {
        @Label("Function")
        String function = "";

        static Runnable start(String function) {
            ControlCall event = new ControlCall();
            event.function = function;
            event.begin();
            return event::commit;
        }
    }

    @Name("io.verbs4j.Failure")
    @Label("Failure")
    @Description("A verb, a request, a queue or a connection has failed")
    @Category("verbs4j")
    static final class Failure extends Event {
        @Label("Verb")
        String verb = "";

        @Label("Error Number")
        int errno;

        @Label("Message")
        String message = "";

        static void report(String verb, int errno, String message) {
            Failure event = new Failure();
            event.verb = verb;
            event.errno = errno;
            event.message = message;
            event.commit();
        }
    }

    private FlightEvents() {}

    /** Returns what to run when the call has returned. The one function whose job is to wait is never slow. */
    public static Runnable beginCall(String function) {
        return isRecording() && !function.equals("epoll_wait") ? ControlCall.start(function) : NOTHING;
    }

    public static void failure(String verb, int errno, String message) {
        if (isRecording()) {
            Failure.report(verb, errno, message);
        }
    }

    private static boolean isRecording() {
        return AVAILABLE && FlightRecorder.isInitialized();
    }
}
