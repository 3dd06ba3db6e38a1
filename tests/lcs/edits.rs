//! A pair's edits are the fewest, and turn one sequence into the other.

use proptest::prelude::*;
use warpwright::Device;
use warpwright::lcs::{self, EditKind};

use super::plain;
use crate::rig::runner;

#[test]
fn edits_turn_a_into_b() {
    let device = Device::cpu();
    let property = |(a, b): (String, String)| {
        let common = lcs::subsequence(&device, &a, &b).unwrap();
        let (a, b): (Vec<char>, Vec<char>) = (a.chars().collect(), b.chars().collect());
        let mut made = Vec::new();
        let mut used = 0;
        for edit in common.edits() {
            made.extend_from_slice(&a[used..edit.a_position as usize]);
            prop_assert_eq!(made.len(), edit.b_position as usize);
            used = edit.a_position as usize + usize::from(edit.kind == EditKind::Delete);
            if edit.kind == EditKind::Insert {
                made.push(b[edit.b_position as usize]);
            }
        }
        prop_assert_eq!(&[&made, &a[used..]].concat(), &b);
        prop_assert_eq!(common.edits().count(), a.len() + b.len() - 2 * plain(&a, &b) as usize);
        Ok(())
    };
    runner(400).run(&("[abé]{0,8}", "[ab中]{0,8}"), property).unwrap();
    runner(10).run(&("[abé]{600,900}", "[ab中]{600,900}"), property).unwrap();
}
