//! Bar charts as SVG.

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

const WIDTH: usize = 820;
const ROW: usize = 26;
const TOP: usize = 46;
const LEFT: f64 = 300.0;
const LONGEST: f64 = 290.0;

/// Horizontal bars from 0 or, on a `logarithmic` scale, from 1.
pub fn draw(title: &str, bars: &[Bar], logarithmic: bool) -> String {
    let scale = |value: f64| if logarithmic { value.ln().max(0.0) } else { value };
    let most = bars.iter().map(|bar| scale(bar.value)).fold(f64::MIN_POSITIVE, f64::max);
    let height = TOP + ROW * bars.len() + 10;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\" role=\"img\">\n\
         <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
         <text x=\"16\" y=\"26\" font-size=\"15\" font-weight=\"bold\">{title}</text>\n"
    );
    for (row, Bar { label, value, caption, color }) in bars.iter().enumerate() {
        let (top, length) = (TOP + ROW * row, (LONGEST * scale(*value) / most).max(1.0));
        let (baseline, before, after) = (top + 14, LEFT - 8.0, LEFT + length + 6.0);
        svg += &format!(
            "<text x=\"{before}\" y=\"{baseline}\" text-anchor=\"end\">{label}</text>\n\
             <rect x=\"{LEFT}\" y=\"{top}\" width=\"{length:.1}\" height=\"18\" fill=\"{color}\"/>\n\
             <text x=\"{after:.1}\" y=\"{baseline}\">{caption}</text>\n"
        );
    }
    svg + "</svg>\n"
}
