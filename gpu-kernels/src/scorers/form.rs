//! The four ways to report a distance, as scores of the text layer.
//!
//! A metric supplies a pair's distance and the greatest that its lengths allow. Scores rank higher as
//! they rise, so the two forms in which less is better are mirrored, without losing a bit.

/// No distance is as great.
const FARTHEST: f64 = (1_u64 << 30) as f64;
/// The bits of 4.0. Those of a number from 0 to 1 are mirrored in them, and stay those of a normal number.
const PIVOT: u64 = 0x4010 << 48;

/// How a distance is reported.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As it is.
    Distance,
    /// As what it leaves of the greatest.
    Similarity,
    /// As a share of the greatest.
    NormalizedDistance,
    /// As 1 less that share.
    NormalizedSimilarity,
}

impl Form {
    /// Whether it is from 0 to 1.
    #[inline(always)]
    pub fn is_normalized(self) -> bool {
        matches!(self, Self::NormalizedDistance | Self::NormalizedSimilarity)
    }

    /// The score of a `distance` that could be `greatest`. `share` is their quotient.
    #[inline(always)]
    pub fn rank_key(self, distance: u32, greatest: u32, share: f64) -> f64 {
        match self {
            Self::Distance => self.reported(f64::from(distance)),
            Self::Similarity => f64::from(greatest.saturating_sub(distance)),
            Self::NormalizedDistance => self.reported(share.min(1.0)),
            Self::NormalizedSimilarity => 1.0 - share,
        }
    }

    /// What users are shown for a score, and the score for what they are shown.
    #[inline(always)]
    pub fn reported(self, score: f64) -> f64 {
        match self {
            Self::Distance => FARTHEST - score,
            Self::NormalizedDistance => f64::from_bits(PIVOT.saturating_sub(score.to_bits())),
            Self::Similarity | Self::NormalizedSimilarity => score,
        }
    }

    /// The most that reaches `threshold`, rounded up: a share if the form is normalized, and otherwise a
    /// distance that could be `greatest`.
    #[inline(always)]
    pub fn allowed(self, threshold: f64, greatest: u32) -> f64 {
        let most = match self {
            Self::Distance | Self::NormalizedDistance => self.reported(threshold),
            Self::Similarity => f64::from(greatest) - threshold,
            Self::NormalizedSimilarity => 1.0 - threshold,
        };
        most + 1e-12
    }

    /// No greater distance reaches `threshold`, where it could be `greatest`.
    #[inline(always)]
    pub fn farthest(self, threshold: f64, greatest: u32) -> u32 {
        let unit = if self.is_normalized() { greatest } else { 1 };
        ((self.allowed(threshold, greatest) * f64::from(unit)) as u32).min(greatest)
    }
}
