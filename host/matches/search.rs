//! The searches that group or drop records.

use std::ops::ControlFlow;

use super::{Groups, KeepFirst};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::text::{Candidates, Collection, Scoring, Search};

impl<S: Scoring> Search<'_, S> {
    /// The groups of `records` that chains of matches connect.
    ///
    /// A record that is empty or only white space matches nothing: it says nothing about what it
    /// stands for, although most scorers take two such records for equal.
    ///
    /// # Errors
    ///
    /// The search needs a cutoff and no top k. On a scale of 0 to 100, a cutoff such as 0.9 would join
    /// nearly all records, and is refused.
    pub fn groups(&mut self, device: &Device, records: impl Collection) -> Result<Groups> {
        let all = Candidates::within(&records)?;
        let mut groups = Groups::new(all.queries.count())?;
        self.link(device, all, &mut |a, b| groups.add(a, b)).map(|()| groups)
    }

    /// The `records` that match no earlier one that is kept. Blank records and errors are as for
    /// [`groups`](Self::groups), so every blank record is kept.
    pub fn keep_first(&mut self, device: &Device, records: impl Collection) -> Result<KeepFirst> {
        let all = Candidates::within(&records)?;
        let mut filter = KeepFirst::new(all.queries.count())?;
        self.link(device, all, &mut |a, b| filter.add(a, b)).map(|()| filter)
    }

    /// Hands `add` each pair of records that match and are not blank, in order.
    fn link(
        &mut self,
        device: &Device,
        mut all: Candidates,
        add: &mut dyn FnMut(usize, usize) -> Result<()>,
    ) -> Result<()> {
        let (Some(cutoff), None) = (self.cutoff, self.top) else {
            return Err(Error::invalid(
                "grouping or dropping records needs a cutoff, and no top k",
            ));
        };
        if self.method(&all)?.cutoff.scale.top == 100.0 && cutoff > 0.0 && cutoff <= 1.0 {
            return Err(Error::invalid(format!(
                "the cutoff is {cutoff} on a scale of 0 to 100, so nearly all records would match: \
                 for a similarity of {cutoff}, pass {}",
                (cutoff * 1e8).round() / 1e6
            )));
        }
        all.queries.check_device(device)?;
        let on_host = all.queries.to_host()?;
        let records = on_host.not_blank()?;
        if records.len() < on_host.count() {
            let chosen = crate::reserve::from_fn(records.len(), |i| records[i])?;
            all = Candidates::within_view(on_host.select(chosen)?);
        }
        self.find(device, &all, &mut |_, found| {
            let record = |index: u32| records[index as usize] as usize;
            found.iter().try_for_each(|one| add(record(one.query), record(one.target)))?;
            Ok(ControlFlow::Continue(()))
        })
    }
}
