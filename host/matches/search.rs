//! The searches that group or drop records. Equal records are compared with the others once.

use std::ops::ControlFlow;

use gpu_kernels::index::signature::NO_KEY;

use super::{Groups, KeepFirst};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::reserve;
use crate::text::{Candidates, Collection, Scoring, Search};

impl<S: Scoring> Search<'_, S> {
    /// The groups of `records` that chains of matches connect.
    ///
    /// A record that is empty or only white space matches nothing: it says nothing about what it
    /// stands for, although most scorers take two such records for equal.
    ///
    /// # Errors
    ///
    /// The search needs a cutoff and no top k. A cutoff in the lowest hundredth of a similarity's scale, such as
    /// 0.9 of 100, would join nearly all records, and is refused. So is a scorer that is not symmetric.
    pub fn groups(&mut self, device: &Device, records: impl Collection) -> Result<Groups> {
        device.check_process()?;
        self.groups_of(device, &Candidates::within(&records)?)
    }

    /// The `records` that match no earlier one that is kept. Blank records and errors are as for
    /// [`groups`](Self::groups), so every blank record is kept.
    pub fn keep_first(&mut self, device: &Device, records: impl Collection) -> Result<KeepFirst> {
        device.check_process()?;
        self.keep_first_of(device, &Candidates::within(&records)?)
    }

    /// As [`groups`](Self::groups), for [`Candidates::within`] or [`Candidates::within_by`].
    pub fn groups_of(&mut self, device: &Device, all: &Candidates) -> Result<Groups> {
        let mut groups = Groups::new(all.queries.count())?;
        let copies = self.link(device, all, &mut |a, b| groups.add(a, b))?;
        copies
            .into_iter()
            .try_for_each(|[first, copy]| groups.add(first as usize, copy as usize))?;
        Ok(groups)
    }

    /// As [`keep_first`](Self::keep_first), for the same candidates.
    pub fn keep_first_of(&mut self, device: &Device, all: &Candidates) -> Result<KeepFirst> {
        let mut filter = KeepFirst::new(all.queries.count())?;
        let copies = self.link(device, all, &mut |a, b| filter.add(a, b))?;
        copies.into_iter().for_each(|[_, copy]| filter.drop_copy(copy as usize));
        Ok(filter)
    }

    /// Hands `add` each pair of records that match and are not blank, in order. It leaves out the copies of
    /// a record that match it, and returns each with that record.
    fn link(
        &mut self,
        device: &Device,
        all: &Candidates,
        add: &mut dyn FnMut(usize, usize) -> Result<()>,
    ) -> Result<Vec<[u32; 2]>> {
        let (Some(cutoff), None) = (self.cutoff, self.top) else {
            return Err(Error::invalid(
                "grouping or dropping records needs a cutoff, and no top k",
            ));
        };
        device.check_process()?;
        if !all.is_within() {
            return Err(Error::invalid(
                "grouping or dropping records needs the candidates within one collection",
            ));
        }
        let scale = self.method(all)?.cutoff.scale;
        if scale.top.is_finite()
            && !scale.is_distance
            && cutoff > 0.0
            && cutoff <= scale.top / 100.0
        {
            let advice = match scale.top {
                100.0 => {
                    format!(": for a similarity of {cutoff}, pass {}", (cutoff * 1e8).round() / 1e6)
                }
                _ => String::new(),
            };
            return Err(Error::invalid(format!(
                "the cutoff is {cutoff} on a scale of 0 to {}, so nearly all records would match{advice}",
                scale.top
            )));
        }
        if !self.scorer.is_symmetric() {
            return Err(Error::invalid(
                "grouping or dropping records needs a symmetric scorer: give insertions and deletions the same weight",
            ));
        }
        all.queries.check_device(device)?;
        let on_host = all.queries.to_host()?;
        let keys = all.blocks.as_ref().map(|blocks| blocks.keys(0));
        let mut records = on_host.not_blank()?;
        if let Some(keys) = keys {
            records.retain(|&record| keys[record as usize] != NO_KEY);
        }
        let firsts = on_host.first_equal(&records, keys)?;

        let mut is_copy = reserve::from_fn(records.len(), |at| firsts[at] as usize != at)?;
        if scale.top.is_infinite() && !scale.is_distance {
            // By a similarity that counts, a record can be too short to match itself.
            let mut repeated =
                reserve::from_fn(
                    records.len(),
                    |at| if is_copy[at] { firsts[at] } else { u32::MAX },
                )?;
            repeated.sort_unstable();
            repeated.dedup();
            repeated.pop_if(|first| *first == u32::MAX);
            let texts = on_host
                .select(reserve::from_fn(repeated.len(), |i| records[repeated[i] as usize])?)?;
            let own = Search::by(self.scorer)
                .cutoff(cutoff)
                .scores(device, &Candidates::zip_views(texts.clone(), texts))?;
            for (is_copy, first) in is_copy.iter_mut().zip(&firsts) {
                *is_copy &= repeated.binary_search(first).is_ok_and(|at| own[at].is_some());
            }
        }
        let mut copies = Vec::new();
        let mut compared = Vec::new();
        for (at, &record) in records.iter().enumerate() {
            match is_copy[at] {
                true => reserve::push(&mut copies, [records[firsts[at] as usize], record]),
                false => reserve::push(&mut compared, record),
            }?;
        }

        let some = if compared.len() == on_host.count() {
            all.clone()
        } else {
            all.within_some(&on_host, &compared)?
        };
        self.find(device, &some, &mut |found| {
            let record = |index: u32| compared[index as usize] as usize;
            found.iter().try_for_each(|one| add(record(one.query), record(one.target)))?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(copies)
    }
}
