//! The four ways to report a distance.
//!
//! The kernels rank pairs by a *rank key*, which is never negative and is higher for a better pair.
//! A similarity is its own key. A distance is mirrored to make one, without losing a bit.

/// No distance reaches this. Every whole number up to it is exact as an `f64`.
pub const DISTANCE_LIMIT: f64 = (1_u64 << 53) as f64;
/// The bits of 4.0. Those of a number from 0 to 1 are mirrored in them, and stay those of a normal number.
const PIVOT: u64 = 0x4010 << 48;

/// How a metric is reported. Its *maximum* is the greatest distance that the two lengths allow.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// The distance.
    Distance,
    /// The maximum less the distance.
    Similarity,
    /// The distance divided by the maximum, from 0 to 1.
    NormalizedDistance,
    /// 1 less the normalized distance.
    NormalizedSimilarity,
}

#[doc(hidden)]
impl Form {
    /// Whether it is from 0 to 1.
    #[inline(always)]
    pub fn is_normalized(self) -> bool {
        matches!(self, Self::NormalizedDistance | Self::NormalizedSimilarity)
    }

    /// The rank key of a `distance`. `share` is that divided by the `maximum`, or 0 if both are 0.
    #[inline(always)]
    pub fn rank_key(self, distance: f64, maximum: f64, share: f64) -> f64 {
        match self {
            Self::Distance => self.reported(distance),
            Self::Similarity => (maximum - distance).max(0.0),
            Self::NormalizedDistance => self.reported(share.min(1.0)),
            Self::NormalizedSimilarity => 1.0 - share,
        }
    }

    /// Converts between the rank key and the reported score. It is its own inverse.
    #[inline(always)]
    pub fn reported(self, key: f64) -> f64 {
        match self {
            Self::Distance => DISTANCE_LIMIT - key,
            Self::NormalizedDistance => f64::from_bits(PIVOT.saturating_sub(key.to_bits())),
            Self::Similarity | Self::NormalizedSimilarity => key,
        }
    }

    /// An upper bound on the distances whose keys reach `threshold`. It is a share of the `maximum` if
    /// the form is normalized.
    #[inline(always)]
    pub fn allowed(self, threshold: f64, maximum: u32) -> f64 {
        let most = match self {
            Self::Distance | Self::NormalizedDistance => self.reported(threshold),
            Self::Similarity => f64::from(maximum) - threshold,
            Self::NormalizedSimilarity => 1.0 - threshold,
        };
        most + 1e-12
    }

    /// The same bound, as a number of edits in every form.
    #[inline(always)]
    pub fn most_edits(self, threshold: f64, maximum: u32) -> u32 {
        let unit = if self.is_normalized() { maximum } else { 1 };
        ((self.allowed(threshold, maximum) * f64::from(unit)) as u32).min(maximum)
    }
}
