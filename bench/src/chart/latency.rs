//! Lines of a batch's time against the percentile, by each clock.

use plotters::prelude::*;

use super::{Chart, GREY, INK, bold, colour, legend, mesh, millions};
use crate::pair::Pair;
use crate::plan::Plan;

/// The horizontal axis counts nines. The last place is the maximum's.
const PLACES: [&str; 6] = ["50%", "90%", "99%", "99.9%", "99.99%", "max"];
const SHARES: [f64; 6] = [0.5, 0.9, 0.99, 0.999, 0.9999, 1.0];
const LIMIT_COLOUR: RGBColor = RGBColor(0x2d, 0xa4, 0x4e);

/// Each `P` gives the milliseconds that a share of the batches kept to.
pub struct Panel<P> {
    pub clock: &'static str,
    pub adds: Pair<P>,
    pub control: P,
}

impl<P: Fn(f64) -> f64> Panel<P> {
    fn lines(&self) -> impl Iterator<Item = (RGBColor, [f64; 6])> {
        let adds = self
            .adds
            .by_module()
            .map(|(module, adds)| (colour(module), adds));
        let lines = [(GREY, &self.control)].into_iter().chain(adds);
        lines.map(|(colour, percentile)| (colour, SHARES.map(percentile)))
    }
}

pub fn draw(plan: &Plan, items: u64, limit: f64, panels: &[Panel<impl Fn(f64) -> f64>]) {
    let times = panels.iter().flat_map(Panel::lines).flat_map(|line| line.1);
    let (low, high) = times.fold((limit, limit), |(low, high), time| {
        (time.min(low), time.max(high))
    });
    // Whole powers of ten, from no less than the server clock's microsecond.
    let decades = low.max(0.001).log10().floor()..(high * 1.1).log10().ceil();

    let mut legend = legend(panels[0].adds.by_module().map(|(module, _)| module));
    legend.push(("a command that does nothing".to_owned(), GREY.into()));
    legend.push((
        format!("the goal: {limit} ms at 99.99%"),
        LIMIT_COLOUR.into(),
    ));
    let chart = Chart {
        file: "latency.svg",
        height: 440,
        title: format!(
            "A batch of 1,000 adds while a Bloom filter grows to {} items",
            millions(items)
        ),
        legend,
    };
    chart.draw(plan, |area| {
        for (area, panel) in area.split_evenly((1, panels.len())).iter().zip(panels) {
            let mut plot = ChartBuilder::on(area)
                .caption(panel.clock, bold(16, INK))
                .margin(8)
                .margin_right(20)
                .x_label_area_size(46)
                .y_label_area_size(60)
                .build_cartesian_2d(0.0..5.0, decades.clone())?;
            mesh(&mut plot)
                .x_labels(PLACES.len())
                .x_label_formatter(&|&place| PLACES[place.round() as usize].to_owned())
                .y_labels((decades.end - decades.start) as usize + 1)
                .y_label_formatter(&|&power| 10_f32.powi(power.round() as i32).to_string())
                .x_desc("Percentile of batches")
                .y_desc("Milliseconds")
                .draw()?;
            let across = [0.0, 5.0].map(|place| (place, limit.log10()));
            plot.draw_series(DashedLineSeries::new(
                across,
                6,
                4,
                LIMIT_COLOUR.stroke_width(2),
            ))?;
            for (colour, times) in panel.lines() {
                let points = (0..)
                    .zip(times)
                    .map(|(place, time)| (f64::from(place), time.log10()));
                let style = colour.filled().stroke_width(2);
                plot.draw_series(LineSeries::new(points, style).point_size(3))?;
            }
        }
        Ok(())
    });
}
