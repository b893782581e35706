//! Lines of resident memory against items, while a filter grows.

use plotters::prelude::*;

use super::{Chart, colour, legend, mesh, millions};
use crate::pair::Pair;
use crate::plan::Plan;

/// More points than pixels would only make the file larger.
const MOST_POINTS: usize = 800;

/// A curve has MiB for each count of items.
pub fn draw(plan: &Plan, items: u64, curves: &Pair<Vec<(u64, f64)>>) {
    let points = curves.by_module().flat_map(|(_, curve)| curve);
    let highest = points.map(|&(_, mib)| mib).fold(0.1, f64::max);
    let chart = Chart {
        file: "memory.svg",
        height: 440,
        title: format!(
            "Resident memory while a Bloom filter grows to {} items",
            millions(items)
        ),
        legend: legend(curves.by_module().map(|(module, _)| module)),
    };
    chart.draw(plan, |area| {
        let mut plot = ChartBuilder::on(area)
            .margin(8)
            .margin_right(24)
            .x_label_area_size(46)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..items as f64 / 1e6, 0.0..highest * 1.05)?;
        mesh(&mut plot)
            .x_desc("Million items")
            .y_desc("MiB above the empty server's")
            .draw()?;
        for (module, curve) in curves.by_module() {
            let peaks = curve
                .chunks(curve.len().div_ceil(MOST_POINTS))
                .filter_map(|points| points.iter().max_by(|a, b| a.1.total_cmp(&b.1)))
                .map(|&(items, mib)| (items as f64 / 1e6, mib));
            plot.draw_series(LineSeries::new(peaks, colour(module).stroke_width(2)))?;
        }
        Ok(())
    });
}
