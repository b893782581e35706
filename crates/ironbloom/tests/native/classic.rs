//! The classic formulas against the table in Fan, Cao, Almeida and Broder's "Summary Cache".

use ironbloom::classic;

/// Whether `value` is the printed figure, to the last digit that was printed.
fn rounds_to(value: f64, printed: &str) -> bool {
    let mantissa = printed.split('e').next().unwrap().replace('.', "");
    let decimals = mantissa.trim_start_matches('0').len() - 1;
    format!("{value:.decimals$e}").parse::<f64>() == printed.parse()
}

#[test]
fn the_formulas_reproduce_the_published_table() {
    let mut figures = 0;
    for row in include_str!("data/published-error-table.csv")
        .lines()
        .skip(1)
    {
        let cells: Vec<&str> = row.split(',').collect();
        let bits = cells[0].parse().unwrap();
        let optimal_hashes: f64 = cells[1].parse().unwrap();
        assert!((classic::optimal_hashes(bits) / optimal_hashes - 1.0).abs() < 0.005);
        for (hashes, printed) in (1..).zip(&cells[2..]).filter(|it| !it.1.is_empty()) {
            let error = classic::error(bits, hashes);
            assert!(rounds_to(error, printed), "{error} for {hashes} in {row}");
            figures += 1;
        }
    }
    assert_eq!(figures, 225);
}
