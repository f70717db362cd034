//! Standard output.

/// Like `println!`, but a closed pipe is an error to return, not a panic.
macro_rules! say {
    ($($line:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stdout(), $($line)*)
    }};
}
pub(crate) use say;
