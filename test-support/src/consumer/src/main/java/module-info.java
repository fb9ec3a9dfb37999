module hello {
    requires io.verbs4j.cm;
}
