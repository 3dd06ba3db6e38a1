//! The one error type.

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// CUDA was asked for and cannot be used.
    #[error("CUDA is unavailable: {reason}")]
    #[non_exhaustive]
    CudaUnavailable {
        /// What is missing, and what to do about it.
        reason: String,
    },
    /// The CUDA driver reported a fault. Some are *sticky*, such as any kernel's illegal access:
    /// all CUDA work in the process then fails until it is restarted, and the message says so.
    #[error("the CUDA driver failed in {call}: {name} (code {code}){}", consequence(*code))]
    #[non_exhaustive]
    Cuda {
        /// The driver's function.
        call: &'static str,
        /// The driver's error code.
        code: u32,
        /// The driver's name for it.
        name: String,
    },
    /// The device has too little memory, or the call would pass the device's
    /// [memory limit](crate::DeviceOptions::memory_limit).
    #[error(
        "out of {} memory: at least {needed} more bytes are needed, with {in_use} in use",
        if *on_cpu { "host" } else { "device" }
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed. The call may need others after it.
        needed: usize,
        /// The bytes that this device's objects and calls held at that moment.
        in_use: usize,
        /// Whether the device is the CPU, whose memory is the host's.
        on_cpu: bool,
    },
    /// The host has too little memory for a result, or for a copy of the input.
    #[error("out of host memory: {needed} bytes could not be allocated")]
    #[non_exhaustive]
    OutOfHostMemory {
        /// The size of the allocation that failed.
        needed: usize,
    },
    /// An input is larger than the library supports.
    #[error("{what} is {value}, above the limit of {limit}")]
    #[non_exhaustive]
    LimitExceeded {
        /// What is too large.
        what: &'static str,
        /// Its size.
        value: u64,
        /// The largest supported.
        limit: u64,
    },
    /// An input has the wrong number of elements.
    #[error("expected {expected} {what}, but got {actual}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The input.
        what: &'static str,
        /// The length that the other inputs call for.
        expected: usize,
        /// Its length.
        actual: usize,
    },
    /// An input has a value that makes no sense.
    #[error("{reason}")]
    #[non_exhaustive]
    InvalidInput {
        /// Which value, and why.
        reason: String,
    },
    /// A sum of integers does not fit the type of a map's values.
    #[error("the sum for item {index} of the keys overflows the type of the map's values")]
    #[non_exhaustive]
    Overflow {
        /// The first position in the batch that has the sum's key.
        index: usize,
    },
    /// The driver stopped a change to a map half way, and the host could not finish it either. No entry
    /// is lost; see [`SkipMap::recover`](crate::skiplist::SkipMap::recover).
    #[error("a change to the map was interrupted, and may be partly made: {cause}")]
    #[non_exhaustive]
    Interrupted {
        /// The driver's failure.
        cause: Box<Error>,
    },
    /// Data that lives on one device was passed to a call on another.
    #[error("the data is on another device: download it, and upload it to this one")]
    WrongDevice,
    /// The caller's own callback stopped the call.
    #[error("the call was cancelled")]
    Cancelled,
}

/// What follows from the codes that the driver's documents describe as leaving CUDA unusable.
fn consequence(code: u32) -> &'static str {
    match code {
        226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911 => {
            "; CUDA cannot be used again until this process is restarted"
        }
        _ => "",
    }
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::InvalidInput { reason: reason.into() }
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::OutOfMemory { .. })
    }
}

/// Lets an improvement go undone if there is no memory for it.
pub(crate) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_out_of_memory() => Ok(None),
        result => result.map(Some),
    }
}

#[inline]
pub(crate) fn check_limit(what: &'static str, value: usize, limit: usize) -> Result<()> {
    if value > limit {
        return Err(Error::LimitExceeded { what, value: value as u64, limit: limit as u64 });
    }
    Ok(())
}

pub(crate) fn check_length(what: &'static str, actual: usize, expected: usize) -> Result<()> {
    if actual != expected {
        return Err(Error::LengthMismatch { what, expected, actual });
    }
    Ok(())
}
