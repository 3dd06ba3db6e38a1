//! Loops on all threads. Their tasks' types are erased, so that rayon's code is compiled once, and not for each of
//! hundreds of kernels and element types.

use gpu_kernels::device::Span;
use rayon::prelude::*;

/// Runs `task` for each index below `count`.
pub(crate) fn in_parallel(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count <= 1 {
        (0..count).for_each(task);
    } else {
        (0..count).into_par_iter().for_each(task);
    }
}

/// Gives `task` each chunk of `items`, of which all but the last have `each`, and the index of its first.
pub(crate) fn in_chunks<T: Send>(
    items: &mut [T],
    each: usize,
    task: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    let len = items.len();
    let bytes = Span::<u8>::new(items.as_mut_ptr().cast(), size_of_val(items));
    in_parallel(len.div_ceil(each), &|nth| {
        let first = nth * each;
        // SAFETY: the chunks are separate parts of `items`, which is borrowed until all tasks have ended.
        task(first, unsafe {
            std::slice::from_raw_parts_mut(
                bytes.start().cast::<T>().add(first),
                each.min(len - first),
            )
        });
    });
}
