//! What holds for every example.

use std::process::{Command, Stdio};

use super::{example, feed, run};

/// Each example with arguments that read stdin, and input for it.
const ALL: [(&str, &[&str], &str); 5] = [
    ("find_patterns", &["-", "--pattern", "AC"], "GACT\n"),
    ("lcs_judge", &["-"], "AC CA\n"),
    ("lcs_search", &["-"], "ab\nba\n"),
    ("skiplist_insert", &["-"], "1 2\n"),
    ("graphsage_sample", &["-", "--fanout", "1", "--seeds", "1"], "1 2\n"),
];

#[test]
fn help_names_the_back_ends() {
    for (name, ..) in ALL {
        let help = feed(example(name).arg("--help"), b"").output();
        assert!(
            ["--backend", "auto", "cpu", "cuda"].iter().all(|word| help.contains(word)),
            "{help}"
        );
    }
}

#[test]
fn auto_keeps_small_jobs_on_the_cpu() {
    for (name, arguments, input) in ALL {
        let ran = feed(example(name).args(arguments), input.as_bytes());
        assert!(ran.err.contains("since the job is small"), "{ran:?}");
        assert_eq!(ran.output(), run(&format!("{name} {}", arguments.join(" ")), input).output());
    }
}

#[test]
fn auto_keeps_a_long_jaro_pair_on_the_cpu() {
    let line = "abcdefghij".repeat(50_000) + "\n";
    let arguments = ["-", "--scorer", "jaro-winkler"];
    let ran = feed(example("lcs_search").args(arguments), line.repeat(2).as_bytes());
    let pairs = ran.noting("since the job is small");
    assert!(pairs.ends_with("1\t2\t1.000000\n"), "{pairs}");
}

#[test]
fn auto_asks_for_the_gpu_for_a_large_job() {
    // The lengths rule these pairs out, which the estimate does not count on.
    let input = ["a".repeat(1 << 17), "b".repeat(1 << 20)].join("\n");
    let mut search = example("lcs_search");
    let ran =
        feed(search.args(["-", "--cutoff", "0.5"]).env("RAYON_NUM_THREADS", "1"), input.as_bytes());
    let device =
        if cfg!(feature = "_gpu-tests") { "device: NVIDIA" } else { "since no GPU can be used" };
    assert_eq!(ran.noting(device).lines().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error() {
    let inputs = [
        ("lcs_judge", "ab ".repeat(100).replace(' ', &"c".repeat(2 << 20))),
        ("lcs_search", "a\n".repeat(20 << 20)),
        ("skiplist_insert", "1\n".repeat(40 << 20)),
        ("graphsage_sample", "1 2\n".repeat(30 << 20)),
    ];
    for (name, input) in inputs {
        let mut limited = Command::new("sh");
        limited
            .args(["-c", r#"ulimit -d 200000; exec "$0" - --backend cpu "$@""#])
            .arg(example(name).get_program())
            .args((name == "graphsage_sample").then_some("--fanout=1"));
        limited.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        feed(limited.env("RAYON_NUM_THREADS", "2"), input.as_bytes()).fails_with("memory");
    }
}

#[test]
fn cuda_never_falls_back() {
    let missing = if cfg!(feature = "_gpu-tests") {
        "no NVIDIA GPU was found"
    } else {
        "CUDA is unavailable"
    };
    for (name, arguments, input) in ALL {
        let ran = feed(
            example(name)
                .args(arguments)
                .args(["--backend", "cuda"])
                .env("CUDA_VISIBLE_DEVICES", ""),
            input.as_bytes(),
        );
        assert_eq!(ran.fails_with(missing), "");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for (name, arguments, input) in ALL {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = feed(example(name).args(arguments).stdout(writer), input.as_bytes());
        assert!(ran.code == Some(0) && !ran.err.contains("error"), "{ran:?}");
    }
}

#[test]
fn a_missing_file_is_named() {
    for (name, arguments, _) in ALL {
        feed(example(name).arg("no-such-file").args(&arguments[1..]), b"")
            .fails_with("cannot open no-such-file");
    }
}
