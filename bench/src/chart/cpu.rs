//! Bars of the server's CPU for each item, in the headline scenarios.

use ironbloom_bench::Packing;
use ironbloom_bench::table::median;
use ironbloom_testkit::Module;
use plotters::prelude::*;

use super::{Area, Chart, Drawn, HEAD, INK, WIDTH, bold, colour, legend, millions, text};
use crate::measure::Outcome;
use crate::plan::Plan;
use crate::scenario::Work;

/// Each scenario, with the two lines that name it.
const HEADLINES: [(&str, &str, &str); 5] = [
    ("bloom-grown", "Bloom, never reserved", ""),
    ("bloom-30m", "Bloom, reserved", ""),
    ("bloom-1m", "Bloom, reserved", ""),
    (
        "bulk-bloom-10k",
        "Bloom, 10,000 a call",
        "ironbloom's bulk calls",
    ),
    ("cuckoo-10m", "Cuckoo, reserved", ""),
];
const WORKS: [(Work, &str); 3] = [(Work::Add, "add"), (Work::Hit, "hit"), (Work::Miss, "miss")];

/// The opacity of the part of a bar that is the floor.
const FAINT: f64 = 0.5;

// In pixels.
const BAR: i32 = 15;
const ROW: i32 = 2 * BAR + 6;
const GROUP: i32 = 3 * ROW + 14;
const BARS_LEFT: i32 = 235;
const LONGEST_BAR: i32 = WIDTH as i32 - BARS_LEFT - 170;

pub fn draw(plan: &Plan, outcomes: &[Outcome]) {
    let find = |name| {
        outcomes
            .iter()
            .find(|outcome| outcome.scenario.name == name)
    };
    let groups: Vec<_> = HEADLINES
        .into_iter()
        .filter_map(|(name, filter, note)| Some((find(name)?, filter, note)))
        .collect();
    let Some(&(first, ..)) = groups.first() else {
        return;
    };
    let floor = find("floor").map(|floor| floor.median(|run| run.passes[0].cpu_per_item()).ours);
    let mut longest = 0.0_f64;
    for (outcome, ..) in &groups {
        for work in 0..WORKS.len() {
            let cpu = outcome.median(|run| run.passes[work].cpu_per_item());
            longest = longest.max(cpu.ours).max(cpu.theirs.unwrap_or(0.0));
        }
    }

    let mut legend = legend(first.runs[0].by_module().map(|(module, _)| module));
    legend.extend(floor.map(|floor| {
        let name = format!(
            "faint part: the server's floor, {floor:.0} ns to parse and reply with no filter"
        );
        (name, colour(Module::Ironbloom).mix(FAINT))
    }));
    let chart = Chart {
        file: "cpu.svg",
        height: HEAD + GROUP as u32 * groups.len() as u32,
        title: "Server CPU for each item, in batches of 1,000 unless stated".to_owned(),
        legend,
    };
    chart.draw(plan, |area| {
        let bands = area.split_evenly((groups.len(), 1));
        for (band, (outcome, filter, note)) in bands.iter().zip(groups) {
            let size = format!("{} items", millions(outcome.scenario.items));
            band.draw(&PathElement::new(
                [(10, 0), (WIDTH as i32 - 10, 0)],
                INK.mix(0.3),
            ))?;
            band.draw_text(filter, &bold(16, INK), (10, 22))?;
            band.draw_text(&size, &text(16, INK), (10, 41))?;
            band.draw_text(note, &text(16, INK), (10, 60))?;
            draw_bars(band, outcome, floor, longest)?;
        }
        Ok(())
    });
}

fn draw_bars(band: &Area, outcome: &Outcome, floor: Option<f64>, longest: f64) -> Drawn {
    let x = |nanoseconds: f64| BARS_LEFT + (nanoseconds / longest * f64::from(LONGEST_BAR)) as i32;
    for (index, (work, name)) in WORKS.into_iter().enumerate() {
        assert_eq!(outcome.scenario.works[index].0, work);
        let top = 9 + ROW * index as i32;
        band.draw_text(name, &text(16, INK), (BARS_LEFT - 38, top + BAR - 1))?;
        let cpu = outcome.median(|run| run.passes[index].cpu_per_item());
        for (module, &cpu) in cpu.by_module() {
            let (side, top, ratio) = match module {
                Module::RedisBloom => (outcome.scenario.baseline, top, None),
                Module::Ironbloom => {
                    let ratio = median(outcome.ratios(index).into_iter());
                    (outcome.scenario.subject, top + BAR, ratio)
                }
            };
            let bar = |from: f64, to: f64, colour: RGBAColor| {
                Rectangle::new([(x(from), top), (x(to), top + BAR - 3)], colour.filled())
            };
            // A bulk call has no argument and no reply for each item, so it is spared the floor.
            let is_bulk = matches!(side.call(work).packing, Packing::Blob);
            let floor = floor.filter(|_| !is_bulk).unwrap_or(0.0).min(cpu);
            band.draw(&bar(0.0, floor, colour(module).mix(FAINT)))?;
            band.draw(&bar(floor, cpu, colour(module).into()))?;
            let (label, style) = match ratio {
                Some(ratio) => (
                    format!("{cpu:.0} ns, {ratio:.1}× as fast"),
                    bold(15, colour(module)),
                ),
                None => (format!("{cpu:.0} ns"), text(15, colour(module))),
            };
            band.draw_text(&label, &style, (x(cpu) + 6, top + BAR / 2))?;
        }
    }
    Ok(())
}
