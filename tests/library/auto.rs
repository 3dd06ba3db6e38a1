//! `Device::auto` chooses for each job. The emulator stands in for its GPU, so these need no real one.

use std::ops::ControlFlow;

use warpwright::fuzzy::{self, Scorer, Search};
use warpwright::lcs::{self, Sequences};
use warpwright::{Device, DeviceOptions, Error};

fn with_emulator() -> Device {
    Device::auto_with(|| Ok(Device::emulator(DeviceOptions::new())))
}

/// Enough pairs to repay starting CUDA on any number of cores, of which their lengths rule nearly all out.
fn large_job() -> (Vec<String>, Vec<String>) {
    let mut queries = vec!["a".repeat(1000); 400 * rayon::current_num_threads()];
    queries[7] = "b".repeat(20);
    let mut targets = vec!["c".repeat(100); 5000];
    targets[9] = queries[7].clone();
    (queries, targets)
}

#[test]
fn a_small_job_does_not_open_the_gpu() {
    let device = Device::auto_with(|| panic!("the GPU is opened"));
    assert_eq!(lcs::score(&device, "ab", "b").unwrap().lcs, 1);
    assert_eq!(
        lcs::subsequence(&device, "ab".repeat(400), "b".repeat(400)).unwrap().symbols.len(),
        400
    );
    assert_eq!(fuzzy::scores(&device, Scorer::WRatio, ["a"], ["a"]), Ok(vec![100.0]));
    assert_eq!(Search::new(Scorer::Jaro).run_within(&device, ["a", "b"]).unwrap().len(), 1);
    device.trim();
}

#[test]
fn a_large_job_runs_on_the_gpu() {
    let device = with_emulator();
    let (queries, targets) = large_job();
    let mut search =
        Search::new(Scorer::Levenshtein).cutoff(0.0).progress(|_| ControlFlow::Break(()));
    assert_eq!(search.run(&device, &queries, &targets), Err(Error::Cancelled));
    assert!(!device.faults().launches().is_empty());
}

#[test]
fn a_small_job_stays_with_its_data_on_the_gpu() {
    let device = with_emulator();
    let names = Sequences::new(&device, &["ab", "b"]).unwrap();
    assert_eq!(lcs::Search::new().top(1).run(&device, ["b"], &names).unwrap()[0].target, 1);
    assert!(!device.faults().launches().is_empty());
}

#[test]
fn a_full_gpu_gives_way_to_the_cpu_unless_it_was_named() {
    let full = || Ok(Device::emulator(DeviceOptions::new().memory_limit(256)));
    let (queries, targets) = large_job();
    let mut search = Search::new(Scorer::Levenshtein).cutoff(0.0);
    let found = search.run(&Device::auto_with(full), &queries, &targets).unwrap();
    assert_eq!((found.len(), found[0].query, found[0].target), (1, 7, 9));
    let error = search.run(&full().unwrap(), &queries, &targets).err();
    assert!(matches!(error, Some(Error::OutOfMemory { .. })), "{error:?}");
}
