//! Links and clusters of tables equal those of brute force.

mod bad_input;
mod clusters;
mod links;
mod tfidf;

use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use warpwright::Device;
use warpwright::fuzzy::{self, Form, Scorer};
use warpwright::tables::{Column, ColumnScorer, Linker, Links, Records};

/// A left row, a right row and their score.
type Pair = (usize, usize, f64);

/// A table with two ways to block.
#[derive(Clone)]
struct Table {
    columns: Vec<Vec<String>>,
    keys: [Vec<Option<u8>>; 2],
}

impl Table {
    /// Cells of a few short words, so that many pairs are close and many tie. Some cells and keys are missing.
    fn random(rng: &mut SmallRng, columns: usize, rows: usize) -> Self {
        let words =
            ["ana", "Anna", "bel", "bell", "ebl", "ölç", "Ölçü", "x", "nabel", "12", "21", "漢字"];
        let cell = |rng: &mut SmallRng| match rng.random_range(0..12) {
            0 => String::new(),
            1 => " \t".to_owned(),
            2 => format!(" {}  x", words.choose(rng).unwrap()),
            _ => Vec::from_iter((0..rng.random_range(1..4)).map(|_| *words.choose(rng).unwrap()))
                .join(" "),
        };
        let columns = (0..columns).map(|_| (0..rows).map(|_| cell(rng)).collect()).collect();
        let keys = [3_u8, 9]
            .map(|most| (0..rows).map(|_| rng.random_range(0..=most).checked_sub(1)).collect());
        Self { columns, keys }
    }

    fn rows(&self) -> usize {
        self.columns[0].len()
    }
}

/// What is compared. Without `right`, the left rows are compared with each other.
struct Job<'a> {
    left: &'a Table,
    right: Option<&'a Table>,
    scorers: &'a [(ColumnScorer, f64)],
    ways: usize,
}

impl<'a> Job<'a> {
    fn column(&self, at: usize) -> Column<'a> {
        let (left, (scorer, weight)) = (&self.left.columns[at], self.scorers[at]);
        let column = self.right.map_or_else(
            || Column::within(left, scorer),
            |right| Column::between(left, &right.columns[at], scorer),
        );
        column.unwrap().weight(weight)
    }

    fn records(&self) -> Records<'a> {
        let all = Records::new((0..self.scorers.len()).map(|at| self.column(at))).unwrap();
        (0..self.ways).fold(all, |records, way| match self.right {
            Some(right) => records.block_between(&self.left.keys[way], &right.keys[way]).unwrap(),
            None => records.block_by(&self.left.keys[way]).unwrap(),
        })
    }

    /// One column's matrix of scores, with NaN where a cell is missing. Other tests check the scorers themselves.
    fn matrix(&self, at: usize) -> Vec<f64> {
        let [left, right] =
            [self.left, self.right.unwrap_or(self.left)].map(|table| &table.columns[at]);
        let mut matrix = vec![f64::NAN; left.len() * right.len()];
        if let ColumnScorer::Fuzzy(scorer) = self.scorers[at].0 {
            let scorer = scorer
                .metric()
                .map_or(scorer, |(metric, _)| Scorer::Metric(metric, Form::NormalizedSimilarity));
            fuzzy::matrix_into(&Device::cpu(), scorer, left, right, &mut matrix).unwrap();
            matrix.iter_mut().for_each(|score| *score /= scorer.highest());
        } else {
            let alone = Records::new([self.column(at)]).unwrap();
            for (a, b, score) in pairs(&Linker::new().link(&Device::cpu(), &alone).unwrap()) {
                matrix[a * right.len() + b] = score;
                if self.right.is_none() {
                    matrix[b * right.len() + a] = score;
                }
            }
        }
        for (number, score) in matrix.iter_mut().enumerate() {
            if left[number / right.len()].trim().is_empty()
                || right[number % right.len()].trim().is_empty()
            {
                *score = f64::NAN;
            }
        }
        matrix
    }

    /// Every pair that has a score and shares a block. One table's pairs are there from both ends.
    fn all_pairs(&self) -> Vec<Pair> {
        let right = self.right.unwrap_or(self.left);
        let matrices = Vec::from_iter((0..self.scorers.len()).map(|at| self.matrix(at)));
        // A search of strings leaves its scores as they are, and scaling by a power of two changes none.
        let is_of_strings = matches!(self.scorers, [(ColumnScorer::Fuzzy(_), _)]) && self.ways < 2;
        let scale = if is_of_strings { 2_f64.powi(100) } else { 1e12 };
        let pair = |number: usize| {
            let (a, b) = (number / right.rows(), number % right.rows());
            let cells = matrices
                .iter()
                .zip(self.scorers)
                .map(|(matrix, &(_, weight))| (matrix[number], weight));
            let present = cells.filter(|(score, _)| !score.is_nan());
            let (sum, weight) = present.fold((0.0, 0.0), |(sum, all), (score, weight)| {
                (sum + weight * score, all + weight)
            });
            let shares = |way: usize| {
                self.left.keys[way][a].is_some() && self.left.keys[way][a] == right.keys[way][b]
            };
            let is_compared =
                (self.ways == 0 || (0..self.ways).any(shares)) && (self.right.is_some() || a != b);
            (is_compared && weight > 0.0).then(|| (a, b, (sum / weight * scale).round() / scale))
        };
        (0..self.left.rows() * right.rows()).filter_map(pair).collect()
    }

    /// Those of `all` pairs that a search gives.
    fn expected(&self, all: &[Pair], cutoff: f64, top: Option<usize>) -> Vec<Pair> {
        let is_wanted = |&&(a, b, score): &&Pair| {
            score >= cutoff - 1e-14 && (a < b || top.is_some() || self.right.is_some())
        };
        let passing = Vec::from_iter(
            all.iter().filter(is_wanted).map(|&(a, b, score)| (a, b, score.max(cutoff))),
        );
        let best = |own: &[Pair]| {
            let mut own = own.to_vec();
            if let Some(k) = top {
                own.sort_by(|a, b| b.2.total_cmp(&a.2));
                own.truncate(k);
            }
            own
        };
        passing.chunk_by(|a, b| a.0 == b.0).flat_map(best).collect()
    }
}

fn linker(cutoff: f64, top: Option<usize>) -> Linker<'static> {
    top.into_iter().fold(Linker::new().cutoff(cutoff), Linker::top)
}

fn pairs(links: &Links) -> Vec<Pair> {
    (0..links.len()).map(|i| (links.left[i], links.right[i], links.score[i])).collect()
}

#[track_caller]
fn assert_same(found: &[Pair], expected: &[Pair], what: impl std::fmt::Debug) {
    let differs =
        (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at));
    assert_eq!(differs.map(|at| (at, found.get(at), expected.get(at))), None, "{what:?}");
}
