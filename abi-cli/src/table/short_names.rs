//! Kernels' names that fit a column, and still tell one kernel from another.

use std::collections::HashMap;

use crate::terminal::{escape, fitted};

/// For each of `names`, a form of it in at most `width` characters that no other name gets. It is the first of
/// these that will do: all of it; it without its parameters; that without its namespaces; its own name with the
/// words in which it differs from its namesakes; or that with a number.
pub fn fit_names<'n>(
    names: impl IntoIterator<Item = &'n str>,
    width: usize,
) -> HashMap<&'n str, String> {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort_unstable();
    names.dedup();
    let whole: Vec<_> = names.iter().map(|name| escape(name).into_owned()).collect();
    let bare: Vec<_> = whole.iter().map(|name| without_parameters(name).to_owned()).collect();
    let local: Vec<_> = bare.iter().map(|name| without_namespaces(name)).collect();
    let mut marks = distinguishing_words(&whole, &local);
    // A name with no namesake here may have some that are not shown, so it keeps what fits of its arguments.
    for (words, local) in marks.iter_mut().zip(&local).filter(|(words, _)| words.len() == 1) {
        words[0] = local;
    }
    let marked: Vec<_> = marks.iter().map(|words| joined(words, width)).collect();
    // Where those words would leave most of the column empty, the name's two ends say more.
    let is_sparse = |marked: &String| 3 * marked.chars().count() < width;
    let filled = marked.iter().zip(&local).map(|(marked, local)| {
        if is_sparse(marked) { fitted(local, width) } else { marked.clone() }
    });
    let filled: Vec<_> = filled.collect();

    let mut chosen = vec![None; names.len()];
    let mut taken = HashMap::new();
    for forms in [&whole, &bare, &local, &filled, &marked] {
        let mut counts = HashMap::new();
        forms.iter().for_each(|form| *counts.entry(form).or_insert(0) += 1);
        for (at, form) in forms.iter().enumerate() {
            if chosen[at].is_none() && counts[form] == 1 && form.chars().count() <= width {
                chosen[at] = (*taken.entry(form).or_insert(at) == at).then(|| form.clone());
            }
        }
    }
    let mut number = 0;
    let mut numbered = |words: &[&str]| {
        number += 1;
        let suffix = format!("#{number}");
        joined(words, width.saturating_sub(suffix.len())) + &suffix
    };
    let forms =
        chosen.into_iter().zip(&marks).map(|(form, words)| form.unwrap_or_else(|| numbered(words)));
    names.into_iter().zip(forms).collect()
}

fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    let is_start = |c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    name.ends_with(')').then(|| name.rfind(is_start)).flatten().map_or(name, |start| &name[..start])
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Drops each name that `::` follows, in template arguments too.
fn without_namespaces(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let mut short = String::new();
    for piece in name.split_inclusive("::") {
        let before = piece.strip_suffix("::").filter(|before| before.ends_with(is_in_word));
        short += before.map_or(piece, |before| before.trim_end_matches(is_in_word));
    }
    short
}

/// `words` as in `gemm…float…128`. The longest give way first, and the first loses its middle.
fn joined(words: &[&str], width: usize) -> String {
    const LEAST: usize = 3;
    let lengths = || words.iter().map(|word| word.chars().count());
    // The first is the kernel's own name, and gets a double share.
    let needed = |most: usize| {
        lengths()
            .zip(0..)
            .map(|(length, at)| length.min(most << usize::from(at == 0)) + 1)
            .sum::<usize>()
            - 1
    };
    let most = (LEAST..=width).rev().find(|&most| needed(most) <= width).unwrap_or(LEAST);
    let rest = words[1..]
        .iter()
        .filter(|word| !word.is_empty())
        .flat_map(|word| ['…'].into_iter().chain(word.chars().take(most)));
    fitted(&fitted(words[0], 2 * most).chars().chain(rest).collect::<String>(), width)
}

/// For each name, its stem and then the words that tell it from the others with that stem. The stem
/// of `lib::gemm<float>(int)` is `gemm`, and that of a name that is not C++'s ends at its first
/// underscore.
fn distinguishing_words<'n>(whole: &'n [String], local: &'n [String]) -> Vec<Vec<&'n str>> {
    let is_cxx = |at: usize| whole[at].contains(['<', '(']);
    let stem = |at: usize| {
        local[at].split(if is_cxx(at) { &['<', '('][..] } else { &['_'] }).next().unwrap_or("")
    };
    let words = |at: usize| -> Vec<&str> {
        let is_gap = |c: char| !c.is_alphanumeric();
        whole[at].split(is_gap).filter(|word| !word.is_empty()).collect()
    };
    let mut sorted: Vec<_> = (0..whole.len()).map(|at| (stem(at), words(at), at)).collect();
    sorted.sort_unstable();
    let mut marked: Vec<_> = (0..whole.len()).map(|at| vec![stem(at)]).collect();
    // Each group shares its words up to `depth`, and is split where they next differ.
    let mut groups: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).map(|group| (group, 0)).collect();
    while let Some((group, depth)) = groups.pop() {
        let [(_, first, _), .., (_, last, _)] = group else { continue };
        let Some(depth) = (depth..last.len()).find(|&at| first.get(at) != last.get(at)) else {
            continue;
        };
        for part in group.chunk_by(|a, b| a.1.get(depth) == b.1.get(depth)) {
            let word = part[0].1.get(depth).copied().unwrap_or("");
            part.iter().for_each(|&(.., at)| marked[at].push(word));
            groups.push((part, depth + 1));
        }
    }
    marked
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(width: usize, cases: &[(&str, &str)]) {
        let fitted = super::fit_names(cases.iter().map(|case| case.0), width);
        assert_eq!(cases.iter().map(|case| (case.0, &*fitted[case.0])).collect::<Vec<_>>(), cases);
    }

    #[test]
    fn parameters_go_first_and_then_namespaces() {
        check(
            16,
            &[
                ("a::f(int)", "a::f(int)"),
                ("a::b::g<int>(float*)", "a::b::g<int>"),
                ("outer::inner::h<std::byte>(int)", "h<byte>"),
            ],
        );
    }

    #[test]
    fn a_wide_column_is_filled() {
        check(
            24,
            &[
                ("k_long_name_of_a_tuned_kernel_a", "k_long_name_of_a…ernel_a"),
                ("k_long_name_of_a_tuned_kernel_b", "k_long_name_of_a…ernel_b"),
            ],
        );
    }

    #[test]
    fn namesakes_keep_what_tells_them_apart() {
        check(
            20,
            &[
                ("lib::gemm<lib::config<256, 8>, float, lib::plain>(int)", "gemm…256…float"),
                ("lib::gemm<lib::config<256, 8>, half, lib::plain>(int)", "gemm…256…half"),
                ("lib::gemm<lib::config<512, 8>, float, lib::plain>(int)", "gemm…512"),
                ("Cijk_Ailk_Bljk_HB_MT128x64_SN_AF0EM1", "Cijk…MT128x64"),
                ("Cijk_Ailk_Bljk_HB_MT64x64_SN_AF0EM1", "Cijk…MT64x64"),
            ],
        );
        check(8, &[("long_name(int&)", "long…e#1"), ("long_name(int*)", "long…e#2")]);
    }
}
