//! The calls that every public `Search` has.

/// Goes in the `impl<'a>` of a `Search` that has its `settings`. Its method `find` appends matches to
/// a vector, and shows that to a callback after each block.
macro_rules! search_calls {
    () => {
        /// Keeps only the `k` most similar targets of each query.
        pub fn top(mut self, k: usize) -> Self {
            self.settings.top = Some(k);
            self
        }

        /// Calls `callback` after each block of work, which is a few times a second.
        pub fn progress(self, mut callback: impl FnMut(Progress) + Send + 'a) -> Self {
            self.try_progress(move |progress| {
                callback(progress);
                ControlFlow::Continue(())
            })
        }

        /// As [`progress`](Search::progress), which it replaces, with a callback that can stop the
        /// search. The search then returns [`Error::Cancelled`](crate::Error::Cancelled).
        pub fn try_progress(
            mut self,
            callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a,
        ) -> Self {
            self.settings.progress = Some(Box::new(callback));
            self
        }

        /// Compares each query with each target.
        pub fn run<Q: Collection>(
            &mut self,
            device: &Device,
            queries: Q,
            targets: impl Collection<Symbol = Q::Symbol>,
        ) -> Result<Vec<Match>> {
            device.call(|| self.collect(device, Compared::two(queries.view()?, targets.view()?)))
        }

        /// Compares a collection with itself. Each pair is reported once, with `query < target`. With
        /// [`top`](Search::top), each sequence instead gets its best matches among all the others.
        pub fn run_within(
            &mut self,
            device: &Device,
            sequences: impl Collection,
        ) -> Result<Vec<Match>> {
            device.call(|| self.collect(device, Compared::within(sequences.view()?)))
        }

        /// As [`run`](Search::run), in bounded memory however many pairs match: `receive` gets the
        /// matches in order, some whole queries at a time, and can stop the search.
        pub fn stream<Q: Collection>(
            &mut self,
            device: &Device,
            queries: Q,
            targets: impl Collection<Symbol = Q::Symbol>,
            mut receive: impl FnMut(&[Match]) -> ControlFlow<()>,
        ) -> Result<()> {
            device.call(|| {
                self.deliver(device, Compared::two(queries.view()?, targets.view()?), &mut receive)
            })
        }

        /// As [`run_within`](Search::run_within), delivered as by [`stream`](Search::stream).
        pub fn stream_within(
            &mut self,
            device: &Device,
            sequences: impl Collection,
            mut receive: impl FnMut(&[Match]) -> ControlFlow<()>,
        ) -> Result<()> {
            device.call(|| self.deliver(device, Compared::within(sequences.view()?), &mut receive))
        }

        fn collect(&mut self, device: &Device, compared: Compared) -> Result<Vec<Match>> {
            let mut all = Vec::new();
            self.find(device, compared, &mut all, &mut |_| ControlFlow::Continue(()))?;
            Ok(all)
        }

        fn deliver(
            &mut self,
            device: &Device,
            compared: Compared,
            receive: &mut dyn FnMut(&[Match]) -> ControlFlow<()>,
        ) -> Result<()> {
            self.find(device, compared, &mut Vec::new(), &mut |some| {
                let flow = receive(some);
                some.clear();
                flow
            })
        }
    };
}
pub(crate) use search_calls;
