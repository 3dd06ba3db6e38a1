//! Charts as SVG.

/// One bar, with the text before it and after it.
pub struct Bar {
    pub label: String,
    pub value: f64,
    pub caption: String,
    pub color: &'static str,
}

pub const BLUE: &str = "#2f6db5";
pub const ORANGE: &str = "#c8691c";
pub const GREEN: &str = "#2e8555";

const WIDTH: usize = 880;
const ROW: usize = 26;
const TOP: usize = 46;
const LEFT: f64 = 330.0;
const LONGEST: f64 = 290.0;

fn opening(title: &str, height: usize) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\" role=\"img\">\n\
         <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
         <text x=\"16\" y=\"26\" font-size=\"15\" font-weight=\"bold\">{title}</text>\n"
    )
}

/// Horizontal bars from 0 or, on a `logarithmic` scale, to either side of 1.
pub fn draw(title: &str, bars: &[Bar], logarithmic: bool) -> String {
    let scale = |value: f64| if logarithmic { value.ln() } else { value };
    let most = bars.iter().map(|bar| scale(bar.value)).fold(f64::MIN_POSITIVE, f64::max);
    let least = bars.iter().map(|bar| scale(bar.value)).fold(0.0, f64::min);
    let x = |scaled: f64| LEFT + LONGEST * (scaled - least) / (most - least);
    let mut svg = opening(title, TOP + ROW * bars.len() + 10);
    for (row, Bar { label, value, caption, color }) in bars.iter().enumerate() {
        let top = TOP + ROW * row;
        let start = x(scale(*value).min(0.0));
        let end = x(scale(*value).max(0.0));
        let length = (end - start).max(1.0);
        let baseline = top + 14;
        let before = LEFT - 8.0;
        let after = end + 6.0;
        svg += &format!(
            "<text x=\"{before}\" y=\"{baseline}\" text-anchor=\"end\">{label}</text>\n\
             <rect x=\"{start:.1}\" y=\"{top}\" width=\"{length:.1}\" height=\"18\" fill=\"{color}\"/>\n\
             <text x=\"{after:.1}\" y=\"{baseline}\">{caption}</text>\n"
        );
    }
    svg + "</svg>\n"
}

/// Points in order of their first coordinate, which is at least 1.
pub struct Curve {
    pub label: &'static str,
    pub color: &'static str,
    pub points: Vec<(f64, f64)>,
}

/// Lines over two logarithmic axes.
pub fn draw_lines(title: &str, lines: &[Curve]) -> String {
    let points = || lines.iter().flat_map(|line| &line.points);
    let first = points().map(|point| point.0).fold(f64::MAX, f64::min).log10().floor();
    let last = points().map(|point| point.0).fold(10.0, f64::max).log10();
    let lowest = points().map(|point| point.1).fold(1.0, f64::min);
    let highest = points().map(|point| point.1).fold(10.0, f64::max);
    let powers = lowest.log10().floor() as i32..=highest.log10().ceil() as i32;
    let ticks = Vec::from_iter(powers.map(|power| 10_f64.powi(power)));
    let height = |at: f64| (at / ticks[0]).ln();
    let x = |at: f64| 60.0 + 730.0 * (at.log10() - first) / (last - first);
    let y = |at: f64| 330.0 - 275.0 * height(at) / height(ticks[ticks.len() - 1]);
    let mut svg = opening(title, 365);
    for &value in &ticks {
        let y = y(value).round();
        svg += &format!(
            "<path d=\"M60 {y}H790\" stroke=\"#ddd\"/>\n\
             <text x=\"52\" y=\"{}\" text-anchor=\"end\">{value}</text>\n",
            y + 4.0
        );
    }
    for value in (first as i32..=last as i32).map(|power| 10_f64.powi(power)) {
        svg += &format!(
            "<text x=\"{:.1}\" y=\"350\" text-anchor=\"middle\">{value}</text>\n",
            x(value)
        );
    }
    for (row, Curve { label, color, points }) in lines.iter().enumerate() {
        let points: Vec<_> =
            points.iter().map(|&(a, b)| format!("{:.1},{:.1}", x(a), y(b))).collect();
        svg += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"2\"/>\n\
             <text x=\"72\" y=\"{}\" fill=\"{color}\">{label}</text>\n",
            points.join(" "),
            76 + 20 * row
        );
    }
    svg + "</svg>\n"
}
