//! `xs:anyURI`: a reference by RFC 2396 and RFC 2732, once the characters that XLink escapes are
//! escaped. That leaves only `%`, `#`, `:` and the square brackets with a wrong place to be in.

use std::net::Ipv6Addr;

use memchr::memchr2;

pub fn is_uri(text: &str) -> bool {
    defect(text).is_none()
}

/// What keeps `text` from being a URI reference.
pub fn defect(text: &str) -> Option<&'static str> {
    let is_plain =
        memchr2(b'%', b'#', text.as_bytes()).or_else(|| memchr2(b'[', b']', text.as_bytes())).is_none();
    let (scheme, rest) = match text.bytes().position(|byte| matches!(byte, b':' | b'/' | b'?' | b'#')) {
        Some(colon) if text.as_bytes()[colon] == b':' => (Some(&text[..colon]), &text[colon + 1..]),
        _ => (None, text),
    };
    match scheme {
        Some(scheme) if !is_scheme(scheme) => {
            Some("what stands before the first colon is not a scheme such as https")
        }
        Some(_) if rest.is_empty() || rest.starts_with('#') => Some("nothing follows the scheme"),
        None if rest == "//" => Some("it names no host"),
        _ if is_plain => None,
        _ => misplaced_delimiter(rest, scheme.is_some() && !rest.starts_with('/')),
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
}

fn misplaced_delimiter(rest: &str, is_opaque: bool) -> Option<&'static str> {
    let starts_with_octet = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !rest.split('%').skip(1).all(starts_with_octet) {
        Some("a % must be followed by two hexadecimal digits; write %25 for the sign itself")
    } else if rest.matches('#').nth(1).is_some() {
        Some("it has a second #; write %23 for the sign itself")
    } else if !is_opaque && has_stray_bracket(rest.split(['?', '#']).next().unwrap_or(rest)) {
        Some("square brackets may only enclose an IPv6 address; write %5B and %5D")
    } else {
        None
    }
}

fn has_stray_bracket(hierarchy: &str) -> bool {
    let has_bracket = |text: &str| text.contains(['[', ']']);
    let Some(after) = hierarchy.strip_prefix("//") else { return has_bracket(hierarchy) };
    let (authority, path) = after.split_once('/').unwrap_or((after, ""));
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    has_bracket(path) || has_bracket(user) || (has_bracket(host) && !is_ipv6_host(host))
}

fn is_ipv6_host(host: &str) -> bool {
    let Some((address, port)) = host.strip_prefix('[').and_then(|inner| inner.split_once(']')) else {
        return false;
    };
    let is_port = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    address.parse::<Ipv6Addr>().is_ok() && (port.is_empty() || port.strip_prefix(':').is_some_and(is_port))
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn spellings() {
        assert_values(
            &xs("anyURI"),
            r"|a b|../ü?x[1]=%20#y|urn:a:b|http://[::1]:80/|file:///c:/x|..\a|#|a/b:c",
            "%|a%2|a#b#c|:a|1a:b|b:|//|http://[x]/|a[1]",
        );
    }
}
