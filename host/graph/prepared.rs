//! Preparing a batch's seeds for its hops: checking them, drawing negatives, and finding the edges
//! to hide.

use gpu_kernels::device::Span;
use gpu_kernels::graph::negatives::WeighNegatives;
use gpu_kernels::graph::seeds::{BAD_TIME, PlaceSeeds, SeedLayout, SeedSide};
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::Generator;

use super::MAX_BATCH;
use super::exclude::{Excluded, HiddenTypes, LinkSearch};
use super::node_weights::NodeWeights;
use super::options::SampleOptions;
use super::seeds::{Negatives, Seeds};
use super::store::{Adjacency, Id, choose_type, printable};
use crate::error::{check_length, check_limit};
use crate::input::{Source, Staged};
use crate::primitives::Scanner;
use crate::{Buffer, Error, Result};

/// Checked seeds on the device.
pub(super) struct PreparedSeeds<'a, I> {
    /// The ids as they were given. The hops read these unless there are `placed` ones.
    given: Staged<'a, I>,
    /// If the seeds needed checking: each one's id, in the numbering that runs through all node
    /// types.
    placed: Option<Buffer<u64>>,
    pub times: Option<Buffer<i64>>,
    pub layout: SeedLayout,
    pub are_links: bool,
    pub excluded: Option<Excluded>,
}

impl<'a, I: Id> PreparedSeeds<'a, I> {
    pub fn new(
        store: &'a Adjacency,
        seeds: Seeds<'a, I>,
        options: SampleOptions,
        random: Generator,
        scanner: &Scanner,
    ) -> Result<Self> {
        let kind = check(store, &seeds)?;
        let (source_type, target_type) =
            if seeds.targets.is_some() { store.schema.ends_of(kind) } else { (kind, kind) };
        let hidden = seeds
            .exclusion
            .map(|exclusion| HiddenTypes::new(store, kind, exclusion))
            .transpose()?;
        let device = store.device();
        let inputs = seeds.sources.len();
        let are_links = seeds.targets.is_some();
        let (sources, targets) = match seeds.negatives {
            None => (inputs, if are_links { inputs } else { 0 }),
            Some(Negatives::Pairs(count)) if inputs > 0 => {
                (inputs.saturating_add(count), inputs.saturating_add(count))
            }
            Some(Negatives::Pairs(each) | Negatives::Targets(each)) => {
                (inputs, inputs.saturating_mul(each.saturating_add(1)))
            }
        };
        check_limit("the size of a batch", sources.saturating_add(targets), MAX_BATCH)?;
        let given = device.stage_source(seeds.sources)?;
        let layout = SeedLayout { inputs, sources };
        let mut prepared =
            Self { given, placed: None, times: None, layout, are_links, excluded: None };
        let must_be_known =
            options.known_seeds || are_links || !store.schema.node_counts.is_empty();
        if !must_be_known && seeds.times.is_none() {
            return Ok(prepared);
        }

        let link_targets = device.stage_source(seeds.targets.unwrap_or(Source::Host(&[])))?;
        let times = device.stage_source(seeds.times.unwrap_or(Source::Host(&[])))?;
        let ids = Buffer::unfilled(device, sources + targets)?;
        let report = Buffer::zeroed(device, BAD_TIME + 1)?;
        prepared.times = seeds.times.map(|_| Buffer::unfilled(device, ids.len())).transpose()?;
        let draws_pairs = sources > inputs;
        let place = PlaceSeeds {
            graph: store.view(),
            layout,
            sources: SeedSide { ids: Column::plain(prepared.given.span()), node_type: source_type },
            targets: SeedSide { ids: Column::plain(link_targets.span()), node_type: target_type },
            times: times.span(),
            random,
            draws_pairs,
            is_undirected: draws_pairs
                && source_type == target_type
                && store.is_undirected(kind)?,
            ids: ids.span(),
            seed_times: prepared.times.as_ref().map_or(Span::EMPTY, Buffer::span),
            report: report.span(),
        };
        // SAFETY: the inputs are staged and equally long, the types exist, and the outputs have an
        // element for each seed.
        unsafe { device.for_each(ids.len(), place) }?;
        if seeds.source_weights.is_some() || seeds.target_weights.is_some() {
            let weigh = WeighNegatives {
                seeds: place,
                sources: NodeWeights::tree(seeds.source_weights, store, source_type)?,
                targets: NodeWeights::tree(seeds.target_weights, store, target_type)?,
            };
            // SAFETY: as above, and each tree has a weight for each node of its type.
            unsafe { device.for_each(targets - inputs, weigh) }?;
        }
        let report = report.download()?;
        let input = if are_links { "link" } else { "seed" };
        let first_bad = usize::from(report[1] > report[0]);
        if must_be_known && report[first_bad] >= report[BAD_TIME].max(1) {
            let at = !report[first_bad] as usize;
            let side = [&prepared.given, &link_targets][first_bad];
            let id = printable(side.whole().part(at, 1).download()?[0]);
            return Err(Error::invalid(format!(
                "{input} {at} has the node {id}, which is not in the graph"
            )));
        }
        if report[BAD_TIME] != 0 {
            return Err(Error::invalid(format!(
                "{input} {} has no time: it is i64::MIN",
                !report[BAD_TIME]
            )));
        }

        let has_choice = |node_type: u32| store.nodes_of_type(node_type) > 1;
        let has_negatives = has_choice(target_type) || draws_pairs && has_choice(source_type);
        if targets > inputs && !has_negatives {
            return Err(Error::invalid(
                "the links have no negatives: no other node can take the place of their ends",
            ));
        }

        if let Some(hidden) = hidden.filter(|_| inputs > 0) {
            let search = LinkSearch {
                store,
                scanner,
                ids: ids.span(),
                times: place.seed_times,
                layout,
                weighted: options.weighted,
            };
            // SAFETY: the seeds have been placed, and all are known.
            prepared.excluded = unsafe { search.run(&hidden) }?;
        }
        Ok(Self { placed: Some(ids), ..prepared })
    }

