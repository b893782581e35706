//! Medians, and the cells and rows of Markdown tables.

pub fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values = sorted(values);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

pub fn verdict(target: &str, met: Option<bool>) -> String {
    match met {
        Some(true) => format!("{target}, met"),
        Some(false) => format!("{target}, **missed**"),
        None => target.to_owned(),
    }
}

pub fn figure(value: Option<f64>, decimals: usize) -> String {
    cell(value.map(|value| format!("{value:.decimals$}")))
}

pub fn cell(text: Option<String>) -> String {
    text.unwrap_or_default()
}

pub fn heading(title: &str, columns: &[&str]) {
    println!(
        "\n### {title}\n\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
