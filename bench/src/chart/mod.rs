//! What the SVG charts share. They have no background, and their colours read on white and on dark.

pub mod cpu;
pub mod latency;
pub mod memory;

use std::error::Error;

use ironbloom_testkit::{Module, Program};
use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::plan::Plan;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const WIDTH: u32 = 840;
/// Pixels for the title, the subtitle and the legend.
const HEAD: u32 = 88;
const INK: RGBColor = RGBColor(0x73, 0x7b, 0x85);
const GREY: RGBColor = RGBColor(0xa0, 0xa7, 0xb0);

fn colour(module: Module) -> RGBColor {
    match module {
        Module::Ironbloom => RGBColor(0x2b, 0x7d, 0xe9),
        Module::RedisBloom => RGBColor(0xd9, 0x6a, 0x1e),
    }
}

/// Text that starts at its position, and is centred on it in height.
fn text(size: u32, colour: RGBColor) -> TextStyle<'static> {
    let style = ("sans-serif", size).into_font().color(&colour);
    style.pos(Pos::new(HPos::Left, VPos::Center))
}

fn bold(size: u32, colour: RGBColor) -> TextStyle<'static> {
    let mut style = text(size, colour);
    style.font = style.font.style(FontStyle::Bold);
    style
}

struct Chart {
    file: &'static str,
    height: u32,
    title: String,
    legend: Vec<(String, RGBAColor)>,
}

impl Chart {
    /// Writes the file, if charts are wanted. `body` draws what is below the legend.
    fn draw(&self, plan: &Plan, body: impl FnOnce(&Area) -> Drawn) {
        let Some(folder) = &plan.charts else { return };
        let path = folder.join(self.file);
        let root = SVGBackend::new(&path, (WIDTH, self.height)).into_drawing_area();
        let (head, rest) = root.split_vertically(HEAD);
        let drawn = self.draw_head(plan, &head).and_then(|()| body(&rest));
        match drawn.and_then(|()| Ok(root.present()?)) {
            Ok(()) => eprintln!("drew {}", path.display()),
            Err(error) => panic!("cannot draw {}: {error}", path.display()),
        }
    }

    fn draw_head(&self, plan: &Plan, head: &Area) -> Drawn {
        let runs = match plan.runs {
            1 => "one run".to_owned(),
            runs => format!("the median of {runs} runs"),
        };
        let trial = match plan.shrink {
            1 => String::new(),
            shrink => format!("; a trial at 1/{shrink} of the full size"),
        };
        let subtitle = format!("{}, {runs}{trial}. Lower is better.", Program::under_test());
        head.draw_text(&self.title, &bold(22, INK), (10, 16))?;
        head.draw_text(&subtitle, &text(16, INK), (10, 40))?;
        let mut left = 10;
        for (name, colour) in &self.legend {
            head.draw(&Rectangle::new(
                [(left, 60), (left + 12, 72)],
                colour.filled(),
            ))?;
            head.draw_text(name, &text(16, INK), (left + 18, 67))?;
            // The viewer picks the font, so this allows for a wide one.
            left += 44 + 7 * name.len() as i32;
        }
        Ok(())
    }
}

fn legend(modules: impl Iterator<Item = Module>) -> Vec<(String, RGBAColor)> {
    let entry = |module: Module| (module.to_string(), colour(module).into());
    modules.map(entry).collect()
}

/// A count such as `30 million` or `0.1 million`.
fn millions(count: u64) -> String {
    format!("{} million", count as f64 / 1e6)
}

/// Axes and a faint grid.
fn mesh<'a, 'b, 'c>(
    plot: &'b mut ChartContext<'a, SVGBackend<'c>, Cartesian2d<RangedCoordf64, RangedCoordf64>>,
) -> MeshStyle<'a, 'b, RangedCoordf64, RangedCoordf64, SVGBackend<'c>> {
    let mut mesh = plot.configure_mesh();
    mesh.max_light_lines(0)
        .bold_line_style(INK.mix(0.2))
        .axis_style(INK)
        .label_style(text(15, INK))
        .axis_desc_style(text(16, INK));
    mesh
}
