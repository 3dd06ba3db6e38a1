//! The command line.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use readers::table::TableOptions;
use warpwright::fuzzy::Scorer;
use warpwright::tables::ColumnScorer;

use crate::program::backend::BackendFlag;
use crate::scorer;

/// Prints the similar pairs as TSV. Similarity is 2·LCS / (|a| + |b|), unless --scorer names another.
///
/// A file is FASTA, FASTQ, text with a string on each line, or a table, gzipped or not. Records are
/// named by their id or their line number. FASTA and FASTQ are compared without regard to case
#[derive(Parser)]
#[command(name = "lcs_search")]
pub struct Arguments {
    /// The queries; `-` is stdin
    pub queries: PathBuf,
    /// The targets. Without them, each pair of queries is compared once
    pub targets: Option<PathBuf>,
    /// Keep only pairs at least this similar, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub cutoff: f64,
    /// Keep only the K best targets of each query, best first. Without TARGETS, the K best among
    /// all the other queries
    #[arg(long, value_name = "K")]
    pub top: Option<usize>,
    /// How to measure similarity: one of RapidFuzz's ratios, the normalized similarity of a metric,
    /// or the TF-IDF cosine of trigrams. Several columns may each have their own
    #[arg(long, default_value = "ratio", value_parser = scorer::parser(), value_delimiter = ',')]
    scorer: Vec<ColumnScorer>,
    /// Compare the words that whitespace separates, instead of characters
    #[arg(long)]
    pub words: bool,
    /// Ignore letter case in text too
    #[arg(long)]
    pub ignore_case: bool,
    /// Prepare the strings before comparing them
    #[arg(long, value_enum, value_name = "HOW")]
    pub prepare: Option<Prepare>,
    /// Read a string on each line, even from a file that starts like FASTA or FASTQ. With --column,
    /// read the targets so
    #[arg(long)]
    pub lines: bool,
    /// Read this column of a CSV or TSV table, from both files. Given several times, the similarity
    /// is the weighted mean of the columns that both rows have
    #[arg(long, value_name = "NAME")]
    pub column: Vec<String>,
    /// The weight of each column, as in 2,1 [default: equal]
    #[arg(long, value_delimiter = ',', requires = "column", allow_negative_numbers = true)]
    pub weights: Vec<f64>,
    /// Read this column of the targets, once for each --column
    #[arg(long, value_name = "NAME", requires = "targets")]
    pub target_column: Vec<String>,
    /// Compare only rows that have the same text in this column, in any letter case. A row whose cell
    /// is empty matches nothing. Given several times, rows need to agree in only one
    #[arg(long, value_name = "NAME", requires = "column", conflicts_with = "lines")]
    pub by: Vec<String>,
    /// The name of that column in the targets, if it differs
    #[arg(long, value_name = "NAME", requires_all = ["by", "targets"])]
    pub target_by: Vec<String>,
    #[command(flatten)]
    pub table: TableOptions,
    /// Add both strings to each row, as they were given
    #[arg(long)]
    pub text: bool,
    /// Print no pairs, but the records without each one that is within --cutoff of an earlier one
    /// that was kept
    #[arg(long, requires = "cutoff", conflicts_with_all = ["targets", "top", "text"])]
    pub unique: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    pub backend: BackendFlag,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Prepare {
    /// Lower case, with spaces for punctuation
    Simple,
    /// The same words in any script, so that the ratio is ROUGE-L F1
    Rouge,
    /// Exactly RapidFuzz's default_process, which drops combining marks
    DefaultProcess,
    /// Exactly RapidFuzz's default_process_with_marks
    DefaultProcessWithMarks,
    /// As rouge, with exactly the tokens of rouge-score: ASCII letters and digits
    RougeScore,
}

impl Arguments {
    /// Refuses what the parser cannot.
    pub fn check(&self) -> Result<()> {
        let cutoff = self.cutoff;
        ensure!((0.0..=1.0).contains(&cutoff), "--cutoff must be from 0 to 1, not {cutoff}");
        ensure!(
            !self.unique || cutoff == 0.0 || cutoff > 0.01,
            "--cutoff {cutoff} would drop nearly every record: it is from 0 to 1, so 90% is 0.9"
        );
        let stdin = Some(Path::new("-"));
        ensure!(
            Some(&*self.queries) != stdin || self.targets.as_deref() != stdin,
            "only one file can be stdin"
        );
        ensure!(
            !self.lines || self.column.is_empty() || self.targets.is_some(),
            "the one file cannot be read by both --lines and --column; drop one"
        );
        ensure!(
            !self.lines || self.column.is_empty() || self.target_column.is_empty(),
            "--column and --target-column leave no file for --lines; drop one"
        );
        ensure!(
            self.table == TableOptions::default()
                || !self.column.is_empty()
                || !self.target_column.is_empty(),
            "the options of a table need --column or --target-column"
        );
        let columns = self.column.len().max(1);
        ensure!(
            !self.lines || columns == 1,
            "a line is one column; drop --lines, or pass one --column"
        );
        let lists = [
            ("--weights", self.weights.len(), "--column", columns),
            (
                "--scorer",
                if self.scorer.len() == 1 { 0 } else { self.scorer.len() },
                "--column",
                columns,
            ),
            ("--target-column", self.target_column.len(), "--column", columns),
            ("--target-by", self.target_by.len(), "--by", self.by.len()),
        ];
        for (flag, given, other, count) in lists {
            ensure!(
                given == 0 || given == count,
                "{flag} needs one value for each {other}: {count}, not {given}"
            );
        }
        ensure!(
            self.string_scorer().is_some() || !self.words && !self.is_rouge(),
            "tfidf and several columns or keys compare characters; drop --words, and --prepare rouge"
        );
        ensure!(
            !(self.words && self.splits_words()),
            "the token scorers and wratio find the words by themselves; drop --words"
        );
        Ok(())
    }

    /// The scorer of one column.
    pub fn scorer(&self, column: usize) -> ColumnScorer {
        *self.scorer.get(column).unwrap_or(&self.scorer[0])
    }

    /// The scorer, if this is a search of single strings with at most one key each.
    pub fn string_scorer(&self) -> Option<Scorer> {
        let ColumnScorer::Fuzzy(scorer) = self.scorer(0) else { return None };
        (self.column.len() <= 1 && self.by.len() <= 1).then_some(scorer)
    }

    fn splits_words(&self) -> bool {
        self.string_scorer().is_some_and(Scorer::splits_words)
    }

    /// Whether the texts are prepared as ROUGE does.
    pub fn is_rouge(&self) -> bool {
        matches!(self.prepare, Some(Prepare::Rouge | Prepare::RougeScore))
    }

    /// Whether the symbols that are compared are words.
    pub fn by_words(&self) -> bool {
        self.words || (self.is_rouge() && !self.splits_words())
    }
}
