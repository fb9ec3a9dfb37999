module hello {
    requires io.verbs4j.cm;
    requires io.verbs4j.transport;
}
