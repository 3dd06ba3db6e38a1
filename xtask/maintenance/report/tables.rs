//! Which rows go in which table.

/// A row's name, its work, and the row of its peer without `peer.`, if it has one. A row that loses to
/// its peer moves to the table of losses, so the work of one that has a peer is described in full.
pub type Described = (&'static str, &'static str, &'static str);

/// The tables of jobs, by the names of their places on the page.
pub const JOBS: [(&str, &[Described]); 6] = [
    ("strings", STRINGS),
    ("joins", JOINS),
    ("tables", TABLES),
    ("alignment", ALIGNMENT),
    ("map", MAP),
    ("sampler", SAMPLER),
];

#[rustfmt::skip]
const STRINGS: &[Described] = &[
    ("real.places.join", "all pairs of 234,908 place names with similarity ≥ 0.9", "cpu.matcher.places.join"),
    ("py.places.join", "that join from a Python list, with each pair both ways round", "cpu.matcher.places.join"),
    ("cpu.real.places.join", "that join on the CPU back end", "cpu.matcher.places.join"),
    ("real.places.levenshtein", "all pairs of places within distance 2", "cpu.scorers.places.levenshtein"),
    ("real.places.jaro_winkler", "all pairs of places at a Jaro-Winkler of 0.95 or more", "cpu.scorers.places.jaro_winkler"),
    ("real.places.top5", "each place's five best among the others", "cpu.matcher.places.top5"),
    ("real.places.one", "the five best for one query, with the places prepared", "cpu.matcher.places.one"),
    ("real.titles.token_set", "top 5 of 10,000 queries in 100,000 titles, by token set ratio", "cpu.scorers.titles.token_set"),
    ("real.titles.wratio", "top 5 of those titles by WRatio", "cpu.scorers.titles.wratio"),
    ("py.places.cdist", "the matrix of 10,000 × 10,000 places by WRatio, from a Python list", "cpu.matcher.places.cdist"),
    ("real.ncov.join", "all pairs of 418 viral genomes with similarity ≥ 0.995", "cpu.matcher.ncov.join"),
    ("host.lcs.text.32", "all pairs of 100,000 × 100,000 random strings of 32 with similarity ≥ 0.8", "cpu.rapidfuzz.text.32"),
    ("lcs.text.32", "that work with its data on the device, which is the peak of LCS", ""),
    ("host.lev.text.100", "the Levenshtein matrix of 4,000 × 4,000 random strings of 100", "stringzilla.text.100"),
    ("scorer.token_set.long", "one pair of texts of 3,000 and 6,000 places, by token set ratio", "cpu.scorers.token_set.long"),
];

#[rustfmt::skip]
const JOINS: &[Described] = &[
    ("join.barcodes.1", "all pairs within one edit, of 10,000,000 barcodes", "cpu.symscan.size.10000000"),
    ("join.barcodes.2", "the same, within two", ""),
    ("join.barcodes.huge", "within one, of 100,000,000", ""),
    ("cpu.join.barcodes.1", "within one, of 1,000,000 barcodes, on the CPU back end", "cpu.symscan.size.1000000"),
    ("cpu.join.barcodes.2", "within two, of 1,000,000 barcodes, on the CPU back end", "cpu.symscan.barcodes.2"),
    ("join.records.2", "all pairs within two edits, of 10,000,000 records", ""),
    ("join.records.ratio", "the same, at a ratio of 90 or more", ""),
    ("join.records.best", "the best by ratio among those, for 1,000,000 with an edit each; no cutoff", ""),
    ("join.records.lookup", "10,000 such queries within two edits, with the records prepared", ""),
    ("join.records.blocks", "Jaro-Winkler of 0.9 or more, within 100,000 blocks of the records", ""),
    ("join.names.huge", "within one edit, of 100,000,000 records", ""),
    ("join.repeats", "the groups of the places and 1,000,000 equal strings, at a ratio of 95", ""),
];

#[rustfmt::skip]
const TABLES: &[Described] = &[
    ("tables.tfidf", "each place's five best by the TF-IDF cosine of trigrams, fitting included", "cpu.tfidf.places"),
    ("cpu.tables.tfidf", "the same, on the CPU back end", "cpu.tfidf.places"),
    ("tables.titles", "the best by TF-IDF for each of 100,000 texts of six places, among as many", ""),
    ("tables.columns", "the best for each of 200,000 rows among as many, by three columns and without blocks", ""),
    ("py.tables.dedupe", "clusters of 10,000,000 records from Arrow: three columns by Jaro-Winkler at 0.92, in blocks by the first four characters of the second", ""),
];

#[rustfmt::skip]
const ALIGNMENT: &[Described] = &[
    ("pair.1m.1000", "the distance of 1 Mb and a copy with an edit in 1,000", "cpu.alignment.pair.1m.1000"),
    ("pair.1m.100", "the distance of 1 Mb and a copy with an edit in 100", "cpu.alignment.pair.1m.100"),
    ("align.1m.100", "the alignment of 1 Mb and a copy with an edit in 100", "cpu.alignment.align.1m.100"),
    ("align.1m.90", "the alignment of 1 Mb and a copy that is 90% alike", ""),
    ("pair.reads.10k", "the distances of 10,000 reads of 10,000, with an edit in 100", "cpu.alignment.pair.reads.10k"),
    ("align.reads.10k", "the alignments of 10,000 such reads", "cpu.alignment.align.reads.10k"),
    ("align.reads.noisy", "the same, with an edit in 10", ""),
    ("align.reads.150", "the alignments of 1,000,000 reads of 150, with an edit in 50", ""),
    ("find.guides", "1,024 patterns of 23 in 20,000,000 letters of DNA, within 3 edits", "cpu.alignment.find.guides"),
    ("find.genes", "16 patterns of 1,000 in the same, within 50", ""),
    ("find.barcodes", "96 patterns of 24 in 1,000,000 reads of 150, within 3 on both strands; each read has one", ""),
    ("cpu.pair.1m.1000", "the distance of 1 Mb and a copy with an edit in 1,000, on the CPU back end", "cpu.alignment.pair.1m.1000"),
    ("cpu.pair.1m.100", "the distance of 1 Mb and a copy with an edit in 100, on the CPU back end", "cpu.alignment.pair.1m.100"),
    ("cpu.align.reads.10k", "the alignments of 10,000 reads of 10,000, on the CPU back end", "cpu.alignment.align.reads.10k"),
    ("cpu.find.guides", "`find.guides` on the CPU back end", "cpu.alignment.find.guides"),
];

#[rustfmt::skip]
const MAP: &[Described] = &[
    ("map.build", "building a map of 2^24 shuffled u64 entries, on the device", "thrust.sort"),
    ("host.map.build", "building a map of 2^24 shuffled u64 entries from host memory", "thrust.host.sort"),
    ("hard.random.insert", "2^24 random u64 keys in 64 batches from `new()`, growth and refits included", ""),
    ("map.insert.worst", "the same, of the slowest [hard case](architecture/benchmark.md#hard-keys)", ""),
    ("map.insert", "2^24 shuffled keys into a map that has its capacity and its model, which is its peak", ""),
    ("window.snowflake", "a sliding window: 364 batches of 2^16 snowflake ids, each removed 64 batches later", ""),
    ("map.find", "2^24 look-ups of random keys that are present", "thrust.find"),
    ("map.find.worst", "the same, of the slowest hard case", ""),
    ("map.miss", "2^24 look-ups of keys that are absent", "thrust.miss"),
    ("host.map.find", "2^24 look-ups from and into host memory that is used again", "thrust.host.find"),
    ("host.map.find.pinned", "2^24 look-ups from and into pinned host memory", "thrust.host.find"),
    ("map.count.float", "2^23 adds of an f64 to one key", ""),
    ("map.assign", "row numbers for 64 batches of 2^18 skewed ids, from `new()`", ""),
    ("map.pairs.insert", "2^24 keys of a symbol and a time, with 5,000 symbols, in 64 batches from `new()`", ""),
    ("map.pairs.asof", "2^24 random as-of queries on those", ""),
    ("map.rank", "the ranks of 2^24 random keys among as many, with the index made", ""),
    ("map.rank.first", "the same just after a change, so with making the index", ""),
    ("py.map.apply", "1,000,000 gets, inserts and removals in order, from CUDA tensors", ""),
];

#[rustfmt::skip]
const SAMPLER: &[Described] = &[
    ("graph.1024", "a batch of 1,024 seeds, fan-out 15,10,5", "wholegraph.1024"),
    ("graph.8192", "a batch of 8,192 seeds", "wholegraph.8192"),
    ("graph.weighted", "a batch of 1,024 seeds, weighted", "wholegraph.weighted"),
    ("graph.weighted.wide", "one weighted hop of 1,000, from 1,024 hubs of the graph with hubs", ""),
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

/// Ratios of times, from Python.
#[rustfmt::skip]
pub const RATIOS: &[Described] = &[
    ("py.small.pair", "one pair of places in a loop", ""),
    ("py.small.best.100", "`extractOne` among 100 places", ""),
    ("py.small.best.10000", "among 10,000", ""),
    ("cpu.scorers.worst", "the CPU back end on the [other shapes](architecture/benchmark.md#scorers-in-other-shapes), on URLs with a common start, and on phrases in 300 kB", ""),
    ("py.pairs.150", "`cpdist` of 1,000,000 reads of 150 from lists, by Levenshtein on the GPU", ""),
    ("scorers.outlier", "not beside RapidFuzz: the top 2 within 20,000 places and one text of 300,000 characters, over the time without that text", ""),
    ("py.loop.topk", "nor this: one `Matcher.topk` on the GPU for 1,000 queries in 20,000 places by WRatio, over our own loop of `extractOne`", ""),
];

/// The rows of the README's table, and their labels. The chart has those with a peer, and every loss.
pub const HEADLINES: [(&str, &str); 17] = [
    ("join.barcodes.1", "Join of 10 million barcodes"),
    ("join.barcodes.huge", "Join of 100 million barcodes"),
    ("cpu.join.barcodes.1", "Join of a million, on our CPU back end"),
    ("real.places.join", "Join of 234,908 place names"),
    ("py.places.join", "The same, from Python"),
    ("real.places.top5", "Five best for each place"),
    ("tables.tfidf", "The same, by TF-IDF"),
    ("real.titles.wratio", "Five best titles by WRatio"),
    ("real.ncov.join", "Join of 418 viral genomes"),
    ("align.reads.10k", "Aligning 10,000 reads of 10,000"),
    ("find.guides", "Finding 1,024 guides in 20 Mb"),
    ("host.lev.text.100", "Levenshtein matrix"),
    ("graph.1024", "GraphSAGE batch, on the device"),
    ("py.loader", "PyG batch with features, on the device"),
    ("map.find", "Map look-ups, on the device"),
    ("hard.random.insert", "Random map inserts, on the device"),
    ("map.insert.worst", "The worst keys' inserts, on the device"),
];

/// The peers, by the start of their rows' names. The first that fits counts.
pub const PEERS: [(&str, &str); 10] = [
    ("peer.cpu.symscan.", "symscan"),
    ("peer.cpu.tfidf.", "sparse_dot_topn"),
    ("peer.cpu.alignment.find.", "Sassy"),
    ("peer.cpu.alignment.", "WFA2"),
    ("peer.cpu.", "RapidFuzz"),
    ("peer.stringzilla.", "StringZilla"),
    ("peer.wholegraph.", "WholeGraph"),
    ("peer.thrust.sort", "CUB sort"),
    ("peer.thrust.host.sort", "CUB sort"),
    ("peer.thrust.", "Thrust"),
];

/// The jobs of the `crossover.` rows, and what their sizes count.
pub const CROSSOVERS: [(&str, &str); 3] = [
    ("lcs_pair", "the LCS of one pair, by its length"),
    ("map_get", "look-ups in a map of 2^20, by their number"),
    ("graph", "a batch, by its seeds"),
];

/// The curves of the joins' growth: the start of their rows' names, and their labels.
pub const JOIN_SIZES: [(&str, &str); 3] = [
    ("peer.cpu.symscan.size.", "symscan, all cores"),
    ("cpu.join.size.", "warpwright, all cores"),
    ("join.size.", "warpwright, GPU"),
];

/// The start of the names of the rows of the map's growth.
pub const MAP_SIZES: &str = "size.";
