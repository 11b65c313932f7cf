//! From a document's bytes to a window of checked UTF-8.

mod code_page;
mod codec;
pub(super) mod declaration;
mod decoded;
mod decoder;
mod label;
mod variant;
mod window;

use std::io::Read;

pub use decoded::Decoded;
pub(super) use window::Window;

/// Where a document comes from.
pub enum Input<'a> {
    /// Bytes in the encoding that their byte order mark or XML declaration names.
    Bytes(&'a mut dyn Read),
    /// UTF-8, whatever the declaration says: a table's cell, say, which was decoded long ago.
    Text(&'a mut dyn Read),
}
