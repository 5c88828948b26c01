//! The table for people.

use std::io::{self, Write};

use super::column::Column::{self, *};
use super::row::Row;
use super::short_names::fit_names;
use crate::terminal::{self, DIM, escape};

/// The columns after the name.
const SHOWN: [Column; 14] = [
    Target, Vgprs, Agprs, Sgprs, VgprSpills, SgprSpills, Scratch, Lds, Kernarg, Code, Occupancy,
    LimitedBy, Needs, File,
];
/// Where a terminal is too narrow, these go in this order, after those in which no row has anything.
const DISPENSABLE: [Column; 11] =
    [Kernarg, Agprs, Code, File, SgprSpills, Sgprs, LimitedBy, Needs, Lds, Scratch, VgprSpills];
/// Off a terminal names are whole, and one long one must not widen every row.
const PADDED_NAME: usize = 60;
/// On a terminal, the most room for a column of text.
const WIDEST_TEXT: usize = 24;

/// Prints the first `top` rows, and returns how many kernels those stand for. The column that they are `sorted`
/// by is always shown. On a terminal, rows that differ only in their file are folded into one.
pub fn print(
    out: &mut impl Write,
    rows: &[Row],
    sorted: Column,
    top: usize,
    shows_files: bool,
) -> io::Result<usize> {
    let terminal = terminal::width();
    let is_repeat = |a: &Row, b: &Row| {
        terminal.is_some()
            && sorted != File
            && a.name == b.name
            && a.origin.id == b.origin.id
            && a.contents() == b.contents()
    };
    let lines: Vec<_> = rows.chunk_by(is_repeat).take(top).collect();
    let mut columns: Vec<_> =
        SHOWN.into_iter().filter(|&column| column != File || shows_files).collect();
    if sorted != Name && !columns.contains(&sorted) {
        columns.insert(1, sorted);
    }
    let mut text = String::new();
    let mut measure = |column| {
        let (mut width, mut is_blank) = (0, true);
        for line in &lines {
            line[0].write_cell(column, &mut text);
            (width, is_blank) =
                (escape(&text).len().max(width), is_blank && matches!(&*text, "0" | "-"));
        }
        Layout { column, width, is_blank, title: column.name() }
    };
    let mut layouts: Vec<_> = columns.into_iter().map(&mut measure).collect();
    let repeats =
        |line: &[Row]| if line.len() > 1 { format!(" ×{}", line.len()) } else { String::new() };
    let mark_width = lines.iter().map(|line| repeats(line).chars().count()).max().unwrap_or(0);
    let longest = measure(Name).width.max("kernel".len()) + mark_width;
    let name_width = terminal
        .map_or(PADDED_NAME, |room| narrow(&mut layouts, room, longest, sorted))
        .min(longest);
    let short = terminal
        .map(|_| fit_names(lines.iter().map(|line| &*line[0].demangled), name_width - mark_width));

    let mut line = format!("{:name_width$}", "kernel");
    layouts.iter().for_each(|layout| layout.append(layout.title, &mut line));
    writeln!(out, "{DIM}{}{DIM:#}", line.trim_end())?;
    for same in &lines {
        line.clear();
        match &short {
            Some(short) => line.extend([&*short[&*same[0].demangled], &repeats(same)]),
            None => line += &escape(&same[0].demangled),
        }
        line.extend(std::iter::repeat_n(' ', name_width.saturating_sub(line.chars().count())));
        for layout in &layouts {
            same[0].write_cell(layout.column, &mut text);
            layout.append(&escape(&text), &mut line);
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(lines.iter().map(|line| line.len()).sum())
}

struct Layout {
    column: Column,
    title: &'static str,
    /// That of its widest cell.
    width: usize,
    is_blank: bool,
}

impl Layout {
    fn width(&self) -> usize {
        self.width.max(self.title.len())
    }

    fn append(&self, cell: &str, line: &mut String) {
        let (width, length) = (self.width(), cell.chars().count());
        let padding = std::iter::repeat_n(' ', width.saturating_sub(length));
        line.push(' ');
        match self.column {
            // Of a path, the end says most.
            File if length > width => {
                line.extend(['…'].into_iter().chain(cell.chars().skip(length + 1 - width)))
            }
            _ if length > width => line.extend(cell.chars().take(width - 1).chain(['…'])),
            column if column.is_figure() => line.extend(padding.chain(cell.chars())),
            _ => line.extend(cell.chars().chain(padding)),
        }
    }
}

/// Shortens and drops columns until names have two fifths of `room`, or all that they need. Returns their width.
fn narrow(layouts: &mut Vec<Layout>, room: usize, longest: usize, sorted: Column) -> usize {
    let left = |layouts: &[Layout]| {
        room.saturating_sub(layouts.iter().map(|layout| layout.width() + 1).sum())
    };
    if left(layouts) >= longest {
        return longest;
    }
    for layout in layouts.iter_mut() {
        layout.title = layout.column.short_name();
        layout.width = layout.width.min(WIDEST_TEXT);
    }
    let blank: Vec<_> =
        layouts.iter().filter(|layout| layout.is_blank).map(|layout| layout.column).collect();
    let first = DISPENSABLE.into_iter().filter(|column| blank.contains(column));
    for column in first.chain(DISPENSABLE).filter(|&column| column != sorted) {
        if left(layouts) < longest.min(2 * room / 5) {
            layouts.retain(|layout| layout.column != column);
        }
    }
    left(layouts).max(16)
}
