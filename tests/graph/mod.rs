mod bad_input;
mod batches;
mod distribution;
mod fingerprint;
mod gather;
mod induced;
mod links;
mod neighbors;
mod network;
mod reindex;
mod scale;
mod training;
mod walks;

pub mod oracle;
