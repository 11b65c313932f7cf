//! What an element needs from its ancestors to stand alone.

use foldhash::HashSet;
use quick_xml::escape::escape;

use super::Reader;

/// The namespace declarations that are in force at the reader's current start tag and that it does not have
/// itself. Each is given as its prefix and as an attribute with a space in front.
pub fn inherited_declarations(reader: &Reader<'_>) -> Vec<(String, String)> {
    let mut settled: HashSet<&str> =
        reader.declarations(reader.depth() - 1).map(|(prefix, _)| prefix).collect();
    let inherited = reader.declarations(0).filter(|&(prefix, _)| settled.insert(prefix));
    let written = |(prefix, _): (&str, &str)| {
        let namespace = reader.resolve_prefix(prefix).filter(|namespace| !namespace.is_empty())?;
        let colon = if prefix.is_empty() { "" } else { ":" };
        Some((prefix.to_owned(), format!(" xmlns{colon}{prefix}=\"{}\"", escape(namespace))))
    };
    inherited.filter_map(written).collect()
}
