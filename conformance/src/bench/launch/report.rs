//! The tables of the launch benchmark.

use super::signatures::Signature;

/// An interface, and its nanoseconds for each signature. The first is the unchecked loop.
type Column<'a> = (&'a str, Vec<Option<f64>>);

/// The least, the median and the most of some figures.
pub fn range(mut figures: Vec<f64>) -> (f64, f64, f64) {
    figures.sort_by(f64::total_cmp);
    let last = figures.len() - 1;
    (figures[0], figures[last / 2].midpoint(figures[last.div_ceil(2)]), figures[last])
}

pub fn summary(signatures: &[Signature], columns: &[Column]) {
    println!(
        "| {} signatures | least ns | median | worst | least, times the loop | median | worst | the worst |",
        signatures.len()
    );
    println!("|---|{}---|", "--:|".repeat(6));
    for (index, (name, times)) in columns.iter().enumerate() {
        let ratios: Vec<_> = (times.iter().zip(&columns[0].1).zip(signatures))
            .filter_map(|((&time, &by_hand), signature)| Some((time? / by_hand?, signature)))
            .collect();
        let Some((_, slowest)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        let (least, median, worst) = range(times.iter().flatten().copied().collect());
        print!("| {name} | {least:.1} | {median:.1} | {worst:.1} ");
        match (index, range(ratios.iter().map(|ratio| ratio.0).collect())) {
            (0, _) => println!("| | | | |"),
            (_, (least, median, worst)) => {
                println!("| {least:.2} | {median:.2} | {worst:.2} | {slowest} |")
            }
        }
    }
    println!();
}

pub fn each(signatures: &[Signature], columns: &[Column]) {
    let names: Vec<_> = columns.iter().map(|column| column.0).collect();
    println!("\n| ns (times the loop) | {} |", names.join(" | "));
    println!("|---|{}", "--:|".repeat(names.len()));
    for (index, signature) in signatures.iter().enumerate() {
        let cell = |(_, times): &Column| match times[index].zip(columns[0].1[index]) {
            Some((time, by_hand)) => format!(" {time:.1} ({:.2}) |", time / by_hand),
            None => " |".into(),
        };
        println!("| {signature} |{}", columns.iter().map(cell).collect::<String>());
    }
}
