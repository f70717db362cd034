//! The systems that Tablane runs on. What differs between them takes one of these, and so can be tested on any.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Linux
    };
}

/// Whether the programs that this one starts get a handle. Windows gives them every one that is marked so.
#[cfg(windows)]
#[allow(unsafe_code, reason = "no safe wrapper offers this call")]
pub fn let_inherit(handle: &impl std::os::windows::io::AsRawHandle, inherits: bool) -> std::io::Result<()> {
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    // SAFETY: the call only changes a flag of a handle that is borrowed for as long as it runs.
    let is_set = unsafe { SetHandleInformation(handle.as_raw_handle(), HANDLE_FLAG_INHERIT, u32::from(inherits)) != 0 };
    if is_set { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
