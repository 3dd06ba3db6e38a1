mod bad_input;
mod batches;
mod distribution;
mod gather;
mod neighbors;
mod reindex;
mod scale;

pub mod oracle;
