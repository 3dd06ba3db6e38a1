//! Small comparisons, which take less time than planning them would.

use super::Scorer;
use crate::Result;
use crate::text::{Choices, Cost, Cutoff, Poll, Raw, Verifier, check_len};

/// A scorer that compares one query with some choices on the calling thread.
pub struct Comparator {
    scorer: Scorer,
    verifier: Box<dyn Verifier>,
    cost: Cost,
    /// The cutoff that every pair passes, with its threshold.
    open: (Cutoff, f64),
}

impl Comparator {
    /// Refuses options that make no sense.
    pub fn new(scorer: Scorer) -> Result<Self> {
        scorer.check(0, false)?;
        let (cost, verifier) = scorer.row(&|| true);
        let cutoff = Cutoff::new(None, scorer.scale())?;
        Ok(Self { scorer, open: (cutoff, verifier.threshold(&cutoff)), verifier, cost })
    }

    /// About how long a core takes for so many `pairs` of these lengths.
    #[inline]
    pub fn seconds(&self, pairs: usize, a: usize, b: usize) -> f64 {
        self.cost.core_seconds(pairs, a as f64, b as f64)
    }

    /// Hands `found` the position and the score of each choice that reaches `cutoff`, in order. If that returns a
    /// score, later choices that do not beat it may be left out, and so may those that do not beat `bar`.
    ///
    /// The sequences are text, or else tokens that [`check_tokens`](Self::check_tokens) has allowed. A long
    /// comparison stops where `poll` fails.
    #[inline]
    pub fn compare(
        &self,
        (query, choices): (Raw, &[Raw]),
        cutoff: Option<f64>,
        bar: Option<f64>,
        poll: Poll,
        mut found: impl FnMut(usize, f64) -> Option<f64>,
    ) -> Result<()> {
        let longest =
            choices.iter().fold(query.bytes().len(), |longest, raw| longest.max(raw.bytes().len()));
        // No weights make the distance of shorter sequences too great.
        if longest >= 1 << 19 {
            let longest =
                choices.iter().fold(query.shape().0, |longest, raw| longest.max(raw.shape().0));
            check_len(longest).and_then(|()| self.scorer.check(longest as u32, false))?;
        }
        let verifier = &*self.verifier;
        let (cutoff, least) = match cutoff {
            None => self.open,
            some => Cutoff::new(some, self.open.0.scale)
                .map(|cutoff| (cutoff, verifier.threshold(&cutoff)))?,
        };
        // A count that beats another does so by 1.
        let step = f64::from(u8::from(cutoff.scale.top.is_infinite()));
        let threshold =
            |bar: Option<f64>| bar.map_or(least, |bar| (verifier.reported(bar) + step).max(least));
        let found = &mut |position: usize, key: f64| {
            threshold(found(position, cutoff.clamp(verifier.reported(key))))
        };
        verifier.each(Choices { query, choices, threshold: threshold(bar), found, poll })
    }

    /// The score of one pair, or `None` if it misses the cutoff.
    #[inline]
    pub fn score(&self, a: Raw, b: Raw, cutoff: Option<f64>) -> Result<Option<f64>> {
        let mut score = None;
        self.compare((a, &[b]), cutoff, None, &|| Ok(()), |_, found| score.replace(found))
            .map(|()| score)
    }

    /// Refuses tokens if the scorer looks for words.
    pub fn check_tokens(&self) -> Result<()> {
        self.scorer.check(0, true)
    }
}
