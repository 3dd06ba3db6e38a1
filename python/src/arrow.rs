//! Reading a column of strings through Arrow's C interface.

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayAccessor, ArrayRef};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{Result, invalid};

/// The rows of a dictionary whose keys are copied at a time.
const SLICE_ROWS: usize = 1 << 16;

/// The chunks of the stream in a capsule from `__arrow_c_stream__`.
pub fn chunks(capsule: &Bound<'_, PyCapsule>) -> Result<Vec<ArrayRef>> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of that name holds a stream, which this marks as released.
    let reader = unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(invalid)?;
    reader.collect::<std::result::Result<_, _>>().map_err(invalid)
}

/// Shows `visit` each string of a column, and returns whether it is one of strings.
pub fn for_each_string(
    chunks: &[ArrayRef],
    visit: &mut impl FnMut(Option<&str>) -> Result<()>,
) -> Result<bool> {
    for chunk in chunks {
        let values = chunk.as_any_dictionary_opt().map_or(chunk, |dictionary| dictionary.values());
        let Some(value) = strings(values) else { return Ok(false) };
        // The C interface checks nothing, and a file can hold offsets or bytes that are not valid.
        let checked = chunk.to_data().validate_full();
        checked.map_err(|error| invalid(format!("the column is not valid text: {error}")))?;
        for first in (0..chunk.len()).step_by(SLICE_ROWS) {
            let slice = chunk.slice(first, SLICE_ROWS.min(chunk.len() - first));
            let dictionary = slice.as_any_dictionary_opt().filter(|_| !values.is_empty());
            let keys = dictionary.map(|dictionary| dictionary.normalized_keys());
            for row in 0..slice.len() {
                let index = || keys.as_ref().map_or(first + row, |keys| keys[row]);
                visit(slice.is_valid(row).then(|| value(index())).flatten())?;
            }
        }
    }
    Ok(true)
}

type StringAt<'a> = Box<dyn Fn(usize) -> Option<&'a str> + 'a>;

/// A way to get each string of an array, or `None` if it has another type.
fn strings(array: &dyn Array) -> Option<StringAt<'_>> {
    fn at<'a>(array: impl ArrayAccessor<Item = &'a str> + 'a) -> StringAt<'a> {
        Box::new(move |index| array.is_valid(index).then(|| array.value(index)))
    }
    (array.as_string_opt::<i32>().map(at))
        .or_else(|| array.as_string_opt::<i64>().map(at))
        .or_else(|| array.as_string_view_opt().map(at))
}
