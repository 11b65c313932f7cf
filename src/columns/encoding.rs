//! The form in which values travel: texts as they are written, in the structure of their type.
//!
//! A value is a kind, the length of its content, and the content. The content of a group is entries, each the
//! number of a member and a value. A member that is a list has one entry for each item, and a column that is a
//! list is a group whose entries all have the number 0.

const NULL: u8 = 0;
const TEXT: u8 = 1;
const GROUP: u8 = 2;
const HEAD: usize = 1 + size_of::<u32>();
pub const NULL_VALUE: &[u8] = &[NULL, 0, 0, 0, 0];

#[derive(Clone, Copy)]
pub enum Encoded<'v> {
    Null,
    Text(&'v str),
    Group(Entries<'v>),
}

#[derive(Clone, Copy)]
pub struct Entries<'v>(pub &'v [u8]);

#[inline]
fn put_head(out: &mut Vec<u8>, kind: u8, length: usize) {
    let [a, b, c, d] = (length as u32).to_le_bytes();
    out.extend_from_slice(&[kind, a, b, c, d]);
}

#[inline]
pub fn put_null(out: &mut Vec<u8>) {
    out.extend_from_slice(NULL_VALUE);
}

#[inline]
pub fn put_text(out: &mut Vec<u8>, text: &str) {
    put_head(out, TEXT, text.len());
    out.extend_from_slice(text.as_bytes());
}

/// Starts an entry, whose value comes next.
#[inline]
pub fn put_member(out: &mut Vec<u8>, number: usize) {
    out.extend_from_slice(&(number as u32).to_le_bytes());
}

/// Starts a group, and returns what [`close_group`] needs.
#[inline]
pub fn open_group(out: &mut Vec<u8>) -> usize {
    put_head(out, GROUP, 0);
    out.len()
}

#[inline]
pub fn close_group(out: &mut [u8], start: usize) {
    let length = (out.len() - start) as u32;
    out[start - size_of::<u32>()..start].copy_from_slice(&length.to_le_bytes());
}

/// The bytes of each of the values that follow one another in `bytes`.
#[inline]
pub fn split(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || split_first(&mut bytes))
}

#[inline]
fn split_first<'v>(bytes: &mut &'v [u8]) -> Option<&'v [u8]> {
    let [_, length @ ..] = *bytes.first_chunk::<HEAD>()?;
    bytes.split_off(..HEAD + u32::from_le_bytes(length) as usize)
}

/// `value` is the bytes of one value.
#[inline]
pub fn decode(value: &[u8]) -> Encoded<'_> {
    match value.split_at_checked(HEAD) {
        Some(([TEXT, ..], text)) => str::from_utf8(text).map_or(Encoded::Null, Encoded::Text),
        Some(([GROUP, ..], entries)) => Encoded::Group(Entries(entries)),
        _ => Encoded::Null,
    }
}

impl<'v> Iterator for Entries<'v> {
    /// The number of a member, and the bytes of its value.
    type Item = (usize, &'v [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (number, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some((u32::from_le_bytes(*number) as usize, split_first(&mut self.0)?))
    }
}

#[inline]
pub fn is_null(value: &[u8]) -> bool {
    value.first().is_none_or(|&kind| kind == NULL)
}
