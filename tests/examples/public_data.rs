//! Known answers on public data. docs/architecture.md says which files WARPWRIGHT_DATA must hold.

use std::collections::BTreeSet;
use std::fs;

use rapidfuzz::distance::lcs_seq;
use readers::graph::Column::{Dst, Src, Type, Weight};
use readers::graph::{Reading, edges};
use readers::{input, records, text};

use super::{Scratch, run};
use crate::graph::oracle::{EdgeList, MODES};
use crate::rig::{Rig, public_data};

fn open(name: &str) -> input::Bytes {
    input::open(public_data(name).as_ref()).unwrap()
}

fn read(name: &str) -> String {
    text::read(open(name)).unwrap()
}

fn genomes(name: &str) -> Vec<records::Record> {
    let mut records = records::read(&read(&format!("sequences/{name}")), false, false).unwrap();
    records.iter_mut().for_each(|record| record.text.make_ascii_uppercase());
    records
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn the_judge_gives_the_known_lengths() {
    let names =
        ["MT-human.fa", "MT-orang.fa", "phage.fa", "phage-60.fa", "chr1m.fa", "chr1m-90.fa"];
    assert_eq!(
        run("lcs_judge", names.map(|name| genomes(name).remove(0).text).join("\n")).output(),
        "13966\n67393\n929785\n"
    );

    let pairs =
        fs::read_to_string(public_data("sequences/wfa.utest.seq")).unwrap().replace(['<', '>'], "");
    let lens: Vec<usize> = pairs.lines().map(str::len).collect();
    let scores = fs::read_to_string(public_data("sequences/test.score.indel.alg")).unwrap();
    let distances =
        scores.lines().map(|line| line.split('\t').next().unwrap().parse::<usize>().unwrap());
    let expected: Vec<String> = lens
        .chunks(2)
        .zip(distances)
        .map(|(pair, distance)| ((pair[0] + pair[1] - distance) / 2).to_string())
        .collect();
    assert_eq!(expected.len(), 305);
    assert!(run("lcs_judge", pairs).output().lines().eq(&expected));
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn the_32_mers_of_a_chromosome_as_keys() {
    let code = |key: u64, base: &u8| {
        key << 2 | b"ACGT".iter().position(|other| other == base).unwrap() as u64
    };
    let keys: Vec<u64> = genomes("chr1m.fa")[0]
        .text
        .as_bytes()
        .windows(32)
        .map(|mer| mer.iter().fold(0, code))
        .collect();
    let lines = |keys: &mut dyn Iterator<Item = &u64>| {
        keys.map(|key| format!("{key}\n")).collect::<String>()
    };
    let output = Scratch::new("");
    let counts =
        run(&format!("skiplist_insert - --output {output}"), lines(&mut keys.iter())).output();
    assert_eq!(counts, "keys: 999969\ndistinct: 997082\nfound: 999969\n");
    assert!(
        fs::read_to_string(&output.0).unwrap()
            == lines(&mut BTreeSet::from_iter(&keys).into_iter())
    );
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn viral_genomes_against_each_other() {
    // All 418 are 78 trillion cells, which is for the GPU.
    let all = &genomes("ncov.fa.gz")[..if cfg!(feature = "_gpu-tests") { 418 } else { 12 }];
    let first_few = Scratch::new(
        all.iter().map(|genome| format!(">{}\n{}\n", genome.name, genome.text)).collect::<String>(),
    );
    let file =
        if all.len() == 418 { public_data("sequences/ncov.fa.gz") } else { first_few.to_string() };
    let table = run(&format!("lcs_search {file}"), "").output();
    let pairs: Vec<_> =
        (0..all.len()).flat_map(|a| (a + 1..all.len()).map(move |b| (&all[a], &all[b]))).collect();
    assert_eq!(table.lines().count(), 1 + pairs.len());
    for (row, (a, b)) in table.lines().skip(1).zip(&pairs).step_by(pairs.len() / 40) {
        let lcs = lcs_seq::similarity(a.text.bytes(), b.text.bytes());
        assert_eq!(
            row,
            format!(
                "{}\t{}\t{lcs}\t{:.6}",
                a.name,
                b.name,
                2.0 * lcs as f64 / (a.text.len() + b.text.len()) as f64
            )
        );
    }
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn similar_places_and_genomes() {
    let files = [
        ("strings/places.txt.gz", 0.9, 181_207),
        ("strings/places-scripts.txt.gz", 0.9, 7799),
        ("sequences/ncov.fa.gz", 0.995, 41_333),
    ];
    for (name, cutoff, pairs) in files {
        let table =
            run(&format!("lcs_search {} --cutoff {cutoff}", public_data(name)), "").output();
        assert_eq!(table.lines().count(), 1 + pairs, "{name}");
    }
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn four_graphs() {
    let files = [
        ("cora.edges.tsv", &[Src, Dst][..], [2708, 10_858, 1]),
        ("email-Eu-core.csv", &[Src, Dst, Weight], [1005, 25_571, 1]),
        ("netscience.csv", &[Src, Dst, Weight], [1461, 5484, 1]),
        ("wn18rr.train.tsv", &[Src, Type, Dst], [40_559, 86_835, 11]),
    ];
    for (name, columns, counts) in files {
        let reading = Reading { columns: columns.to_vec(), ..Reading::default() };
        let list = edges::read(open(&format!("graphs/{name}")), &reading).unwrap();
        let edge = |i: usize| {
            (
                list.sources[i],
                list.targets[i],
                list.types.get(i).copied().unwrap_or(0),
                list.weights.get(i).copied().unwrap_or(1.0),
            )
        };
        let edges = EdgeList::new((0..list.sources.len()).map(edge));
        let graph = edges
            .build(&if cfg!(feature = "_gpu-tests") { Rig::Cuda } else { Rig::Emulator }.device());
        assert_eq!([graph.node_count(), graph.edge_count(), graph.type_count()], counts);
        let nodes = graph.node_ids().to_vec().unwrap();
        for mode in MODES {
            edges.check_hop(&graph, &nodes, &vec![Some(3); graph.type_count()], mode);
            edges.check_batch(&graph, &nodes[..64], &[Some(15), Some(10), Some(5)], mode);
        }
    }
}

/// Checks that `options` print the `expected` rows for a graph, given the fields of each of its lines.
fn check_rows(name: &str, options: &str, expected: impl Fn(&[&str]) -> Option<String>) {
    let path = public_data(&format!("graphs/{name}"));
    let file = flate2::read::GzDecoder::new(fs::File::open(&path).unwrap());
    let text = std::io::read_to_string(file).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('%'));
    let mut expected: Vec<String> =
        lines.filter_map(|line| expected(&line.split([',', ' ']).collect::<Vec<_>>())).collect();
    let table = run(&format!("graphsage_sample {path} --fanout all {options}"), "").output();
    let mut rows: Vec<&str> = table.lines().skip(1).collect();
    expected.sort();
    rows.sort();
    assert!(rows.len() > 100);
    assert_eq!(rows, expected);
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn routes_between_named_airports() {
    check_rows("routes.csv.gz", "--columns type,_,src,_,dst --seeds LHR,NAN", |route| {
        ["LHR", "NAN"]
            .contains(&route[2])
            .then(|| format!("1\t{}\t{}\t{}", route[2], route[4], route[0]))
    });
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn messages_until_a_time() {
    let options = "--columns src,dst,_,time --until 1084000000 --seeds 9";
    check_rows("ucsocial.konect.gz", options, |message| {
        (message[0] == "9" && message[3].parse::<i64>().unwrap() <= 1_084_000_000)
            .then(|| format!("1\t9\t{}\t0", message[1]))
    });
}
