//! Groups and the keep-first filter agree with their definitions, and refuse bad pairs.

use std::collections::BTreeSet;

use proptest::prelude::*;
use warpwright::fuzzy::{Scorer, Search};
use warpwright::lcs::{self, Sequences};
use warpwright::matches::{Groups, KeepFirst};
use warpwright::{Device, Error};

use crate::rig::{Rig, refusal, runner};

on_every_backend!(blank_records_match_nothing);

const RECORDS: usize = 24;

fn pairs() -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec((0..RECORDS, 0..RECORDS), 0..40)
}

#[test]
fn groups_are_what_chains_of_matches_connect() {
    let property = |pairs: Vec<(usize, usize)>| {
        let mut groups = Groups::new(RECORDS).unwrap();
        pairs.iter().try_for_each(|&(a, b)| groups.add(a, b)).unwrap();
        let mut labels: Vec<usize> = (0..RECORDS).collect();
        for &(a, b) in (0..RECORDS).flat_map(|_| &pairs) {
            [labels[a], labels[b]] = [labels[a].min(labels[b]); 2];
        }
        let members = |first| (0..RECORDS).filter(|&record| labels[record] == first).collect();
        let firsts = (0..RECORDS).filter(|&record| labels[record] == record);
        prop_assert_eq!(groups.to_vec().unwrap(), firsts.map(members).collect::<Vec<Vec<_>>>());
        prop_assert_eq!(groups.labels().unwrap(), labels);
        Ok(())
    };
    runner(300).run(&pairs(), property).unwrap();
}

#[test]
fn a_long_chain_is_one_group() {
    let len = 200_000;
    let mut groups = Groups::new(len).unwrap();
    (1..len).rev().try_for_each(|record| groups.add(record - 1, record)).unwrap();
    (0..len).try_for_each(|record| groups.add(len - 1, record)).unwrap();
    assert_eq!(groups.labels().unwrap(), vec![0; len]);
}

#[test]
fn a_record_is_kept_unless_it_matches_a_kept_one() {
    let property = |pairs: Vec<(usize, usize)>| {
        let pairs: BTreeSet<_> = pairs.into_iter().filter(|(a, b)| a < b).collect();
        let mut filter = KeepFirst::new(RECORDS).unwrap();
        let mut kept = Vec::new();
        pairs.iter().try_for_each(|&(query, target)| filter.add(query, target)).unwrap();
        for record in 0..RECORDS {
            if !kept.iter().any(|&earlier| pairs.contains(&(earlier, record))) {
                kept.push(record);
            }
        }
        prop_assert_eq!(filter.kept().collect::<Vec<_>>(), kept);
        Ok(())
    };
    runner(300).run(&pairs(), property).unwrap();
}

#[test]
fn bad_pairs_change_nothing() {
    let (mut groups, mut filter) = (Groups::new(4).unwrap(), KeepFirst::new(4).unwrap());
    assert_eq!(refusal(groups.add(4, 0)), "the pair (4, 0) is out of range for 4 records");
    assert_eq!(groups.labels().unwrap(), [0, 1, 2, 3]);

    assert!(refusal(filter.add(3, usize::MAX)).contains("out of range"));
    assert!(refusal(filter.add(2, 2)).contains("its query must be before its target"));
    assert!(refusal(filter.add(3, 0)).contains("its query must be before its target"));
    filter.add(1, 2).unwrap();
    assert!(refusal(filter.add(0, 1)).contains("it comes after one of query 1"));
    assert!(filter.kept().eq([0, 1, 3]));
}

#[test]
fn no_records_and_too_many() {
    assert!(Groups::new(0).unwrap().to_vec().unwrap().is_empty());
    assert_eq!(KeepFirst::new(0).unwrap().kept().count(), 0);
    assert!(matches!(Groups::new(usize::MAX), Err(Error::OutOfHostMemory { .. })));
    assert!(matches!(KeepFirst::new(usize::MAX), Err(Error::OutOfHostMemory { .. })));
}

fn blank_records_match_nothing(rig: Rig) {
    let device = rig.device();
    let names = ["", "a", " \t", "", "a", "\u{3000}", " \t"];
    let uploaded = Sequences::new(&device, &names).unwrap();
    for (scorer, cutoff) in
        [(Scorer::Ratio, 90.0), (Scorer::Levenshtein, 1.0), (Scorer::WRatio, 0.0)]
    {
        let mut search = Search::new(scorer).cutoff(cutoff);
        assert_eq!(search.groups(&device, names).unwrap().labels().unwrap(), [0, 1, 2, 3, 1, 5, 6]);
        assert!(search.keep_first(&device, &uploaded).unwrap().kept().eq([0, 1, 2, 3, 5, 6]));
    }
    // A token is never white space.
    let tokens: [&[u32]; 4] = [&[], &[32], &[], &[32]];
    assert!(
        lcs::Search::new().cutoff(0.9).keep_first(&device, tokens).unwrap().kept().eq([0, 1, 2])
    );
}

#[test]
fn a_cutoff_on_the_wrong_scale_or_none_is_refused() {
    let refused = |mut search: Search| refusal(search.keep_first(&Device::cpu(), ["a", "b"]));
    assert!(
        refused(Search::new(Scorer::Ratio).cutoff(0.9)).ends_with("similarity of 0.9, pass 90")
    );
    assert!(refused(Search::new(Scorer::WRatio).cutoff(1.0)).ends_with("pass 100"));
    assert!(refused(Search::new(Scorer::Ratio)).contains("needs a cutoff"));
    assert!(refused(Search::new(Scorer::Jaro).cutoff(0.9).top(1)).contains("no top k"));
}
