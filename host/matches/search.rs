//! The searches that group or drop records. Equal records are compared with the others once.

use std::ops::ControlFlow;

use gpu_kernels::index::signature::NO_KEY;

use super::{Groups, KeepFirst};
use crate::text::{Candidates, Collection, Scale, Scoring, Search};
use crate::{Device, Error, Result, reserve};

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
        copies.iter().try_for_each(|&[first, copy]| groups.add(first as usize, copy as usize))?;
        Ok(groups)
    }

    /// As [`keep_first`](Self::keep_first), for the same candidates.
    pub fn keep_first_of(&mut self, device: &Device, all: &Candidates) -> Result<KeepFirst> {
        let mut filter = KeepFirst::new(all.queries.count())?;
        let copies = self.link(device, all, &mut |a, b| filter.add(a, b))?;
        copies.into_iter().for_each(|[_, copy]| filter.drop_copy(copy as usize));
        Ok(filter)
    }

    /// Refuses the searches whose matches say nothing about duplicates. Returns the scorer's scale.
    fn check_linking(&self, all: &Candidates) -> Result<Scale> {
        let needs =
            |what| Err(Error::invalid(format!("grouping or dropping records needs {what}")));
        let (Some(cutoff), None) = (self.cutoff, self.top) else {
            return needs("a cutoff, and no top k");
        };
        let scale @ Scale { top, is_distance } = self.method(all)?.cutoff.scale;
        if !all.is_within() {
            return needs("the candidates within one collection");
        } else if !self.scorer.is_symmetric() {
            return needs("a symmetric scorer: give insertions and deletions the same weight");
        } else if top.is_infinite() || is_distance || cutoff == 0.0 || cutoff > top / 100.0 {
            return Ok(scale);
        }
        let meant = (cutoff * 1e8).round() / 1e6;
        let advice = format!(": for a similarity of {cutoff}, pass {meant}");
        Err(Error::invalid(format!(
            "the cutoff is {cutoff} on a scale of 0 to {top}, so nearly all records would match{}",
            if top == 100.0 { &advice } else { "" }
        )))
    }

    /// Hands `add` each pair of records that match and are not blank, in order. It leaves out the copies of
    /// a record that match it, and returns each with that record.
    fn link(
        &mut self,
        device: &Device,
        all: &Candidates,
        add: &mut dyn FnMut(usize, usize) -> Result<()>,
    ) -> Result<Vec<[u32; 2]>> {
        device.check_process()?;
        let scale = self.check_linking(all)?;
        let on_host = all.queries.check_device(device).and_then(|()| all.queries.to_host())?;
        let keys = all.blocks.as_ref().map(|blocks| blocks.keys(0));
        let mut records = on_host.not_blank()?;
        records.retain(|&record| keys.is_none_or(|keys| keys[record as usize] != NO_KEY));
        let firsts = on_host.first_equal(&records, keys)?;
        let with_first = |at: usize| [records[firsts[at] as usize], records[at]];
        let mut copies = reserve::from_fn(records.len(), with_first)?;
        copies.retain(|[first, copy]| first != copy);
        if scale.top.is_infinite() && !scale.is_distance {
            // By a similarity that counts, a record can be too short to match itself.
            let mut repeated = reserve::from_fn(copies.len(), |at| copies[at][0])?;
            repeated.sort_unstable();
            repeated.dedup();
            let texts = on_host.select(reserve::to_vec(&repeated)?)?;
            let mut search = self.cutoff.into_iter().fold(Search::by(self.scorer), Search::cutoff);
            let own = search.scores(device, &Candidates::zip_views(texts.clone(), texts))?;
            copies.retain(|[first, _]| own[repeated.partition_point(|one| one < first)].is_some());
        }
        let mut left_out = copies.iter().peekable();
        records.retain(|&record| left_out.next_if(|[_, copy]| *copy == record).is_none());

        let is_all = records.len() == on_host.count();
        let some = if is_all { all.clone() } else { all.within_some(&on_host, &records)? };
        self.find(device, &some, &mut |found| {
            let record = |index: u32| records[index as usize] as usize;
            found.iter().try_for_each(|one| add(record(one.query), record(one.target)))?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(copies)
    }
}
