package io.verbs4j.check.model;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import io.verbs4j.tools.host.PortInfo;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * The outcome of one check. Code decides by the fields before {@code where}, and only people read the sentences.
 *
 * @param check the name of the check, such as "locked memory"
 * @param values the figures behind it, by names that include their units. Every output shows them
 * @param where the words that name its host in front of the text; empty where none are needed
 * @param text what was found
 * @param cure what to do about it. It is empty if there is nothing to do, or if the text is a library's message that has its own cure
 */
@JsonPropertyOrder({"status", "check", "detail"})
public record Finding(
        Status status,
        String check,
        Subject subject,
        Map<String, Number> values,
        Action action,
        String where,
        String text,
        String cure) {
    /** The topic of the note that a port had no good partner of its own rate. */
    public static final String UNPAIRED = "rails";

    /** A whole number is always a {@code Long}, so that it stays equal to itself on its way through JSON. */
    public Finding {
        values = new TreeMap<>(values);
        values.replaceAll((_, value) -> value.doubleValue() == (double) value.longValue()
                ? (Number) value.longValue()
                : (Number) value.doubleValue());
    }

    public enum Status {
        @JsonProperty("pass")
        PASS,
        @JsonProperty("warn")
        WARN,
        @JsonProperty("fail")
        FAIL
    }

    /** What the finding asks of an operator. */
    public enum Action {
        @JsonProperty("none")
        NONE,
        /** The run could not check, so nothing is known to be wrong with RDMA. */
        @JsonProperty("rerun")
        RERUN,
        /** Something is wrong, but no host should be drained for it. */
        @JsonProperty("repair")
        REPAIR,
        /** The evidence is against the subject's host. */
        @JsonProperty("drain")
        DRAIN
    }

    /** Returns a finding about a whole host, whose name the command adds. */
    public static Finding of(Status status, String check, String text, String cure) {
        return new Finding(
                status,
                check,
                Subject.ofHost(""),
                Map.of(),
                status == Status.FAIL ? Action.REPAIR : Action.NONE,
                "",
                text,
                cure);
    }

    public static Finding pass(String check, String text) {
        return of(Status.PASS, check, text, "");
    }

    public static Finding warn(String check, String text, String cure) {
        return of(Status.WARN, check, text, cure);
    }

    public static Finding fail(String check, String text, String cure) {
        return of(Status.FAIL, check, text, cure);
    }

    /** Returns a failure that is evidence against the host itself. */
    public static Finding damage(String check, String text, String cure) {
        return fail(check, text, cure).needing(Action.DRAIN);
    }

    /** Returns a note of something that was not checked. It fails nothing, and is printed last. */
    public static Finding unchecked(String topic, String text, String cure) {
        return of(Status.PASS, Section.UNCHECKED.check(), text, cure)
                .about(Subject.ofHost("").withPart(topic));
    }

    public boolean isUnchecked() {
        return Section.of(this) == Section.UNCHECKED;
    }

    /** Returns the same finding, except that it drains no host. */
    public Finding withoutDraining() {
        return action == Action.DRAIN ? needing(Action.REPAIR) : this;
    }

    /** Returns it as {@code --strict} has it, under which a warning fails the run but drains nobody. */
    public Finding strictly() {
        return status == Status.WARN && action == Action.NONE ? needing(Action.REPAIR) : this;
    }

    public Finding withCure(String other) {
        return new Finding(status, check, subject, values, action, where, text, other.strip());
    }

    public Finding about(Subject other) {
        return new Finding(status, check, other, values, action, where, text, cure);
    }

    public Finding about(PortInfo port) {
        return about(Subject.ofPort("", port.device(), port.port()).withPart(isUnchecked() ? subject.part() : ""));
    }

    /** Names the subject's host, and gives the words that stand for it in front of the text. */
    public Finding on(String host, String words) {
        return new Finding(status, check, subject.on(host), values, action, words, text, cure);
    }

    public Finding with(Map<String, ? extends Number> figures) {
        return new Finding(status, check, subject, Map.copyOf(figures), action, where, text, cure);
    }

    public Finding needing(Action other) {
        return new Finding(status, check, subject, values, other, where, text, cure);
    }

    /** Returns whether it shows that something is wrong. Under {@code --strict} a warning does. */
    public boolean isFault() {
        return action != Action.RERUN && keepsFromPassing();
    }

    public boolean keepsFromPassing() {
        return status == Status.FAIL || action != Action.NONE;
    }

    /** Returns all that it says, without naming its host. */
    public String message() {
        return (text + " " + cure).strip() + (values.isEmpty() ? "" : " " + values.entrySet());
    }

    @JsonProperty
    public String detail() {
        return (where.isEmpty() ? "" : where + ": ") + message();
    }

    /** Returns the finding as one line of a table. */
    public String line() {
        return isUnchecked()
                ? Section.UNCHECKED.label + ": " + detail()
                : String.format(Locale.ROOT, "%-4s  %-16s  %s", status, check, detail());
    }
}
