//! The sampler's constants.

/// The largest fan-out that is drawn by an exact shuffle, in which edge `j` costs `j` hashes. Above
/// it, a keyed permutation costs about 24 hashes for any edge. Weighted draws change their method here too.
pub const SHUFFLED_FANOUT: u64 = 64;

/// Rounds of that permutation's Feistel network. Its halves have at least 4 bits, and at that size
/// every two rounds cut the bias between pairs of draws about 16 times.
pub const FEISTEL_ROUNDS: u64 = 12;

/// A weighted draw uses the integer weights while those not yet drawn average at least this many
/// bits, and otherwise the tree of real ones. Rounding then moves no set of outcomes by more than
/// 2^-20, and usually by less than 2^-50.
pub const WEIGHT_BITS: u32 = 20;

/// Each sum in the tree of weights has 2^`TREE_BITS` children. Eight weights fill one memory
/// sector, and the tree then takes 2 bytes for each edge.
pub const TREE_BITS: u32 = 3;

/// With up to this many edge types, a hop has a segment for each node and type. With more it lists
/// those that have edges, which takes a sort and a wait.
pub const UNLISTED_TYPES: usize = 8;

/// The most levels below the root of a heap of gaps, which has a leaf for each weighted draw.
pub const HEAP_LEVELS: usize = 12;

/// Rounding moves a weighted draw's point by less than its row's weight over 2 to this power. Under 2^10
/// roundings of 2^-53 each lie on the way to any sum, and the rest is to spare.
pub const ROUNDING_BITS: u32 = 40;

/// The most warps that make wide draws. That is several for each that a large GPU runs at once.
pub const WIDE_WARPS: usize = 1 << 15;

/// How often a negative pair is drawn before concluding that only its own link can be. If any other
/// pair can, an attempt finds one at least one time in three, so all fail less often than 2^-74.
pub const NEGATIVE_ATTEMPTS: u32 = 128;

/// An induced subgraph first has memory for this many edges a node. A denser one is searched twice.
pub const INDUCED_DEGREE: usize = 64;

/// A step of node2vec is proposed this often, and once more for each edge of its node, before it adds
/// up its row instead. Those attempts have then cost about as much as that does.
pub const WALK_ATTEMPTS: usize = 16;

/// The consecutive edges that one thread hashes. Each run costs a search for its first row.
pub const HASHED_EDGES: usize = 64;

/// The words of an array that one thread hashes. Each thread ends with an atomic addition.
pub const HASHED_WORDS: usize = 256;

/// The threads that take turns over consecutive words, so that together they read 64 bytes at a time.
pub const HASHING_LANES: usize = 8;
