//! A user's program: it runs all three families, on the GPU if there is one.

use warpwright::graph::{Graph, GraphOptions, SampleOptions, Sampler};
use warpwright::skiplist::SkipMap;
use warpwright::{Device, lcs};

fn main() -> warpwright::Result<()> {
    let device = Device::auto();

    let map = SkipMap::from_entries(&device, [3_u64, 1, 3], [0.5_f32, 1.5, 2.5])?;
    assert_eq!(map.get([3, 2])?.to_vec()?, [Some(2.5), None]);

    assert_eq!(lcs::score(&device, "TGGAC", "TATCT")?.lcs, 3);

    let graph = Graph::<u32>::from_edges(&device, [0, 1], [1, 2], GraphOptions::new())?;
    let batch = Sampler::new(&graph, [5, 5], SampleOptions::new())?.sample([0], 1)?;
    assert_eq!(batch.nodes.to_vec()?, [0, 1, 2]);

    println!("all three families ran on {}", device.name());
    Ok(())
}
