mod auto;
mod buffers;
mod estimates;
mod eviction;
mod faults;
#[cfg(feature = "cuda")]
mod full_gpu;
#[cfg(target_os = "linux")]
mod host_memory;
#[cfg(feature = "cuda")]
mod interop;
mod into_slices;
mod lent;
mod ptx;
mod threads;
mod unavailable;

use warpwright::graph::{Graph, GraphOptions, SampleOptions, Sampler};
use warpwright::lcs::{self, Sequences};
use warpwright::skiplist::SkipMap;
use warpwright::{Device, Result};

/// An object of each family, all made from one number.
struct Objects {
    size: u32,
    map: SkipMap<u32, u32>,
    sequences: Sequences<u32>,
    graph: Graph<u32>,
    sampler: Sampler<u32>,
}

impl Objects {
    fn new(device: &Device, size: u32) -> Result<Self> {
        let (from, to): (Vec<u32>, Vec<u32>) = (0..size).map(|node| (node, node + 1)).unzip();
        let graph = Graph::from_edges(device, &from, &to, GraphOptions::new())?;
        let map = SkipMap::from_entries(device, &from, &to)?;
        let sampler = Sampler::new(&graph, [2, 2], SampleOptions::new())?;
        Ok(Self { size, map, sequences: Sequences::new(device, &[from, to])?, graph, sampler })
    }

    fn check(&mut self) -> Result<()> {
        let size = self.size;
        assert_eq!(self.map.get([size - 1, size])?.to_vec()?, [Some(size), None]);
        let matrix = lcs::matrix(self.graph.device(), &self.sequences, &self.sequences)?;
        assert_eq!(matrix.to_vec()?, [size, size - 1, size - 1, size]);
        assert_eq!(self.sampler.sample([size - 2], 0)?.nodes.to_vec()?, [size - 2, size - 1, size]);
        Ok(())
    }
}
