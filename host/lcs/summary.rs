//! ROUGE-Lsum, the summary-level ROUGE-L (Lin, 2004).

use std::collections::HashMap;

use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::{Job, Text};
use rayon::prelude::*;

use super::Score;
use crate::error::{check_length, check_limit};
use crate::prepare::Vocabulary;
use crate::text::{BitTable, MAX_LEN, Matching};
use crate::{Device, Result, reserve};

/// The most words in one sentence times those in another, unless each is a whole text. Their table takes 512 MiB.
const MOST_CELLS: usize = 1 << 32;

/// ROUGE-Lsum of each candidate against the reference at its own position, on the CPU. Sentences are lines.
///
/// Each sentence of the reference is compared with each of the candidate. Its words that are in any of those
/// common subsequences are *hits*, as far as the candidate has enough of them. A score's `lcs` is the hits, so its
/// precision, recall and F-measure are those of `rouge-score`, which takes the same subsequences.
///
/// `prepare` turns sentences into words with white space between them.
///
/// ```
/// use warpwright::{lcs, prepare};
///
/// let candidate = "It purred.\nThe cat sat.";
/// let scores = lcs::rouge_lsum(&[candidate], &["The cat sat.\nIt slept."], |lines| prepare::rouge(lines))?;
/// assert_eq!(scores[0].recall(), 0.8);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn rouge_lsum(
    candidates: &[impl AsRef<str>],
    references: &[impl AsRef<str>],
    prepare: impl FnOnce(&[&str]) -> Result<Vec<String>>,
) -> Result<Vec<Score>> {
    check_length("references", references.len(), candidates.len())?;
    let mut lines = Vec::new();
    let mut starts = reserve::with_capacity(2 * candidates.len() + 1)?;
    for text in candidates.iter().zip(references).flat_map(|(a, b)| [a.as_ref(), b.as_ref()]) {
        starts.push(lines.len());
        text.split('\n').try_for_each(|line| reserve::push(&mut lines, line))?;
    }
    starts.push(lines.len());
    let sentences = Vocabulary::new().encode(&prepare(&lines)?)?;
    check_length("prepared sentences", sentences.len(), lines.len())?;
    let text = |index: usize| {
        Vec::from_iter(
            sentences[starts[index]..starts[index + 1]].iter().filter(|words| !words.is_empty()),
        )
    };
    (0..candidates.len())
        .into_par_iter()
        .map(|pair| score(&text(2 * pair), &text(2 * pair + 1)))
        .collect()
}

fn score(candidate: &[&Vec<u32>], reference: &[&Vec<u32>]) -> Result<Score> {
    if let ([candidate], [reference]) = (candidate, reference) {
        return super::score(&Device::cpu(), candidate, reference);
    }
    let [a_len, b_len] =
        [candidate, reference].map(|text| text.iter().map(|words| words.len()).sum::<usize>());
    check_limit("the number of words in a text", a_len.max(b_len), MAX_LEN)?;
    let mut unused = HashMap::new();
    for &word in candidate.iter().copied().flatten() {
        reserve::entry(&mut unused)?;
        *unused.entry(word).or_insert(0) += 1;
    }
    let mut hits = 0;
    for sentence in reference {
        let mut is_common = reserve::filled(sentence.len(), false)?;
        candidate.iter().try_for_each(|other| mark_common(sentence, other, &mut is_common))?;
        for (word, _) in sentence.iter().zip(is_common).filter(|word| word.1) {
            let left = unused.get_mut(word).expect("it is common");
            hits += u32::from(*left > 0);
            *left -= i32::from(*left > 0);
        }
    }
    Ok(Score { lcs: hits, a_len: a_len as u32, b_len: b_len as u32 })
}

/// Marks one longest common subsequence in `reference`. From the ends backwards it takes equal words at once, and
/// otherwise passes a word of the reference if that loses nothing.
fn mark_common(reference: &[u32], candidate: &[u32], is_common: &mut [bool]) -> Result<()> {
    let cells = reference.len() * candidate.len();
    check_limit("the product of the words in two sentences", cells, MOST_CELLS)?;
    let job = Job::whole(Text::of(reference), Text::of(candidate));
    // SAFETY: the texts are in host memory, and borrowed.
    let table = unsafe { BitTable::<Lcs>::new(job, Matching::Equal) }?;
    let (mut i, mut j) = (reference.len(), candidate.len());
    while i > 0 && j > 0 {
        let is_equal = reference[i - 1] == candidate[j - 1];
        let is_needed = table.gains(i as u32 - 1, j as u32 - 1);
        is_common[i - 1] |= is_equal;
        i -= usize::from(is_equal || !is_needed);
        j -= usize::from(is_equal || is_needed);
    }
    Ok(())
}
