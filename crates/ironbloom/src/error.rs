//! Everything that a filter can refuse to do.

/// The result of a call that a filter can refuse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A refused call leaves the filter as it was.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The error rate is not at least [`MIN_ERROR`](crate::MIN_ERROR) and below 1.
    #[error("error rate must be at least 1e-12 and below 1, not {0:e}")]
    ErrorRate(f64),
    /// The capacity is 0 or above [`MAX_CAPACITY`](crate::MAX_CAPACITY).
    #[error("capacity must be in the range [1, {max}], not {0}", max = crate::MAX_CAPACITY)]
    Capacity(u64),
    /// Another parameter is out of range, or the parameters contradict each other.
    #[error("{0}")]
    Parameter(&'static str),
    /// The filter may not grow, and holds its capacity.
    #[error("the filter is full and may not grow")]
    Full,
    /// The filter has grown as far as its layout can.
    #[error("the filter cannot grow any further")]
    GrowthLimit,
    /// An [`Allowance`](crate::Allowance) refused the memory.
    #[error("needs {needed} bytes of memory, but only {available} are available")]
    OverAllowance {
        /// Bytes asked for.
        needed: u64,
        /// Bytes that would have been granted.
        available: u64,
    },
    /// The allocator refused the memory.
    #[error("could not allocate {0} bytes")]
    Allocation(u64),
    /// The data does not begin as a saved filter does.
    #[error("not an ironbloom filter")]
    Foreign,
    /// The data was saved in a format newer than this build.
    #[error("saved in format version {0}, which needs a newer ironbloom")]
    Version(u32),
    /// Saved data fails a check.
    #[error("damaged filter data: {0}")]
    Damaged(&'static str),
    /// A dump's cursor or chunk belongs to another dump, or is out of order.
    #[error("{0}")]
    Sequence(&'static str),
    /// The filters of a union differ in the named respect.
    #[error("the filters differ in {0}")]
    Unlike(&'static str),
    /// A union would not keep the error rate.
    #[error(
        "the union would be wrong at a rate of {error:.2e}, which leaves no room under the promised \
         {promised:e}; reserve each filter with a capacity of at least {capacity}"
    )]
    UnionTooFull {
        /// The union's error rate.
        error: f64,
        /// The rate that the filters promise.
        promised: f64,
        /// A capacity that would hold the union.
        capacity: u64,
    },
}
