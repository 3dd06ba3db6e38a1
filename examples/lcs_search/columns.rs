//! Comparing rows by several weighted columns, by several ways to block, or by TF-IDF.

use std::io::{self, Write};

use anyhow::Result;
use warpwright::tables::{Column, Linker, Links, Records};

use crate::arguments::Arguments;
use crate::file::File;
use crate::program::console;
use crate::program::tsv::cell;
use crate::symbols::prepared;

/// Searches the rows of the first file in those of the second, or in themselves. Returns a summary.
pub fn search(files: &[File], arguments: &Arguments, out: &mut impl Write) -> Result<String> {
    let sides =
        |column: usize| files.iter().map(|file| prepared(file, column, arguments)).collect();
    let texts: Vec<Vec<_>> = (0..files[0].columns.len()).map(sides).collect::<Result<_>>()?;
    let mut columns = Vec::new();
    for (at, sides) in texts.iter().enumerate() {
        let column = match sides.get(1) {
            Some(targets) => Column::between(&sides[0], targets, arguments.scorer(at)),
            None => Column::within(&sides[0], arguments.scorer(at)),
        }?;
        columns.push(column.weight(arguments.weights.get(at).copied().unwrap_or(1.0)));
    }
    let mut records = Records::new(columns)?;
    for (way, keys) in files[0].keys.iter().enumerate() {
        records = match files.get(1) {
            Some(targets) => records.block_between(keys, &targets.keys[way]),
            None => records.block_by(keys),
        }?;
    }

    let linker =
        arguments.top.into_iter().fold(Linker::new().cutoff(arguments.cutoff), Linker::top);
    let device = arguments.backend.open(linker.estimate(&records)?)?;
    let bar = console::progress_bar(1);
    let mut linker = linker.progress(|progress| crate::show(&bar, progress));
    if arguments.unique {
        let filter = linker.keep_first(&device, &records)?;
        bar.finish_and_clear();
        return files[0].write(out, &filter);
    }
    let links = linker.link(&device, &records)?;
    bar.finish_and_clear();
    write(out, &links, files, arguments)?;
    Ok(crate::summary(links.len()))
}

/// Writes the pairs as TSV. With several columns each has its own similarity, unless a row lacks the cell.
fn write(
    out: &mut impl Write,
    links: &Links,
    files: &[File],
    arguments: &Arguments,
) -> io::Result<()> {
    let is_several = links.columns.len() > 1;
    let names = if is_several { &arguments.column[..] } else { &["text".to_owned()] };
    let sides =
        [("query", &files[0], &links.left), ("target", &files[files.len() - 1], &links.right)];
    let shown = || {
        sides
            .iter()
            .filter(|_| arguments.text)
            .flat_map(|side| (0..names.len()).map(move |column| (side, column)))
    };

    write!(out, "query\ttarget\tsimilarity")?;
    names.iter().filter(|_| is_several).try_for_each(|name| write!(out, "\t{}", cell(name)))?;
    shown().try_for_each(|((side, ..), column)| {
        write!(out, "\t{}", cell(&format!("{side}_{}", names[column])))
    })?;
    writeln!(out)?;
    for pair in 0..links.len() {
        let [query, target] = sides.map(|(_, file, rows)| cell(&file.records[rows[pair]].name));
        write!(out, "{query}\t{target}\t{:.6}", links.score[pair])?;
        for scores in links.columns.iter().filter(|_| is_several) {
            if scores[pair].is_nan() {
                write!(out, "\t")
            } else {
                write!(out, "\t{:.6}", scores[pair])
            }?;
        }
        shown().try_for_each(|((_, file, rows), column)| {
            write!(out, "\t{}", cell(&file.columns[column][rows[pair]]))
        })?;
        writeln!(out)?;
    }
    Ok(())
}
