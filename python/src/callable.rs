//! The type of our scorers, which Python calls by the vectorcall protocol.
//!
//! A short pair takes less time than building a tuple of its arguments does. PyO3's classes are called with one,
//! so this type is made through the C API. The protocol's flag is in the stable ABI from Python 3.12, and has the
//! same meaning in 3.11.

use std::ffi::{c_int, c_uint, c_ulong, c_void};
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use pyo3::exceptions::PyRuntimeError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::error::Result;
use crate::pair::Call;
use crate::scorer::{Row, row};

const HAVE_VECTORCALL: c_ulong = 1 << 11;

#[repr(C)]
struct ScorerObject {
    header: PyObject,
    call: unsafe extern "C" fn(
        *mut PyObject,
        *const *mut PyObject,
        usize,
        *mut PyObject,
    ) -> *mut PyObject,
    dict: *mut PyObject,
    weak_references: *mut PyObject,
    row: &'static Row,
}

/// The type. Its objects have a `__dict__`, only [`new_scorer`] makes them, and they are never freed.
pub fn scorer_type(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static TYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make = || {
        let offset = |name: &'static std::ffi::CStr, offset: usize| ffi::PyMemberDef {
            name: name.as_ptr(),
            type_code: ffi::Py_T_PYSSIZET,
            offset: offset as isize,
            flags: ffi::Py_READONLY,
            doc: std::ptr::null(),
        };
        let members = Box::leak(Box::new([
            offset(c"__vectorcalloffset__", offset_of!(ScorerObject, call)),
            offset(c"__dictoffset__", offset_of!(ScorerObject, dict)),
            offset(c"__weaklistoffset__", offset_of!(ScorerObject, weak_references)),
            ffi::PyMemberDef::default(),
        ]));
        // `functools.wraps` copies the description of a scorer's scale from here.
        let dict = ffi::PyGetSetDef {
            name: c"__dict__".as_ptr(),
            get: Some(ffi::PyObject_GenericGetDict),
            ..Default::default()
        };
        let properties = Box::leak(Box::new([dict, ffi::PyGetSetDef::default()]));
        let slot = |slot: c_int, pfunc: *mut c_void| ffi::PyType_Slot { slot, pfunc };
        let mut slots = [
            slot(ffi::Py_tp_members, members.as_mut_ptr().cast()),
            slot(ffi::Py_tp_getset, properties.as_mut_ptr().cast()),
            slot(ffi::Py_tp_call, with_tuple as *mut c_void),
            slot(0, null_mut()),
        ];
        let mut spec = ffi::PyType_Spec {
            name: c"warpwright._native.Scorer".as_ptr(),
            basicsize: size_of::<ScorerObject>() as c_int,
            itemsize: 0,
            flags: (ffi::Py_TPFLAGS_DEFAULT
                | ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION
                | HAVE_VECTORCALL) as c_uint,
            slots: slots.as_mut_ptr(),
        };
        // SAFETY: all lists end with a null entry, and all but the slots are never freed.
        unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpec(&mut spec)) }
            .map(Bound::unbind)
    };
    Ok(TYPE.get_or_try_init(py, make)?.bind(py))
}

/// The scorer at `index` of the crate's table.
#[pyfunction]
pub fn new_scorer(py: Python<'_>, index: usize) -> Result<Bound<'_, PyAny>> {
    let row = row(index)?;
    // SAFETY: the new object is zeroed and has the size of the struct, whose fields are set before Python sees it.
    unsafe {
        let object = Bound::from_owned_ptr_or_err(
            py,
            ffi::PyType_GenericAlloc(scorer_type(py)?.as_ptr().cast(), 0),
        )?;
        let fields = object.as_ptr().cast::<ScorerObject>();
        (&raw mut (*fields).call).write(with_vector);
        (&raw mut (*fields).row).write(row);
        Ok(object)
    }
}

/// Runs a call of `scorer`, whose arguments `fill` hands over, and gives its outcome to Python.
#[inline(always)]
unsafe fn answer<'py>(
    py: Python<'py>,
    scorer: *mut PyObject,
    fill: impl FnOnce(&mut Call<'py>) -> Result<()>,
) -> *mut PyObject {
    // SAFETY: Python calls this only with a live object of the type.
    let (scorer, row) =
        unsafe { (Borrowed::from_ptr(py, scorer), (*scorer.cast::<ScorerObject>()).row) };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let mut call = Call::new(row);
        fill(&mut call)?;
        call.run(&scorer)
    }));
    match outcome.unwrap_or_else(|_| Err(PyRuntimeError::new_err("the scorer panicked").into())) {
        Ok(score) => score.into_ptr(),
        Err(error) => {
            // Attaching lets PyO3 free what the error held.
            Python::attach(|py| PyErr::from(error).restore(py));
            null_mut()
        }
    }
}

unsafe extern "C" fn with_vector(
    scorer: *mut PyObject,
    values: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python calls this on an attached thread. There is a live value for each position, and then one for
    // each of the `names`, which are a tuple if there are any. The top bit of `count` is a flag.
    unsafe {
        let py = Python::assume_attached();
        let count = count << 1 >> 1;
        let value = |at: usize| Bound::from_borrowed_ptr(py, *values.add(at));
        answer(py, scorer, |call| {
            (0..count).try_for_each(|at| call.positional(at, value(at)))?;
            if let Some(names) = Borrowed::from_ptr_or_opt(py, names) {
                for (at, name) in (count..).zip(names.cast_unchecked::<PyTuple>().iter_borrowed()) {
                    call.keyword(&name, value(at))?;
                }
            }
            Ok(())
        })
    }
}

unsafe extern "C" fn with_tuple(
    scorer: *mut PyObject,
    values: *mut PyObject,
    keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python calls this on an attached thread, with a tuple and perhaps a dict.
    unsafe {
        let py = Python::assume_attached();
        answer(py, scorer, |call| {
            let values = Bound::from_borrowed_ptr(py, values).cast_into_unchecked::<PyTuple>();
            values.iter().enumerate().try_for_each(|(at, value)| call.positional(at, value))?;
            let keywords = Bound::from_borrowed_ptr_or_opt(py, keywords)
                .map(|dict| dict.cast_into_unchecked::<PyDict>());
            keywords.into_iter().flatten().try_for_each(|(name, value)| call.keyword(&name, value))
        })
    }
}
