//! The checked-in PTX, loaded one module at a time on first use.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr;

use gpu_kernels::device::Module;

use super::driver::driver;
use super::functions::Handle;
use crate::Result;

/// The text of a module, ending in a zero byte.
fn ptx(module: Module) -> &'static str {
    macro_rules! embed {
        ($($module:ident $name:literal,)*) => {
            match module {
                $(Module::$module => concat!(include_str!(concat!("../../ptx/", $name, ".ptx")), "\0"),)*
            }
        };
    }
    gpu_kernels::with_ptx_modules!(embed)
}

/// What is loaded so far. Its context must be current whenever it is used or dropped.
#[derive(Default)]
pub struct Modules {
    loaded: Vec<Handle>,
    functions: HashMap<(Module, &'static str), Handle>,
}

impl Modules {
    pub fn function(&mut self, module: Module, name: &'static str) -> Result<Handle> {
        if !self.functions.contains_key(&(module, name)) {
            self.load(module)?;
        }
        Ok(self.functions[&(module, name)])
    }

    /// Loads all of a module's kernels or none. The driver would load each on first use, and could
    /// then run out of memory in the middle of a change.
    pub fn load(&mut self, module: Module) -> Result<()> {
        let ptx = ptx(module);
        let mut handle = ptr::null_mut();
        // SAFETY: the text ends in a zero byte, and the call writes one handle.
        unsafe { driver!(cuModuleLoadData(&mut handle, ptx.as_ptr().cast())) }?;
        let mut own = Self { loaded: vec![handle], functions: HashMap::new() };
        for (name, _) in
            ptx.split(".entry ").skip(1).filter_map(|function| function.split_once('('))
        {
            let symbol = CString::new(name).expect("an identifier");
            let mut function = ptr::null_mut();
            // SAFETY: the module is loaded, and the call writes one handle.
            unsafe { driver!(cuModuleGetFunction(&mut function, handle, symbol.as_ptr())) }?;
            own.functions.insert((module, name), function);
        }
        self.loaded.append(&mut own.loaded);
        self.functions.extend(own.functions.drain());
        Ok(())
    }
}

impl Drop for Modules {
    fn drop(&mut self) {
        for &handle in &self.loaded {
            // SAFETY: none of the module's kernels is running.
            _ = unsafe { driver!(cuModuleUnload(handle)) };
        }
    }
}
