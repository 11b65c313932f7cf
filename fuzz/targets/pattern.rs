//! Any text as a pattern, and after a NUL a value for it.
#![no_main]

use xmlgate::datatype::{Facet, FacetKind, NoScope, SimpleType};
use xmlgate_fuzz::{halves, limits};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (pattern, value) = halves(input);
    let (pattern, value) = (String::from_utf8_lossy(pattern), String::from_utf8_lossy(value));
    let with = |pattern: &str| {
        let facet = Facet { kind: FacetKind::Pattern, value: pattern, fixed: false, scope: &NoScope };
        SimpleType::restrict(None, &SimpleType::builtin("string").unwrap(), &[facet], &limits()).ok()
    };
    let Some(datatype) = with(&pattern) else { return };
    let accepts = datatype.accepts(&value, &NoScope);
    if !accepts {
        assert_eq!(datatype.explain(&value, &NoScope).id, "xsd.pattern");
    }
    // The same language in a form that takes none of the short cuts for simple patterns.
    if let Some(roundabout) = with(&format!("({pattern})|({pattern})(){{2}}")) {
        assert_eq!(roundabout.accepts(&value, &NoScope), accepts);
    }
});
