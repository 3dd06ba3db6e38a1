//! GraphSAGE mini-batches from an edge list.

mod program;

use std::collections::{HashMap, HashSet};
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use program::backend::BackendFlag;
use program::console::{self, note};
use program::tsv::cell;
use readers::graph::Reading;
use readers::graph::edges::{self, EdgeList};
use readers::graph::ids::Ids;
use readers::graph::nodes::{self, NodeTypes};
use readers::rows::{Dialect, Separator};
use readers::{input, text};
use warpwright::Device;
use warpwright::graph::{Batch, Fanout, Graph, GraphOptions, SampleOptions, Sampler};

/// The seconds that one core takes to build an edge into a graph, and for an epoch to sample it.
const BUILD_SECONDS: f64 = 4e-7;
const EPOCH_SECONDS: f64 = 1e-6;

/// Samples the neighbourhoods of seed nodes, or runs a whole epoch.
///
/// A line `a b` of EDGES makes b a neighbour of a. Nodes are whole numbers or names. Tabs, spaces,
/// commas, semicolons or bars separate the fields; a header, `#` and `%` comments, Matrix Market,
/// KONECT and gzip are understood
#[derive(Parser)]
#[command(name = "graphsage_sample")]
struct Arguments {
    /// The edge list; `-` is stdin
    edges: PathBuf,
    /// The edges of each type to draw for a node, in each hop: a number, or `all`
    #[arg(long, required = true, value_delimiter = ',', value_parser = fanout, allow_hyphen_values = true)]
    fanout: Vec<Fanout>,
    /// Print the edges sampled around these nodes as TSV, instead of running an epoch. Commas
    /// separate them; put double quotes around a name that has one
    #[arg(long)]
    seeds: Vec<String>,
    /// A file with a line `type id` for each node; further fields are ignored
    #[arg(long, value_name = "FILE")]
    nodes: Option<PathBuf>,
    /// What separates the fields of that file [default: what its first rows show]
    #[arg(long, value_enum, value_name = "SEPARATOR", requires = "nodes")]
    nodes_separator: Option<Separator>,
    /// Run the epoch over the nodes of this type
    #[arg(long, value_name = "NAME", requires = "nodes", conflicts_with = "seeds")]
    seed_type: Option<String>,
    /// The seeds in each batch of an epoch
    #[arg(long, value_name = "N", default_value = "1024")]
    batch: NonZeroUsize,
    /// The seed of the random draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: Reading,
    /// Draw with replacement
    #[arg(long)]
    replace: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    backend: BackendFlag,
}

fn fanout(text: &str) -> Result<Fanout, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "all" | "-1" => Ok(Fanout::all()),
        count => {
            count.parse().map(Fanout::each).map_err(|_| "expected a whole number, or `all`".into())
        }
    }
}

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    let stdin = Path::new("-");
    ensure!(
        arguments.edges != stdin || arguments.nodes.as_deref() != Some(stdin),
        "the edges and --nodes cannot both be stdin"
    );
    let mut list = read(arguments)?;
    let types = arguments.nodes.as_ref().map(|path| read_nodes(path, arguments, &mut list));
    let types = types.transpose()?.unwrap_or_default();
    note_twins(&list.ids);
    let typed = arguments.seed_type.as_ref().map(|name| nodes_of(&types, name)).transpose()?;
    let seeds = seeds(&arguments.seeds, &mut list.ids).context("--seeds")?;
    let seconds = if seeds.is_empty() { BUILD_SECONDS + EPOCH_SECONDS } else { BUILD_SECONDS };
    let graph = build(
        &arguments.backend.open(warpwright::Estimate::new(list.sources.len() as f64 * seconds))?,
        &list,
        &types,
    )?;
    let draws = SampleOptions::new().weighted(graph.is_weighted()).replace(arguments.replace);
    let mut sampler = Sampler::new(&graph, arguments.fanout.iter().cloned(), draws)?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    if seeds.is_empty() {
        run_epoch(arguments, &graph, typed, &mut sampler, &mut out)?;
    } else {
        let ids = graph.node_ids().to_vec()?;
        for &seed in seeds.iter().filter(|seed| ids.binary_search(seed).is_err()) {
            let seed = list.ids.spell(seed);
            note(format_args!("node {seed} is not in the graph, so it gets no neighbours"));
        }
        print_batch(&sampler.sample(&seeds, arguments.seed)?, &list, &mut out)?;
    }
    Ok(out.flush()?)
}

/// Shows one pair of names that differ only in letter case.
fn note_twins(ids: &Ids) {
    let mut spellings = HashMap::new();
    let twin = |name| Some((spellings.insert(str::to_lowercase(name), name)?, name));
    if let Some((one, other)) = ids.names.iter().map(String::as_str).find_map(twin) {
        note(format_args!("{one:?} and {other:?} are two nodes, since letter case counts"));
    }
}

/// The ids of the nodes in each of `lists`, which are rows of CSV.
fn seeds(lists: &[String], ids: &mut Ids) -> Result<Vec<u64>> {
    let csv = Dialect { separator: Some(Separator::Comma), ..Dialect::default() };
    let mut seeds = Vec::new();
    for list in lists {
        let before = seeds.len();
        for row in csv.rows(list, 1) {
            for seed in &row?.cells {
                seeds.push(ids.id(seed)?);
            }
        }
        ensure!(seeds.len() > before, "a node is missing");
    }
    Ok(seeds)
}

/// The nodes of a type, in order of id.
fn nodes_of(types: &NodeTypes, name: &str) -> Result<Vec<u64>> {
    let number = types.names.get_index_of(&name.trim().to_ascii_lowercase());
    let missing = || format!("no node has the type {name:?}; the types are: {}", counts(types));
    let number = number.with_context(missing)? as u32;
    Ok(types.of_node.iter().filter(|node| *node.1 == number).map(|node| *node.0).collect())
}