    /// The seeds' ids, and how many there are.
    pub fn ids(&self) -> (Column, usize) {
        match &self.placed {
            Some(ids) => (Column::plain(ids.span()), ids.len()),
            None => (Column::plain(self.given.span()), self.given.len()),
        }
    }
}

impl PreparedSeeds<'_, u32> {
    /// The nodes with these indices, in a graph with dense ids. They may be of several types.
    pub fn of_indices(indices: Buffer<u32>) -> Result<Self> {
        check_limit("the size of a batch", indices.len(), MAX_BATCH)?;
        let layout = SeedLayout { inputs: indices.len(), sources: indices.len() };
        let given = Staged::Uploaded(indices);
        Ok(Self { given, placed: None, times: None, layout, are_links: false, excluded: None })
    }
}

/// Checks what needs no look at an id. Returns the node type of the nodes, or the edge type of the links.
fn check<I: Id>(store: &Adjacency, seeds: &Seeds<I>) -> Result<u32> {
    let schema = &store.schema;
    let inputs = seeds.sources.len();
    check_length("seed times", seeds.times.map_or(inputs, |times| times.len()), inputs)?;
    if seeds.times.is_some() && !schema.has_times {
        return Err(Error::invalid("seeds with times need a graph that was built with times"));
    }
    if seeds.source_weights.or(seeds.target_weights).is_some() && seeds.negatives.is_none() {
        return Err(Error::invalid(
            "the weights of nodes are for negatives, and none were asked for",
        ));
    }
    let Some(targets) = seeds.targets else {
        if seeds.negatives.is_some() || seeds.exclusion.is_some() {
            return Err(Error::invalid("negatives and excluded edges need seeds that are links"));
        }
        return schema.node_type(seeds.kind);
    };
    check_length("link targets", targets.len(), inputs)?;
    choose_type("edge", seeds.kind, store.type_count)
}
