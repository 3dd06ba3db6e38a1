//! Reading a column of numbers or times through Arrow's C interface, without a copy.

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayReader, ArrayRef, make_array};
use arrow_schema::{DataType, Field, TimeUnit};
use numpy::PyArray1;
use numpy::ndarray::ArrayView1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{Result, invalid};
use crate::threads::detached;
use crate::vector;

/// A chunk's elements as a NumPy array and, if it has a dictionary, the indices into them.
type ArrowChunk<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

/// The type of a column's elements, their time zone, its chunks, and the index of its first null.
type ArrowColumn<'py> = (String, Option<String>, Vec<ArrowChunk<'py>>, Option<usize>);

/// Reads a column. One that has a null comes without its chunks.
///
/// The type is named as in NumPy, except for "date32" and for "decimal" followed by the scale. The
/// chunks hold integers for times and dates, and raw bytes for decimals.
#[pyfunction]
pub fn arrow_column<'py>(column: &Bound<'py, PyAny>) -> Result<ArrowColumn<'py>> {
    let py = column.py();
    let (field, arrays) = import(column)?;
    let elements = match field.data_type() {
        DataType::Dictionary(_, elements) => elements,
        elements => elements,
    };
    let Some(name) = type_name(elements).filter(|_| field.extension_type_name().is_none()) else {
        let name = field.extension_type_name().map_or_else(|| elements.to_string(), String::from);
        return Err(
            PyTypeError::new_err(format!("a column of {name} has no numbers or times")).into()
        );
    };
    let zone = match elements {
        DataType::Timestamp(_, zone) => zone.as_deref().map(String::from),
        _ => None,
    };
    let mut chunks = Vec::new();
    chunks.try_reserve_exact(arrays.len())?;
    let mut before = 0;
    for array in arrays.iter().filter(|array| !array.is_empty()) {
        array.to_data().validate_full().map_err(invalid)?;
        if let Some(null) = first_null(array) {
            return Ok((name, zone, Vec::new(), Some(before + null)));
        }
        before += array.len();
        chunks.push(match array.as_any_dictionary_opt() {
            Some(coded) => (to_numpy(py, coded.values())?, Some(to_numpy(py, coded.keys())?)),
            None => (to_numpy(py, array)?, None),
        });
    }
    Ok((name, zone, chunks, None))
}

/// The field and the chunks of an object that has `__arrow_c_stream__` or `__arrow_c_array__`.
fn import(column: &Bound<'_, PyAny>) -> Result<(Field, Vec<ArrayRef>)> {
    if column.hasattr("__arrow_c_stream__")? {
        let capsule: Bound<'_, PyCapsule> =
            column.call_method0("__arrow_c_stream__")?.cast_into().map_err(PyErr::from)?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of that name holds a stream, which this marks as released.
        let reader =
            unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(invalid)?;
        let field = Field::clone(reader.field());
        return Ok((field, reader.collect::<std::result::Result<_, _>>().map_err(invalid)?));
    }
    let capsules: (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
        column.call_method0("__arrow_c_array__")?.extract()?;
    let schema = capsules.0.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = capsules.1.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: capsules of those names hold a schema, which is only read, and an array of that schema,
    // which this marks as released.
    unsafe {
        let field = Field::try_from(schema.as_ref()).map_err(invalid)?;
        let data = from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema.as_ref());
        Ok((field, vec![make_array(data.map_err(invalid)?)]))
    }
}

fn type_name(data_type: &DataType) -> Option<String> {
    let unit = |unit: &TimeUnit| match unit {
        TimeUnit::Second => "s",
        TimeUnit::Millisecond => "ms",
        TimeUnit::Microsecond => "us",
        TimeUnit::Nanosecond => "ns",
    };
    Some(match data_type {
        DataType::Boolean => "bool".into(),
        DataType::Null => "int64".into(),
        DataType::Date32 => "date32".into(),
        DataType::Date64 => "datetime64[ms]".into(),
        DataType::Timestamp(ticks, _) => format!("datetime64[{}]", unit(ticks)),
        DataType::Duration(ticks) => format!("timedelta64[{}]", unit(ticks)),
        DataType::Decimal32(_, scale)
        | DataType::Decimal64(_, scale)
        | DataType::Decimal128(_, scale)
        | DataType::Decimal256(_, scale) => format!("decimal{scale}"),
        number if number.is_numeric() => number.to_string().to_lowercase(),
        _ => return None,
    })
}

/// A dictionary's own nulls count too, where the chunk refers to them.
fn first_null(array: &dyn Array) -> Option<usize> {
    let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0)?;
    nulls.iter().position(|is_valid| !is_valid)
}

/// A NumPy array of the elements of a chunk that has no dictionary. It keeps their memory alive.
fn to_numpy<'py>(py: Python<'py>, array: &dyn Array) -> Result<Bound<'py, PyAny>> {
    if let Some(bits) = array.as_boolean_opt() {
        let flags = detached(py, || vector::from_fn(bits.len(), |i| bits.value(i)))?;
        return Ok(PyArray1::from_vec(py, flags).into_any());
    }
    let data_type = array.data_type();
    let width = data_type.primitive_width().ok_or_else(|| invalid("the column has no values"))?;
    let dtype = match data_type {
        _ if data_type.is_temporal() => format!("i{width}"),
        _ if data_type.is_integer() || data_type.is_floating() => {
            data_type.to_string().to_lowercase()
        }
        _ => format!("V{width}"),
    };
    let data = array.to_data();
    let bytes = data.buffers()[0].slice_with_length(data.offset() * width, data.len() * width);
    let owner = PyCapsule::new_with_value(py, bytes.clone(), c"warpwright.arrow_buffer")?;
    // SAFETY: the owner holds the memory, which Arrow never moves, and the package only reads it.
    let bytes =
        unsafe { PyArray1::borrow_from_array(&ArrayView1::from(&*bytes), owner.into_any()) };
    Ok(bytes.call_method1("view", (dtype,))?)
}
