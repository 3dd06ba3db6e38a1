//! A result that the host has no memory for is an error.

use warpwright::_internal::fits_host;
use warpwright::lcs::{self, Search};
use warpwright::prepare::{self, Vocabulary};
use warpwright::skiplist::SkipMap;
use warpwright::{Device, Error, Result};

use crate::rig::in_own_process;

/// Runs `call` with at most `bytes` of address space beyond what is in use.
fn runs_out<T>(bytes: u64, call: impl FnOnce() -> Result<T>) {
    let status = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = status.split(' ').next().unwrap().parse().unwrap();
    let set = |rlim_cur| {
        let limit = libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call reads one limit.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    };
    // SAFETY: the call only reads a constant.
    set(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64 + bytes);
    let error = call().err();
    set(libc::RLIM_INFINITY);
    assert!(matches!(error, Some(Error::OutOfHostMemory { needed: 1.., .. })), "{error:?}");
}

#[test]
fn results_too_large_for_the_host() {
    in_own_process(|| {
        let device = Device::cpu();
        let strings = vec!["a"; 30_000];
        let matrix = lcs::matrix(&device, &strings[..6000], &strings[..6000]).unwrap();
        runs_out(64 << 20, || matrix.to_vec());
        runs_out(400 << 20, || Search::new().run_within(&device, &strings));

        let map = SkipMap::from_entries(&device, [1_u32], [1_u64]).unwrap();
        let lookup = map.get(vec![1; 10 << 20]).unwrap();
        runs_out(128 << 20, || lookup.to_vec());
        let empty = vec![[0_u8; 0]; 1 << 30];
        runs_out(64 << 20, || lcs::scores(&device, &empty, &empty));
        let text = "é".repeat(40 << 20);
        runs_out(64 << 20, || lcs::subsequence(&device, &text, "é"));
        runs_out(64 << 20, || prepare::simple(&[&text]));
        runs_out(64 << 20, || prepare::rouge(&[&text]));
        let mut vocabulary = Vocabulary::new();
        runs_out(64 << 20, || vocabulary.encode(&["first", &text]));
        assert_eq!((vocabulary.len(), vocabulary.id("first")), (0, None));
        assert_eq!(lcs::score(&device, "ab", "b").unwrap().lcs, 1);
    });
}

#[test]
fn more_than_the_machine_has_is_refused() {
    let info = std::fs::read_to_string("/proc/meminfo").unwrap();
    let kib = |name: &str| -> usize {
        let line = info.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    let machine = (kib("MemTotal:") + kib("SwapTotal:")) << 10;
    fits_host(machine / 8).unwrap();
    assert!(fits_host(machine).is_err());
    let error = fits_host(1 << 44).err();
    assert!(matches!(error, Some(Error::OutOfHostMemory { needed, .. }) if needed == 1 << 44));

    let strings = vec!["a"; 1 << 21];
    let error = lcs::matrix(&Device::cpu(), &strings, &strings).err();
    assert!(matches!(error, Some(Error::OutOfMemory { .. })), "{error:?}");
}

#[test]
fn matches_that_cannot_fit_are_refused_before_the_work() {
    let strings = vec!["a"; 1 << 21];
    for top in [None, Some(1 << 20)] {
        let search = Search::new().progress(|_| -> () { panic!("the search has begun") });
        let error =
            top.into_iter().fold(search, Search::top).run_within(&Device::cpu(), &strings).err();
        assert!(matches!(error, Some(Error::OutOfHostMemory { .. })), "{error:?}");
    }
}
