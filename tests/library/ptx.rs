//! The checked-in PTX says what the Rust source means. The compiler has been seen to lose orderings.

use gpu_kernels::device::Module;

macro_rules! embed {
    ($($module:ident $name:literal,)*) => {
        [$(include_str!(concat!("../../host/ptx/", $name, ".ptx")),)*]
    };
}
const MODULES: &[&str] = &gpu_kernels::with_ptx_modules!(embed);
const SKIPLIST: &str = MODULES[Module::Skiplist as usize];
const WIDE_SKIPLIST: &str = MODULES[Module::WideSkiplist as usize];

fn modules() -> impl Iterator<Item = &'static str> {
    MODULES.iter().copied()
}

fn kernels(module: &str) -> impl Iterator<Item = (&str, &str)> {
    module.split(".visible .entry ").skip(1).map(|kernel| kernel.split_once('(').unwrap())
}

#[test]
fn every_kernel_takes_one_struct_and_calls_nothing() {
    for (name, body) in modules().flat_map(kernels) {
        assert_eq!(body.split_once(')').unwrap().0.matches(".param").count(), 1, "{name}");
        assert!(!body.contains("call") && !body.contains(".local"), "{name}");
    }
}

#[test]
fn every_atomic_names_its_ordering_and_has_gpu_scope() {
    let instructions = modules().flat_map(str::split_whitespace);
    let atomics: Vec<&str> =
        instructions.filter(|word| word.starts_with("atom.") || word.contains(".sys")).collect();
    assert!(!atomics.is_empty());
    for atomic in atomics {
        let scoped = |order| atomic.starts_with(&format!("atom.{order}.gpu.global."));
        let in_block = atomic.starts_with("atom.relaxed.cta.shared.");
        assert!(in_block || ["relaxed", "acquire", "acq_rel"].into_iter().any(scoped), "{atomic}");
    }
}

#[test]
fn links_are_published_with_release_and_followed_with_acquire() {
    for kernel in ["skiplist_insert", "skiplist_remove", "skiplist_apply", "skiplist_slow_path"] {
        let (_, body) = kernels(SKIPLIST).find(|&(name, _)| name == kernel).unwrap();
        assert!(
            body.contains("atom.acq_rel.gpu.global.cas")
                && body.contains("ld.acquire.gpu.global.v4"),
            "{kernel}"
        );
        assert!(!body.contains("atom.relaxed.gpu.global.cas"), "{kernel}");
        let (_, body) = kernels(WIDE_SKIPLIST).find(|&(name, _)| name == kernel).unwrap();
        assert!(body.contains("atom.acq_rel.gpu.global.cas") && body.contains("ld.acquire.gpu"));
        assert!(!body.contains("atom.relaxed.gpu.global.cas"), "{kernel}");
    }
}

#[test]
fn scores_are_rounded_at_each_operation_as_on_the_cpu() {
    let words =
        MODULES[Module::Text as usize..].iter().flat_map(|module| module.split_whitespace());
    let is_arithmetic = |word: &&str| {
        ["add.", "sub.", "mul.", "div.", "fma.", "mad."].iter().any(|op| word.starts_with(op))
    };
    let arithmetic: Vec<&str> =
        words.filter(|word| word.ends_with(".f64")).filter(is_arithmetic).collect();
    assert!(!arithmetic.is_empty());
    for word in arithmetic {
        assert!(
            word.contains(".rn.") && !word.starts_with("fma") && !word.starts_with("mad"),
            "{word}"
        );
    }
}

#[test]
fn every_carry_chain_is_whole() {
    let (mut open, mut chains) = (false, 0);
    let all: String = modules().collect();
    for line in all.lines() {
        match line.split(' ').next().unwrap() {
            "add.cc.u32" => assert!(!std::mem::replace(&mut open, true)),
            "addc.cc.u32" => assert!(open),
            "addc.u32" => chains += usize::from(std::mem::replace(&mut open, false)),
            // The compiler's own chains for `i128` must not come between the steps of ours.
            wide if wide.contains(".cc.") && wide.ends_with("64") => assert!(!open, "{line}"),
            other => assert!(
                !(other.contains(".cc") || open && (line.ends_with(':') || line.contains("bra"))),
                "{line}"
            ),
        }
    }
    assert_eq!(chains, all.matches("addc.u32").count());
    assert!(chains > 0);
}
