package io.verbs4j.bench.versus;

import java.util.List;
import java.util.Locale;

/** Draws rate ratios as SVG bars, with their quartiles. */
final class Chart {
    private static final int WIDTH = 820;
    private static final int LEFT = 350;
    private static final int TOP = 56;
    private static final int ROW = 24;
    private static final int PLOT = 410;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String of(String title, List<Finding> findings) {
        return new Chart().draw(title, findings);
    }

    private String draw(String title, List<Finding> findings) {
        double most = Math.ceil(2
                        * findings.stream()
                                .mapToDouble(each -> each.quantile(0.75))
                                .max()
                                .orElse(1))
                / 2;
        double scale = PLOT / Math.max(most, 1);
        int bottom = TOP + ROW * findings.size();
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>",
                WIDTH, bottom + 30);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add("<text x='12' y='22' font-size='15' font-weight='bold'>%s</text>", escaped(title));
        add(
                "<text x='12' y='41' fill='#555'>Bars are medians; lines join the quartiles. Beyond 1.0, verbs4j is faster.</text>");
        int y = TOP;
        for (Finding finding : findings) {
            double median = finding.quantile(0.5);
            double upper = LEFT + finding.quantile(0.75) * scale;
            add("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 8, y + 16, escaped(finding.label()));
            add("<rect x='%d' y='%d' width='%.1f' height='16' fill='#6ea8dc'/>", LEFT, y + 4, median * scale);
            add(
                    "<path d='M%.1f %d H%.1f' stroke='black' stroke-width='2'/>",
                    LEFT + finding.quantile(0.25) * scale, y + 12, upper);
            add("<text x='%d' y='%d' text-anchor='end'>%.2f</text>", WIDTH - 12, y + 16, median);
            y += ROW;
        }
        for (int halves = 0; halves * scale / 2 <= PLOT + 1; halves++) {
            double x = LEFT + halves * scale / 2;
            add(
                    "<path d='M%.1f %d V%d' stroke='black' stroke-opacity='%s'/>",
                    x, TOP, bottom + 4, halves == 2 ? "0.8" : "0.12");
            add("<text x='%.1f' y='%d' text-anchor='middle'>%.1f</text>", x, bottom + 20, halves / 2.0);
        }
        return svg.append("</svg>\n").toString();
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }

    private static String escaped(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }
}
