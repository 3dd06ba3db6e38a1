mod against_btree;
mod hard_keys;
mod memory;
mod mixed;
mod races;
mod ranges;
mod values;

#[path = "../../benches/keys.rs"]
mod keys;
