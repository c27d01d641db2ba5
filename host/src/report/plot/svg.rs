//! Draws points and lines. Labels stand in a column at the right, each tied to its point by a line, so
//! that none can be taken for another's however the points crowd.

use maud::{Markup, html};

use super::axis::{self, Axis};
use crate::report::document::excerpt;

const LEFT: f64 = 64.0;
const RIGHT: f64 = 520.0;
const TOP: f64 = 56.0;
const LEAST_HEIGHT: f64 = 300.0;
const LABEL_HEIGHT: f64 = 16.0;
const LONGEST_LABEL: usize = 60;
const COLOURS: [&str; 12] = [
    "#0072b2", "#d55e00", "#009e73", "#a8327f", "#b8860b", "#5b3fc4", "#c1121f", "#1a8fa8", "#6b7a00", "#8c564b",
    "#d2649a", "#444444",
];

pub struct Plot {
    pub series: Vec<Series>,
    /// The title of the horizontal axis.
    pub across: &'static str,
    pub remark: String,
}

pub struct Series {
    pub label: String,
    /// From left to right, and at least one.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub interval: Option<[f64; 2]>,
}

struct Frame {
    across: Axis,
    up: Axis,
    bottom: f64,
}

impl Plot {
    pub fn draw(mut self, title: &str, up: &str) -> String {
        self.series.sort_by(|a, b| b.end().y.total_cmp(&a.end().y));
        let points = || self.series.iter().flat_map(|series| &series.points);
        let frame = Frame {
            across: Axis::fitting(&Vec::from_iter(points().map(|point| point.x))),
            up: Axis::linear(points().map(|point| point.interval.map_or(point.y, |[_, high]| high.max(point.y)))),
            bottom: TOP + LEAST_HEIGHT.max(LABEL_HEIGHT * self.series.len() as f64),
        };
        let heights = spread(self.series.iter().map(|series| frame.y(series.end().y)).collect(), frame.bottom);
        let longest = self.series.iter().map(|series| console::measure_text_width(&text(&series.label))).max();
        let (width, height) = (RIGHT + 52.0 + 7.5 * longest.unwrap_or(0) as f64, frame.bottom + 52.0);
        let across = format!("{}{}", self.across, if frame.across.is_logarithmic { ", logarithmic" } else { "" });
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={"0 0 " (width) " " (height)}
                font-family="Helvetica, Arial, sans-serif" font-size="12" role="img" {
                title { (up) " against " (self.across.to_lowercase()) }
                rect width=(width) height=(height) fill="white" {}
                text x=(LEFT) y="22" font-size="14" font-weight="bold" { (text(title)) }
                text x=(LEFT) y="40" fill="#555" { (self.remark) }
                (frame.draw(&across, up))
                @for ((series, label_y), colour) in self.series.iter().zip(heights).zip(COLOURS.iter().cycle()) {
                    (series.draw(&frame, label_y, colour))
                }
                // Last, so that no line crosses a point.
                @for (series, colour) in self.series.iter().zip(COLOURS.iter().cycle()) {
                    @for point in &series.points {
                        circle cx=(frame.x(point.x)) cy=(frame.y(point.y)) r="4.5" fill=(colour) stroke="white" {}
                    }
                }
            }
        };
        svg.into_string() + "\n"
    }
}

impl Frame {
    fn x(&self, value: f64) -> f64 {
        // The margin keeps a point at either end off the frame.
        tenths(LEFT + 12.0 + self.across.share(value) * (RIGHT - LEFT - 24.0))
    }

    fn y(&self, value: f64) -> f64 {
        tenths(self.bottom - self.up.share(value) * (self.bottom - TOP))
    }

    fn draw(&self, across: &str, up: &str) -> Markup {
        html! {
            @for &tick in &self.up.ticks {
                line x1=(LEFT) x2=(RIGHT) y1=(self.y(tick)) y2=(self.y(tick)) stroke="#e4e4e4" {}
                text x=(LEFT - 8.0) y=(self.y(tick) + 4.0) text-anchor="end" { (axis::label(tick)) }
            }
            @for &tick in &self.across.ticks {
                line x1=(self.x(tick)) x2=(self.x(tick)) y1=(TOP) y2=(self.bottom) stroke="#e4e4e4" {}
                text x=(self.x(tick)) y=(self.bottom + 18.0) text-anchor="middle" { (axis::label(tick)) }
            }
            path d={"M" (LEFT) " " (TOP) "V" (self.bottom) "H" (RIGHT)} fill="none" stroke="#333" {}
            text x=((LEFT + RIGHT) / 2.0) y=(self.bottom + 40.0) text-anchor="middle" { (across) }
            text transform={"translate(18 " ((TOP + self.bottom) / 2.0) ") rotate(-90)"} text-anchor="middle" { (up) }
        }
    }
}

impl Series {
    fn end(&self) -> Point {
        self.points[self.points.len() - 1]
    }

    fn draw(&self, frame: &Frame, label_y: f64, colour: &str) -> Markup {
        let (x, y) = (frame.x(self.end().x), frame.y(self.end().y));
        let leader = format!("M{x} {y}H{RIGHT}L{} {label_y}", RIGHT + 32.0);
        let line = Vec::from_iter(self.points.iter().map(|it| format!("{},{}", frame.x(it.x), frame.y(it.y))));
        html! {
            g fill=(colour) {
                path d=(leader) fill="none" stroke=(colour) stroke-width="0.7" stroke-dasharray="2 3" {}
                polyline points=(line.join(" ")) fill="none" stroke=(colour) stroke-width="2" {}
                @for point in &self.points {
                    @let x = frame.x(point.x);
                    @if let Some([low, high]) = point.interval {
                        line x1=(x) x2=(x) y1=(frame.y(low)) y2=(frame.y(high)) stroke=(colour) stroke-opacity="0.6" {}
                    }
                }
                text x=(RIGHT + 36.0) y=(label_y + 4.0) { (text(&self.label)) }
            }
        }
    }
}

/// Moves heights, which are in order from the top, just far enough apart for a label each.
fn spread(mut heights: Vec<f64>, bottom: f64) -> Vec<f64> {
    let mut free = TOP;
    for height in &mut heights {
        *height = height.max(free);
        free = *height + LABEL_HEIGHT;
    }
    free = bottom;
    for height in heights.iter_mut().rev() {
        *height = tenths(height.min(free));
        free = *height - LABEL_HEIGHT;
    }
    heights
}

/// Without the characters that XML forbids.
fn text(text: &str) -> String {
    excerpt(text, LONGEST_LABEL).replace(['\u{fffe}', '\u{ffff}'], "")
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
