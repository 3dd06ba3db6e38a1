//! What tables refuse, and tables with nothing in them.

use warpwright::Device;
use warpwright::fuzzy::{Form, Metric, Scorer, Weights};
use warpwright::tables::{Clustering, Column, Linker, Records, TfIdf};

use crate::rig::{Rig, refusal};

on_every_backend!(tables_without_cells_have_no_pairs);

const NAMES: [&str; 2] = ["a", "b"];

fn one() -> Column<'static> {
    Column::within(&NAMES, Scorer::Ratio).unwrap()
}

fn two() -> Column<'static> {
    Column::between(&NAMES, &NAMES, Scorer::Ratio).unwrap()
}

#[test]
fn columns_and_keys_must_fit_together() {
    let records = |column| Records::new([column]).unwrap();
    assert!(refusal(Records::new([])).contains("a column"));
    assert!(refusal(Records::new([one(), two()])).contains("all between two"));
    assert!(
        refusal(Records::new([one(), Column::within(&["a"], Scorer::Ratio).unwrap()]))
            .contains("cells in a column")
    );
    for weight in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(refusal(Records::new([one().weight(weight)])).contains("weight"));
    }
    assert!(refusal(records(one()).block_by(&[Some(1)])).contains("keys"));
    assert!(refusal(records(two()).block_by(&[Some(1); 2])).contains("block_between"));
    assert!(refusal(records(one()).block_between(&[Some(1); 2], &[None; 2])).contains("block_by"));
    assert!(refusal(records(one()).counts(&[1])).contains("counts"));
    for scorer in [TfIdf::new(0), TfIdf::new(33), TfIdf::range(3, 2)] {
        assert!(refusal(Column::within(&NAMES, scorer)).contains("n-grams"));
    }
    assert!(refusal(Column::within(&[[1_u32]], TfIdf::new(3))).contains("tokens"));
    assert!(refusal(Column::within(&[[1_u32]], Scorer::TokenSetRatio)).contains("tokens"));
}

#[test]
fn each_call_refuses_options_that_it_cannot_take() {
    let cpu = Device::cpu();
    let [one, two] = [one(), two()].map(|column| Records::new([column]).unwrap());
    let dedupe = |mut linker: Linker, records| {
        refusal(linker.dedupe(&cpu, records, Clustering::Directional))
    };
    assert!(refusal(Linker::new().cutoff(85.0).link(&cpu, &two)).contains("from 0 to 1"));
    assert!(refusal(Linker::new().one_to_one().link(&cpu, &one)).contains("two tables"));
    assert!(dedupe(Linker::new(), &one).contains("a cutoff"));
    assert!(dedupe(Linker::new().cutoff(0.5).top(1), &one).contains("top k"));
    assert!(dedupe(Linker::new().cutoff(0.5), &two).contains("one table"));
    let unseen = one.clone().counts(&[1, 0]).unwrap();
    assert!(dedupe(Linker::new().cutoff(0.5), &unseen).contains("row 1"));
    let lopsided =
        Scorer::Metric(Metric::WeightedLevenshtein(Weights::new(1, 2, 1)), Form::Distance);
    let lopsided = Records::new([Column::within(&NAMES, lopsided).unwrap()]).unwrap();
    assert!(dedupe(Linker::new().cutoff(0.5), &lopsided).contains("symmetric"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux tells how much memory is left")]
fn every_pair_of_two_large_tables_is_refused_at_once() {
    let names = vec!["a"; 1 << 20];
    let records = Records::new([Column::between(&names, &names, TfIdf::new(3)).unwrap()]).unwrap();
    assert!(refusal(Linker::new().link(&Device::cpu(), &records)).contains("memory"));
}

fn tables_without_cells_have_no_pairs(rig: Rig) {
    let device = rig.device();
    for cells in [&[][..], &["", " "]] {
        let within = [Column::within(cells, TfIdf::new(3)), Column::within(cells, Scorer::Ratio)];
        let within = Records::new(within.map(Result::unwrap)).unwrap();
        let labels = Linker::new().cutoff(0.0).dedupe(&device, &within, Clustering::Connected);
        assert!(labels.unwrap().into_iter().eq(0..cells.len()));
        let between = [
            Column::between(&NAMES, cells, TfIdf::new(3)),
            Column::between(&NAMES, cells, Scorer::Ratio),
        ];
        let between = Records::new(between.map(Result::unwrap)).unwrap();
        let links = Linker::new().one_to_one().link(&device, &between).unwrap();
        assert!(links.is_empty() && links.columns == [[], []]);
    }
    // Each row has a cell, but they share neither a column nor a key.
    let columns = [["a", ""], ["", "a"]];
    let records =
        Records::new(columns.each_ref().map(|cells| Column::within(cells, TfIdf::new(1)).unwrap()))
            .unwrap();
    assert!(Linker::new().top(1).link(&device, &records).unwrap().is_empty());
    let apart = Records::new([one(), one()]).unwrap().block_by(&[Some(1), Some(2)]).unwrap();
    assert!(Linker::new().top(1).link(&device, &apart).unwrap().is_empty());
}
