//! Random expressions: their ranges hold, and C computes what checked arithmetic does.

use std::process::Command;

use amdgpu_abi_spec::Model;
use fastrand::Rng;

const INPUTS: [(&str, u32); 4] = [("a", 8), ("b", 16), ("c", 32), ("d", 64)];
const POINTS: usize = 64;

type Point = [u64; 4];

/// An expression's text, and its value at each point: `None` where 64 unsigned bits cannot hold it.
fn expression(rng: &mut Rng, points: &[Point], depth: u32) -> (String, Vec<Option<u64>>) {
    if depth == 0 || rng.u8(..5) == 0 {
        let (input, number) =
            (rng.usize(..6), rng.u64(..) >> rng.choice([0, 32, 33, 56, 62, 63]).unwrap());
        let text = INPUTS.get(input).map_or(number.to_string(), |input| input.0.into());
        return (
            text,
            points.iter().map(|point| Some(*point.get(input).unwrap_or(&number))).collect(),
        );
    }
    if rng.u8(..8) == 0 {
        let [(test, t), (then, a), (otherwise, b)] =
            [0; 3].map(|_| expression(rng, points, depth - 1));
        let values = (0..points.len()).map(|at| if t[at]? != 0 { a[at] } else { b[at] });
        return (format!("if({test}, {then}, {otherwise})"), values.collect());
    }
    let op =
        rng.choice("+ + * * - / % == != < <= > >= && ||".split(' ').collect::<Vec<_>>()).unwrap();
    let [(left, a), (right, b)] = [0, 1].map(|_| expression(rng, points, depth - 1));
    let apply = |a: u64, b: u64| match op {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "&&" => Some((a != 0 && b != 0).into()),
        "||" => Some((a != 0 || b != 0).into()),
        "!=" => Some((a != b).into()),
        _ => Some(op.contains(["<", "=", ">"][(a.cmp(&b) as i8 + 1) as usize]).into()),
    };
    (format!("({left} {op} {right})"), a.iter().zip(b).map(|(a, b)| apply((*a)?, b?)).collect())
}

fn spec(inputs: &str, values: &[String]) -> Option<Model> {
    let field = |(n, value): (usize, &String)| {
        // Every other value goes through a term, and so through a function of its own.
        let value = if n % 2 == 0 { value } else { &format!("t{n} + 0") };
        format!("{{ name: f{n}, offset: {}, type: u64, value: '{value}', doc: F. }},", 8 * n)
    };
    let term = |(n, value)| format!("{{ name: t{n}, value: '{value}' }},");
    let terms: String = values.iter().enumerate().skip(1).step_by(2).map(term).collect();
    let fields: String = values.iter().enumerate().map(field).collect();
    let size = "type: u32, per_axis: true, min: 1, doc: S.";
    let text = format!(
        "format: 3\nversions: [{{ version: 5, elf_abi_version: 3, layout: v5 }}]\n\
         layouts: [{{ name: v5, size: 512, align: 8, doc: L., fields: [{fields}] }}]\n\
         launch: {{ terms: [{terms}], inputs: [{inputs} {{ name: grid, {size} }}, {{ name: group, {size} }}] }}"
    );
    Model::parse("random.yaml", &text).ok()
}

#[test]
fn an_accepted_expression_stays_in_its_range_and_c_agrees() {
    for rng in &mut (0..3).map(Rng::with_seed).collect::<Vec<_>>() {
        let ranges = INPUTS.map(|(_, bits)| {
            let max = (u64::MAX >> (64 - bits) >> rng.choice([0, 0, 3]).unwrap()).max(9);
            (rng.choice([0, 1, 7, max / 2]).unwrap(), max)
        });
        let declare = |((name, bits), (min, max))| {
            format!(
                "{{ name: {name}, type: u{bits}, min: {min}, max: {max}, default: {min}, doc: I. }},"
            )
        };
        let inputs: String = INPUTS.into_iter().zip(ranges).map(declare).collect();
        let mut point = || ranges.map(|(min, max)| [min, max, rng.u64(min..=max)][rng.usize(..3)]);
        let points: Vec<Point> = (0..POINTS).map(|_| point()).collect();

        let (mut texts, mut expected) = (Vec::new(), Vec::new());
        while texts.len() < 64 {
            let (text, values) = expression(rng, &points, 3);
            let Some(model) = spec(&inputs, std::slice::from_ref(&text)) else { continue };
            let range = model.kinds[0].value.as_ref().unwrap().expr.range();
            let within =
                |value: &Option<u64>| value.is_some_and(|v| (range.min..=range.max).contains(&v));
            assert!(values.iter().all(within), "{text} with {inputs}");
            if text.len() > 24 && range.min < range.max {
                texts.push(text);
                expected.push(values);
            }
        }

        let launch = |[a, b, c, d]: &Point| format!("launch({a}u, {b}u, {c}u, {d}u);\n");
        let source = amdgpu_abi_codegen::c_header(&spec(&inputs, &texts).unwrap())
            + include_str!("expressions.c")
            + &format!("int main(void) {{ {} }}\n", points.iter().map(launch).collect::<String>());
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.c"), source).unwrap();
        let build = Command::new("cc").args(["main.c", "-o", "main"]).current_dir(&folder).status();
        assert!(build.unwrap().success());
        let written = Command::new(folder.path().join("main")).output().unwrap().stdout;
        assert_eq!(written.len(), 512 * POINTS);
        for (index, word) in written.chunks(8).enumerate() {
            let (point, field) = (index / 64, index % 64);
            let wanted = expected[field][point].unwrap().to_le_bytes();
            assert_eq!(word, wanted, "{} at {:?}", texts[field], points[point]);
        }
    }
}
