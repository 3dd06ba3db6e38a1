//! The checked-in PTX, loaded one module at a time on first use.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr;

use cust::sys::{CUfunction, CUmodule};
use gpu_kernels::device::Module;

use super::driver::driver;
use crate::error::Result;

/// The text of a module, ending in a zero byte.
fn ptx(module: Module) -> &'static str {
    match module {
        Module::Primitives => concat!(include_str!("../../ptx/primitives.ptx"), "\0"),
        Module::Skiplist => concat!(include_str!("../../ptx/skiplist.ptx"), "\0"),
        Module::Lcs => concat!(include_str!("../../ptx/lcs.ptx"), "\0"),
        Module::Graph => concat!(include_str!("../../ptx/graph.ptx"), "\0"),
    }
}

/// What is loaded so far. Its context must be current whenever it is used or dropped.
#[derive(Default)]
pub struct Modules {
    loaded: Vec<(Module, CUmodule)>,
    functions: HashMap<&'static str, CUfunction>,
}

impl Modules {
    pub fn function(&mut self, module: Module, name: &'static str) -> Result<CUfunction> {
        if let Some(&function) = self.functions.get(name) {
            return Ok(function);
        }
        let (module, mut function) = (self.module(module)?, ptr::null_mut());
        let symbol = CString::new(name).expect("an identifier has no zero byte");
        // SAFETY: the module is loaded, and the call writes one handle.
        unsafe { driver!(cuModuleGetFunction(&mut function, module, symbol.as_ptr())) }?;
        self.functions.insert(name, function);
        Ok(function)
    }

    fn module(&mut self, module: Module) -> Result<CUmodule> {
        if let Some(&(_, handle)) = self.loaded.iter().find(|(loaded, _)| *loaded == module) {
            return Ok(handle);
        }
        let mut handle = ptr::null_mut();
        // SAFETY: the text ends in a zero byte, and the call writes one handle.
        unsafe { driver!(cuModuleLoadData(&mut handle, ptx(module).as_ptr().cast())) }?;
        self.loaded.push((module, handle));
        Ok(handle)
    }
}

impl Drop for Modules {
    fn drop(&mut self) {
        for &(_, handle) in &self.loaded {
            // SAFETY: none of the module's kernels is running.
            _ = unsafe { driver!(cuModuleUnload(handle)) };
        }
    }
}