/// The first few types, each with its count of nodes.
fn counts(types: &NodeTypes) -> String {
    const SHOWN: usize = 50;
    let mut counts = vec![0; types.names.len()];
    types.of_node.values().for_each(|&number| counts[number as usize] += 1);
    let shown = types.names.values().zip(counts).take(SHOWN);
    let shown = Vec::from_iter(shown.map(|(name, count)| format!("{name} ({count})"))).join(", ");
    match types.names.len() {
        0 => "none".into(),
        1..=SHOWN => shown,
        all => format!("{shown} and {} more", all - SHOWN),
    }
}

fn read(arguments: &Arguments) -> Result<EdgeList> {
    let name = input::name(&arguments.edges);
    let start = Instant::now();
    let list =
        edges::read(input::open(&arguments.edges)?, &arguments.reading).context(name.clone())?;
    note(format_args!("read the edges in {:.1?}", start.elapsed()));
    if let Some(until) = arguments.reading.until {
        note(format_args!("edges left out as later than {until}: {}", list.late.len() / 2));
    }
    if !list.skipped.is_empty() {
        let counts: Vec<String> =
            list.skipped.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
        note(format_args!("skipped the edges of other types: {}", counts.join(", ")));
    }
    for kind in &arguments.reading.types {
        let is_there = list.type_names.contains_key(&kind.trim().to_ascii_lowercase());
        ensure!(is_there, "{name} has no edge of type {kind:?}");
    }
    Ok(list)
}

/// Reads a node file, and reports its types and how well it matches the edges.
fn read_nodes(path: &Path, arguments: &Arguments, list: &mut EdgeList) -> Result<NodeTypes> {
    let name = input::name(path);
    let dialect = Dialect { separator: arguments.nodes_separator, ..arguments.reading.dialect };
    let text = text::read(input::open(path)?);
    let types =
        text.and_then(|text| nodes::read(&text, dialect, &mut list.ids)).context(name.clone())?;
    note(format_args!("node types: {}", counts(&types)));
    let ends: HashSet<&u64> = list.sources.iter().chain(&list.targets).chain(&list.late).collect();
    let unknown = || ends.iter().filter(|id| !types.of_node.contains_key(id));
    let count = unknown().count();
    if let Some(&&id) = unknown().min() {
        let id = list.ids.spell(id);
        note(format_args!("nodes of unknown type, which {name} lacks: {count}, such as {id}"));
    }
    let lone = types.of_node.len() - (ends.len() - count);
    if lone > 0 {
        note(format_args!("nodes of {name} without an edge: {lone}"));
    }
    Ok(types)
}

fn build(device: &Device, list: &EdgeList, types: &NodeTypes) -> Result<Graph<u64>> {
    let start = Instant::now();
    let further: Vec<u64> = list.late.iter().chain(types.of_node.keys()).copied().collect();
    let mut options = GraphOptions::new().node_ids(&further);
    if let count @ 1.. = list.type_names.len() {
        options = options.types(&list.types).type_count(count);
    }
    if !list.weights.is_empty() {
        options = options.weights(&list.weights);
    }
    let graph = Graph::from_edges(device, &list.sources, &list.targets, options)?;
    note(format_args!("built the graph in {:.1?}", start.elapsed()));
    Ok(graph)
}

fn print_batch(batch: &Batch<u64>, list: &EdgeList, out: &mut impl Write) -> Result<()> {
    let spell = |id| cell(&list.ids.spell(id)).into_owned();
    let ids: Vec<_> = batch.nodes.to_vec()?.into_iter().map(spell).collect();
    let types: Vec<_> = list.type_names.values().map(|name| cell(name)).collect();
    writeln!(out, "hop\tcentre\tneighbour\ttype")?;
    for (number, hop) in (1..).zip(&batch.hops) {
        for (edge, (src, dst)) in hop.src.to_vec()?.into_iter().zip(hop.dst.to_vec()?).enumerate() {
            let kind = types.get(hop.type_ends.partition_point(|&end| end <= edge));
            let kind = kind.map_or("0", |name| name);
            writeln!(out, "{number}\t{}\t{}\t{kind}", ids[dst as usize], ids[src as usize])?;
        }
    }
    Ok(())
}

/// Runs an epoch over `seeds`, or else over all nodes.
fn run_epoch(
    arguments: &Arguments,
    graph: &Graph<u64>,
    seeds: Option<Vec<u64>>,
    sampler: &mut Sampler<u64>,
    out: &mut impl Write,
) -> Result<()> {
    let start = Instant::now();
    let epoch = match seeds {
        Some(seeds) => sampler.epoch(&seeds, arguments.batch.get(), arguments.seed),
        None => sampler.epoch(graph.node_ids(), arguments.batch.get(), arguments.seed),
    }?;
    let batches = epoch.len();
    let mut nodes = 0;
    let mut edges = 0;
    for batch in console::progress_bar(batches as u64).wrap_iter(epoch) {
        let batch = batch?;
        nodes += batch.nodes.len();
        edges += batch.hops.iter().map(|hop| hop.src.len()).sum::<usize>();
    }
    note(format_args!("ran the epoch in {:.1?}", start.elapsed()));
    writeln!(
        out,
        "nodes: {}\nedges: {}\ntypes: {}",
        graph.node_count(),
        graph.edge_count(),
        graph.type_count()
    )?;
    Ok(writeln!(out, "batches: {batches}\nsampled nodes: {nodes}\nsampled edges: {edges}")?)
}
