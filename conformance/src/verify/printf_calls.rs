//! Random calls of printf, each as a kernel writes it and as C does.

use fastrand::Rng;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Language {
    OpenCl,
    Hip,
}

/// Its values use a variable `zero`, so that not all of them are constants.
pub struct Call {
    pub device: String,
    pub host: String,
}

/// A part of a format with its arguments, on the device and on the host.
type Piece = [(String, String); 2];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Call {
    pub fn random(rng: &mut Rng, language: Language) -> Self {
        let mut pieces = Vec::new();
        let mut has_string = false;
        for _ in 0..rng.usize(1..5) {
            let text = pick(rng, &["", " ", ": ", "\\n", "\\t", "=", " 100%% ", "|"]);
            pieces.push([(text.into(), String::new()), (text.into(), String::new())]);
            pieces.push(match rng.usize(..5) {
                // Of several strings in one of OpenCL's records, only a guess can tell which lacks its end.
                0 if language == Language::Hip || !std::mem::replace(&mut has_string, true) => {
                    string(rng, language)
                }
                0 | 1 => number(rng, language, true),
                _ => number(rng, language, false),
            });
        }
        let [device, host] = [0, 1].map(|side| {
            let (format, arguments): (String, String) =
                pieces.iter().map(|piece| piece[side].clone()).unzip();
            format!("printf(\"{format}\"{arguments})")
        });
        Self { device, host }
    }
}

fn string(rng: &mut Rng, language: Language) -> Piece {
    let text: String = (0..rng.usize(..18)).map(|_| rng.alphanumeric()).collect();
    let format = pick(rng, &["%s", "%s", "%9s", "%-9s", "%.3s"]);
    let offset = if language == Language::Hip && rng.bool() { " + zero" } else { "" };
    [(); 2].map(|()| (format.into(), format!(", \"{text}\"{offset}")))
}

fn number(rng: &mut Rng, language: Language, is_float: bool) -> Piece {
    let (length, ty) = match is_float {
        true => pick(rng, &[("hl", "float"), ("l", "double")]),
        false => pick(rng, &[("hh", "char"), ("h", "short"), ("hl", "int"), ("l", "long")]),
    };
    let letter = char::from(pick(rng, if is_float { b"feEgGa" } else { b"diouxX" }));
    let mut flags = pick(rng, &["", "", "-", "+", " ", "0", "-+"]).to_owned();
    flags.extend((!"diu".contains(letter) && rng.usize(..4) == 0).then_some('#'));
    let (amounts, stars) = match language {
        Language::Hip if rng.usize(..5) == 0 => {
            ("*.*", format!(", {}, {}", rng.i32(-12..12), rng.i32(-2..9)))
        }
        _ => (pick(rng, &["", "", "7", "14", ".0", ".3", "12.5"]), String::new()),
    };
    let value = |rng: &mut Rng| {
        let literal = match is_float {
            // LLVM stores a constant for %f as a float, so each must fit one.
            true => format!(
                "{:e}",
                f64::from(rng.i32(-99_999..99_999) as f32 * 2f32.powi(rng.i32(-30..30)))
            ),
            false => format!("{:#x}L", rng.u64(..) >> rng.u32(..64)),
        };
        format!("({ty})({literal}{})", pick(rng, &["", " + zero"]))
    };
    let scalar = format!(
        "%{flags}{amounts}{}{letter}",
        if is_float || length == "hl" { "" } else { length }
    );
    if language == Language::Hip || rng.usize(..4) > 0 {
        let argument = format!("{stars}, {}", value(rng));
        return [(scalar.clone(), argument.clone()), (scalar, argument)];
    }
    let count = pick(rng, &[2, 3, 4, 8]);
    let values = (0..count).map(|_| value(rng)).collect::<Vec<_>>().join(", ");
    [
        (
            format!("%{flags}{amounts}v{count}{length}{letter}"),
            format!(", ({ty}{count})({values})"),
        ),
        (vec![scalar; count].join(","), format!(", {values}")),
    ]
}
