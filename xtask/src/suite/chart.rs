//! Horizontal bar charts as SVG.

/// Okabe and Ito's colours, which stay apart for the colour-blind.
const COLOURS: [&str; 7] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"];
const WIDTH: f64 = 420.0;
const LINE: usize = 18;

/// One bar: its group, its own name, and the parts that it stacks.
pub(super) struct Bar {
    pub group: String,
    pub name: String,
    pub parts: Vec<f64>,
}

fn text(x: f64, y: usize, style: &str, words: &str) -> String {
    let words = mrsim::report::printable(words)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    format!("<text x=\"{x:.0}\" y=\"{y}\"{style}>{words}</text>\n")
}

fn block(x: f64, y: usize, width: f64, colour: usize) -> String {
    let (top, fill) = (y - 11, COLOURS[colour % COLOURS.len()]);
    format!("<rect x=\"{x:.1}\" y=\"{top}\" width=\"{width:.1}\" height=\"14\" fill=\"{fill}\"/>\n")
}

/// `legend` names the parts of each bar. Bars of one part take their colour from their place.
pub(super) fn draw(title: &str, legend: &[String], bars: &[Bar]) -> String {
    let room = |words: &str| 7.0 * words.chars().count() as f64 + 16.0;
    let widest = |of: fn(&Bar) -> &str| bars.iter().map(|bar| room(of(bar))).fold(0.0, f64::max);
    let left = widest(|bar| &bar.group) + widest(|bar| &bar.name) + 8.0;
    let longest = bars.iter().map(|bar| bar.parts.iter().sum()).fold(f64::MIN_POSITIVE, f64::max);
    let (mut body, mut x, mut y) = (text(10.0, 22, " font-weight=\"bold\"", title), 10.0, 44);
    for (colour, name) in legend.iter().enumerate() {
        if legend.len() > 1 {
            body += &block(x, y, 12.0, colour);
            x += 16.0;
        }
        body += &text(x, y, " fill=\"#555\"", name);
        x += room(name);
    }
    for group in bars.chunk_by(|one, other| one.group == other.group) {
        y += if group.len() > 1 || y == 44 { 8 } else { 0 };
        body += &text(10.0, y + LINE, "", &group[0].group);
        for (place, bar) in group.iter().enumerate() {
            y += LINE;
            body += &text(left - 6.0, y, " text-anchor=\"end\" fill=\"#555\"", &bar.name);
            let mut end = left;
            for (part, value) in bar.parts.iter().enumerate() {
                let width = WIDTH * value / longest;
                body += &block(end, y, width, if legend.len() > 1 { part } else { place });
                end += width;
            }
            let unit = if legend == ["price"] { "" } else { " s" };
            body += &text(end + 5.0, y, "", &format!("{:.1}{unit}", bar.parts.iter().sum::<f64>()));
        }
    }
    let (width, height) = ((left + WIDTH + 70.0).max(x).max(room(title) * 1.1).ceil(), y + 14);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}

#[test]
fn names_stay_text() {
    let bar = Bar { group: "<script>".into(), name: "a&b".into(), parts: vec![1.0] };
    let svg = draw("</text>", &["makespan".into()], &[bar]);
    assert!(svg.contains("&lt;script&gt;") && svg.contains("a&amp;b") && !svg.contains("<script"));
}
