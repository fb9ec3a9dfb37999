package io.verbs4j.perf.page;

import io.verbs4j.perf.support.Decimals;

/** Text and numbers for a page. */
final class Html {
    private Html() {}

    static String escaped(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }

    static String number(double value) {
        return Decimals.plain(value);
    }

    static String bytes(long size) {
        return size % (1 << 20) == 0 ? (size >> 20) + " MiB" : size % 1024 == 0 ? (size >> 10) + " KiB" : size + " B";
    }

    static String page(String title, CharSequence body) {
        return """
                <!DOCTYPE html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
                <title>%1$s</title>
                <style>
                body { font: 15px/1.45 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1c2126; overflow-wrap: anywhere }
                svg { width: 100%%; height: auto } svg text { font-size: 13px; fill: #4a535c }
                ul { list-style: none; padding: 0; margin: 0 0 2rem } li span { display: inline-block; width: 1.4em; height: .35em; margin: 0 .5em .2em 0 }
                table { border-collapse: collapse; margin: .5rem 0 1.5rem } th, td { padding: .15rem .8rem; text-align: right; border-bottom: 1px solid #dde1e5; white-space: nowrap }
                details { overflow-x: auto; margin: .4rem 0 } summary { cursor: pointer } p { color: #4a535c }
                </style>
                <h1>%1$s</h1>
                %2$s</html>
                """.formatted(escaped(title), body);
    }
}
