//! Which rows go in which table.

/// A row's name, its work, and the row of its peer, if it has one.
pub type Described = (&'static str, &'static str, &'static str);

/// The tables that describe their rows.
pub const DESCRIBED: [(&str, &[Described]); 7] = [
    ("jobs", JOBS),
    ("joins", JOINS),
    ("alignment", ALIGNMENT),
    ("beside RapidFuzz", BESIDE_RAPIDFUZZ),
    ("from the host", FROM_THE_HOST),
    ("on the device", ON_THE_DEVICE),
    ("peaks", PEAKS),
];

/// Whole jobs on real data, from host memory to host memory.
#[rustfmt::skip]
const JOBS: &[Described] = &[
    ("real.places.join", "all pairs of 234,908 place names with similarity ≥ 0.9", "cpu.matcher.places.join"),
    ("real.scripts.join", "the same on 100,000 names in all scripts", "cpu.matcher.scripts.join"),
    ("real.places.top5", "each place's five best among the others", "cpu.matcher.places.top5"),
    ("real.places.one", "the five best for one query, with the places prepared", "cpu.matcher.places.one"),
    ("real.places.classify", "the best of ten places, for 2,000,000", "cpu.matcher.places.classify"),
    ("real.ncov.join", "all pairs of 418 viral genomes with similarity ≥ 0.995", "cpu.matcher.ncov.join"),
    ("real.chr1m.levenshtein", "the distance of two sequences of a million, 90% alike", "cpu.scorers.chr1m.levenshtein"),
    ("real.places.levenshtein", "all pairs of places within distance 2", "cpu.scorers.places.levenshtein"),
    ("real.places.jaro_winkler", "all pairs of places at 0.95 or more", "cpu.scorers.places.jaro_winkler"),
    ("real.titles.partial", "top 5 of 10,000 queries in 100,000 titles, by partial ratio", "cpu.scorers.titles.partial"),
    ("real.titles.token_set", "the same, by token set ratio", "cpu.scorers.titles.token_set"),
    ("real.titles.wratio", "the same, by WRatio", "cpu.scorers.titles.wratio"),
    ("py.places.join", "`real.places.join` from a Python list, with each pair both ways round", "cpu.matcher.places.join"),
    ("py.places.cdist", "the matrix of 10,000 × 10,000 places by WRatio, from a Python list", "cpu.matcher.places.cdist"),
    ("cpu.real.places.join", "`real.places.join` on the CPU back end", "cpu.matcher.places.join"),
];

/// The same, by an index or within blocks.
#[rustfmt::skip]
const JOINS: &[Described] = &[
    ("join.barcodes.1", "all pairs within one edit, of 10,000,000 barcodes", "cpu.symscan.size.10000000"),
    ("join.barcodes.2", "the same, within two", ""),
    ("join.barcodes.huge", "within one, of 100,000,000", ""),
    ("cpu.join.barcodes.1", "within one, of 1,000,000, on the CPU back end", "cpu.symscan.size.1000000"),
    ("cpu.join.barcodes.2", "the same, within two", "cpu.symscan.barcodes.2"),
    ("join.records.2", "all pairs within two edits, of 10,000,000 records", ""),
    ("join.records.ratio", "the same, at a ratio of 90 or more", ""),
    ("join.records.best", "the best by ratio among those, for 1,000,000 with an edit each; no cutoff", ""),
    ("join.records.lookup", "10,000 such queries within two edits, with the records prepared", ""),
    ("join.records.blocks", "Jaro-Winkler of 0.9 or more, within 100,000 blocks of the records", ""),
    ("join.names.huge", "within one edit, of 100,000,000 records", ""),
    ("join.repeats", "the groups of the places and 1,000,000 equal strings, at a ratio of 95", ""),
    ("join.urls", "within two edits, of 10,000,000 URLs of two sites", ""),
    ("join.parts", "within one, of 10,000,000 part numbers", ""),
    ("join.receptors", "within one, of 1,000,000 immune receptors", ""),
    ("join.kmers", "within two, of the 31-mers of `chr1m.fa`", ""),
    ("join.reads", "within 20, of 200,000 reads of 2,000 from it", ""),
];

/// Similar pairs, and search inside texts.
#[rustfmt::skip]
const ALIGNMENT: &[Described] = &[
    ("pair.1m.1000", "the distance of 1 Mb and a copy with an edit in 1,000", "cpu.alignment.pair.1m.1000"),
    ("pair.1m.100", "with an edit in 100", "cpu.alignment.pair.1m.100"),
    ("align.1m.100", "the same, with its alignment", "cpu.alignment.align.1m.100"),
    ("align.1m.90", "the alignment of 1 Mb and a copy that is 90% alike", ""),
    ("pair.reads.10k", "the distances of 10,000 reads of 10,000, with an edit in 100", "cpu.alignment.pair.reads.10k"),
    ("align.reads.10k", "their alignments", "cpu.alignment.align.reads.10k"),
    ("align.reads.noisy", "the same, with an edit in 10", ""),
    ("align.reads.150", "the alignments of 1,000,000 reads of 150, with an edit in 50", ""),
    ("find.guides", "1,024 patterns of 23 in 20,000,000 letters of DNA, within 3 edits", "cpu.alignment.find.guides"),
    ("find.genes", "16 patterns of 1,000 in the same, within 50", ""),
    ("find.barcodes", "96 patterns of 24 in 1,000,000 reads of 150, within 3 on both strands; each read has one", ""),
    ("cpu.pair.1m.1000", "`pair.1m.1000` on the CPU back end", "cpu.alignment.pair.1m.1000"),
    ("cpu.align.reads.10k", "`align.reads.10k` on the CPU back end", "cpu.alignment.align.reads.10k"),
    ("cpu.find.guides", "`find.guides` on the CPU back end", "cpu.alignment.find.guides"),
];

/// Ratios of times, from Python.
#[rustfmt::skip]
const BESIDE_RAPIDFUZZ: &[Described] = &[
    ("py.small.pair", "one pair of places in a loop", ""),
    ("py.small.best.100", "`extractOne` among 100 places", ""),
    ("py.small.best.10000", "among 10,000", ""),
    ("cpu.scorers.worst", "the CPU back end on the [other shapes](#scorers-in-other-shapes), on URLs with a common start, and on phrases in 300 kB", ""),
    ("py.pairs.150", "`cpdist` of 1,000,000 reads of 150 from lists, by Levenshtein on the GPU", ""),
    ("scorers.outlier", "not beside RapidFuzz: the top 2 within 20,000 places and one text of 300,000 characters, over the time without that text", ""),
    ("py.loop.topk", "nor this: one `Matcher.topk` on the GPU for 1,000 queries in 20,000 places by WRatio, over our own loop of `extractOne`", ""),
];

/// Whole jobs on random data.
#[rustfmt::skip]
const FROM_THE_HOST: &[Described] = &[
    ("lcs.judge.one", "one 60,000² DNA pair, host bytes to length", "cpu.rapidfuzz.judge.one"),
    ("lcs.judge.batch", "2,000 such pairs, host bytes to lengths", "cpu.rapidfuzz.judge.batch"),
    ("lcs.dna.1m", "one 1,000,000² pair, from the host", "cpu.rapidfuzz.dna.1m"),
    ("lcs.recover.60k", "the subsequence of a 60,000² pair, from the host", "cpu.rapidfuzz.recover.60k"),
    ("lcs.recover.1m", "that of a 1,000,000² pair, in 64 MiB", ""),
    ("host.lcs.dna.8k", "`lcs.dna.8k`, host to host", "cpu.rapidfuzz.dna.8k"),
    ("host.lcs.text.100", "`lcs.text.100`, into a slice that is used again", "cpu.rapidfuzz.text.100"),
    ("host.lcs.text.32", "`lcs.text.32`, host to host", "cpu.rapidfuzz.text.32"),
    ("host.lcs.text.1000", "`lcs.text.1000`, into a slice that is used again", "cpu.rapidfuzz.text.1000"),
    ("host.lev.text.100", "Levenshtein matrix of 4,000 × 4,000 strings of 100", "stringzilla.text.100"),
    ("host.lev.text.1000", "the same, of 1,000 × 1,000 strings of 1,000", "stringzilla.text.1000"),
    ("host.map.find", "`map.find`, into slices that are used again", "thrust.host.find"),
    ("host.map.find.pinned", "the same, from and into pinned memory", "thrust.host.find"),
    ("host.map.build", "2^24 shuffled u64 entries into `new()`", "thrust.host.sort"),
    ("host.graph.1024", "`graph.1024`, with the batch downloaded", ""),
];

/// Work whose data is on the device, and whose results stay there.
#[rustfmt::skip]
const ON_THE_DEVICE: &[Described] = &[
    ("map.build", "2^24 shuffled u64 entries into `new()`, allocation and model included", "thrust.sort"),
    ("hard.random.insert", "2^24 random keys in 64 batches from `new()`, growth and refits included", ""),
    ("map.insert.worst", "the same, of the slowest [hard case](#hard-keys)", ""),
    ("map.find.worst", "2^24 present keys, of the slowest hard case", ""),
    ("map.window", "364 batches of 2^16 keys in 16 series, each removed 64 batches later", ""),
    ("map.assign", "row numbers for 64 batches of 2^18 skewed ids, from `new()`", ""),
    ("map.pairs.insert", "2^24 keys of a symbol and a time, with 5,000 symbols, in 64 batches from `new()`", ""),
    ("map.pairs.asof", "2^24 random as-of queries on those", ""),
    ("map.rank", "the ranks of 2^24 random keys among as many, with the index made", ""),
    ("map.rank.first", "the same just after a change, so with making the index", ""),
    ("map.select", "the entries of those ranks", ""),
    ("py.map.apply", "1,000,000 gets, inserts and removals in order, from CUDA tensors", ""),
    ("graph.1024", "a batch of 1,024 seeds, fan-out 15,10,5", "wholegraph.1024"),
    ("graph.8192", "the same with 8,192 seeds", "wholegraph.8192"),
    ("graph.weighted", "`graph.1024`, weighted", "wholegraph.weighted"),
    ("graph.typed", "`graph.1024` with 5 types, fan-out 3,2,1 of each", ""),
    ("graph.pareto", "`graph.weighted` on 60,000,000 edges with weights u^(−1/0.7)", ""),
    ("graph.weighted.wide", "one weighted hop of 1,000 from 1,024 hubs of that graph, with the weights of `graph.weighted`", ""),
    ("graph.link", "1,024 excluded links and a negative for each, new nodes only", ""),
    ("graph.temporal", "1,024 seeds with times, and a subgraph for each", ""),
    ("graph.spilled", "`graph.1024` and 100 f32 for each node, all from host memory", ""),
    ("graph.induced", "the subgraph that 20,000 random nodes induce", ""),
    ("graph.walk", "1,000,000 uniform walks of 80 steps", ""),
    ("graph.walk.biased", "the same by node2vec, with p = 0.25 and q = 4", ""),
    ("py.loader", "a PyG batch of 1,024 seeds with 100 f32 for each node, from Python", ""),
    ("py.loader.busy", "the host's time for it, while another stream has 5 ms of work", ""),
    ("py.loader.links.first", "the first batch of an epoch over 2,000,000 shuffled links", ""),
    ("py.loader.types.30", "a PyG batch of 512 seeds, fan-out 10,10, with 10 node types and 30 edge types", ""),
    ("py.loader.types.100", "the same with 100 edge types", ""),
];

/// The same, at its easiest.
#[rustfmt::skip]
const PEAKS: &[Described] = &[
    ("lcs.mixed", "matrix of 10,000 × 10,000 strings of 100·e^z, for normal z", "cpu.rapidfuzz.mixed"),
    ("lcs.text.1025", "matrix of 500 strings of 1,025 by 20,000 of 100", "cpu.rapidfuzz.text.1025"),
    ("lcs.pairs.150", "1,000,000 pairs of 150", "cpu.rapidfuzz.pairs.150"),
    ("lcs.pairs.300", "1,000,000 pairs of 300", "cpu.rapidfuzz.pairs.300"),
    ("lcs.dna.8k", "32,768 pairs of 8,192", ""),
    ("lcs.text.32", "100,000 × 100,000 strings of 32, cutoff 0.8", ""),
    ("lcs.text.100", "matrix of 20,000 × 20,000 strings of 100", ""),
    ("lcs.text.1000", "matrix of 2,000 × 2,000 strings of 1,000", ""),
    ("lev.text.100", "Levenshtein, on the work of `lcs.text.100`", ""),
    ("lev.text.1000", "the same, of `lcs.text.1000`", ""),
    ("set.insert", "2^24 shuffled u64, into a pool that is ready and a model fitted to those keys", ""),
    ("set.find", "2^24 random present keys", "thrust.lower_bound"),
    ("map.insert", "as `set.insert`, with u64 values", ""),
    ("map.find", "as `set.find`, returning values", "thrust.find"),
    ("map.remove", "half of those keys", ""),
    ("map.mixed", "2^24 operations: 50% get, 25% insert, 25% remove", ""),
    ("map.range", "2^20 ranges of about 32 entries", ""),
    ("map.range.long", "1,000 ranges of about 4,000 entries", ""),
    ("map.mixed.ordered", "`map.mixed`, in order", ""),
    ("map.count", "2^24 adds of 1 to skewed keys, pool ready", ""),
    ("map.count.float", "2^23 adds of an f64 to one key", ""),
    ("map.view.find", "`map.find`, from a user's own kernel", ""),
    ("map.bytes", "memory for a u64/u64 entry, at capacity", ""),
    ("map.miss", "2^24 keys that are absent", "thrust.miss"),
];

/// The rows of the headline chart, and their labels. Each has its data where its peer has. Every row that
/// the GPU loses is charted too.
pub const HEADLINES: [(&str, &str); 16] = [
    ("join.barcodes.1", "Join of 10 million barcodes"),
    ("cpu.join.barcodes.1", "Join of a million, on our CPU back end"),
    ("real.places.join", "Join of 234,908 place names"),
    ("py.places.join", "The same, from Python"),
    ("real.places.top5", "Five best for each place"),
    ("real.places.jaro_winkler", "Join by Jaro-Winkler"),
    ("real.titles.wratio", "Five best titles by WRatio"),
    ("real.ncov.join", "Join of 418 genomes"),
    ("real.places.one", "Five best for one query"),
    ("host.lev.text.100", "Levenshtein matrix"),
    ("host.map.build", "Building a map"),
    ("host.map.find", "Map look-ups"),
    ("graph.1024", "GraphSAGE batch, on the device"),
    ("map.find", "Map look-ups, on the device"),
    ("map.miss", "Look-ups that miss, on the device"),
    ("map.build", "Building a map, on the device"),
];

/// The tables that list rows by the start of their names.
pub const LISTS: [(&str, &[&str]); 7] = [
    ("weights", &["graph.pareto.", "graph.star"]),
    ("shapes", &["shape."]),
    ("reading", &["read."]),
    ("tenfold", &["tenfold."]),
    ("windows", &["window."]),
    ("heights", &["random_heights.map."]),
    (
        "cpu",
        &[
            "cpu.lcs.",
            "cpu.map.",
            "peer.cpu.rapidfuzz_crate.",
            "peer.cpu.crossbeam.",
            "peer.cpu.btreemap.",
        ],
    ),
];

/// The tables that set rows side by side: the title of each column, and the start of its rows' names.
pub const COMPARISONS: [(&str, &[(&str, &str)]); 3] = [
    ("hard", &[("learned", "hard."), ("random heights", "random_heights.hard.")]),
    ("scorers on the CPU", &[("CPU", "cpu.real."), ("RapidFuzz", "peer.cpu.scorers.")]),
    ("scorers", &[("GPU", "scorer."), ("CPU", "cpu.scorer."), ("RapidFuzz", "peer.cpu.scorers.")]),
];
