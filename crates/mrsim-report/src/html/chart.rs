//! Charts, as specifications that Plotly draws in the page.

use maud::{Markup, PreEscaped, html};
use mrsim_units::{Duration, Time};
use serde_json::{Value, json};

/// Okabe and Ito's colours, which readers with any colour vision can tell apart.
const PALETTE: [&str; 7] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c"];

/// The same thing has the same colour in every chart.
pub(super) fn colour(name: &str) -> &'static str {
    PALETTE[match name {
        "map" | "CPU" => 0,
        "shuffle" | "network" | "link" => 1,
        "reduce" | "disk" => 2,
        "merge" | "I/O and stalls" => 3,
        "arrival" => 4,
        "failed" => 5,
        _ => 6,
    }]
}

pub(super) fn nth_colour(number: usize) -> &'static str {
    PALETTE[number % PALETTE.len()]
}

/// Plotly reads tags in its labels, so users' text goes in escaped.
pub(super) fn label(text: &str) -> String {
    html! { (text) }.into_string().replace("&quot;", "\"")
}

/// To four digits or so, which keeps the page small.
pub(super) fn short(number: f64) -> f64 {
    if number.abs() < 1.0 { (number * 1e4).round() / 1e4 } else { (number * 1e3).round() / 1e3 }
}

/// The unit in which a span of time reads best.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub unit: &'static str,
    seconds: f64,
}

impl Clock {
    pub(super) fn for_span(span: Duration) -> Self {
        let (unit, seconds) = [("hours", 3600.0), ("minutes", 60.0)]
            .into_iter()
            .find(|unit| span.as_secs_f64() > 10.0 * unit.1)
            .unwrap_or(("seconds", 1.0));
        Self { unit, seconds }
    }

    pub(super) fn of(self, seconds: f64) -> f64 {
        short(seconds / self.seconds)
    }

    pub(super) fn at(self, time: Time) -> f64 {
        self.of(time.as_secs_f64())
    }
}

fn merge(base: &mut Value, changes: Value) {
    match (base.is_object(), changes) {
        (true, Value::Object(changes)) => {
            changes.into_iter().for_each(|(key, value)| merge(&mut base[key], value))
        }
        (_, value) => *base = value,
    }
}

/// A chart with two titled axes; nothing if it has no traces.
pub(super) fn chart(
    traces: Vec<Value>,
    [x, y]: [&str; 2],
    height: usize,
    changes: Value,
) -> Markup {
    let axis = |title: &str| json!({"title": {"text": label(title), "standoff": 6}, "automargin": true, "gridcolor": "#eef0f2", "zeroline": false});
    let mut layout = json!({
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1f2933"},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "xaxis": axis(x),
        "yaxis": axis(y),
    });
    merge(&mut layout, changes);
    // Without a `<`, no text can end the script early.
    let specification =
        json!({"data": traces, "layout": layout}).to_string().replace('<', "\\u003c");
    html! { @if !traces.is_empty() { div.chart { script type="application/json" { (PreEscaped(specification)) } } } }
}
