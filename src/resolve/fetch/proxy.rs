//! Which proxy a URL goes through, by the environment variables that curl reads.
//!
//! ureq's own choice is the first variable that is set, whatever the URL's scheme.

use ipnet::IpNet;
use ureq::Proxy;
use url::{Host, Url};

/// A variable that names no usable proxy is an error, so that nothing goes round a proxy unnoticed.
pub(super) fn proxy_for(url: &Url) -> Result<Option<Proxy>, String> {
    // A proxy would take this machine's address for its own.
    let is_here = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let exempt = variable("no_proxy").map(|(_, hosts)| hosts).unwrap_or_default();
    if is_here || exempt.split([',', ' ']).any(|entry| !entry.is_empty() && covers(entry, url)) {
        return Ok(None);
    }
    let Some((name, address)) =
        variable(&format!("{}_proxy", url.scheme())).or_else(|| variable("all_proxy"))
    else {
        return Ok(None);
    };
    // The value is not quoted, as it may hold a password.
    let advice = |_| format!("{name} is not like http://host:port, https://host:port or socks5://host:port");
    Proxy::new(&address).map(Some).map_err(advice)
}

/// The name and the value of the variable in small letters, else in capitals.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
        let value = std::env::var_os(&name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((name, value))
    })
}

/// Whether an entry of `NO_PROXY` is for `url`: `*`, a network, an address, or a domain with its subdomains.
fn covers(entry: &str, url: &Url) -> bool {
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let entry = entry.strip_suffix(&port).unwrap_or(entry).trim_matches(['[', ']']).to_lowercase();
    let has = |address| {
        let network = entry.parse().or_else(|_| entry.parse::<std::net::IpAddr>().map(IpNet::from));
        network.is_ok_and(|network| network.contains(&address))
    };
    match (url.host(), entry.strip_suffix('*')) {
        (_, Some(start)) => url.host_str().is_some_and(|host| host.starts_with(start)),
        (Some(Host::Ipv4(address)), _) => has(std::net::IpAddr::from(address)),
        (Some(Host::Ipv6(address)), _) => has(address.into()),
        (Some(Host::Domain(host)), _) => {
            let domain = entry.trim_start_matches('*').trim_matches('.');
            format!(".{}", host.trim_end_matches('.')).ends_with(&format!(".{domain}"))
        }
        (None, _) => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_domain_covers_its_subdomains_and_no_other_name() {
        let url = "https://Schemas.Example.com/a.xsd".parse().unwrap();
        for entry in ["example.com", ".EXAMPLE.com", "*.example.com", "schemas.example.com:443", "schemas.*"]
        {
            assert!(super::covers(entry, &url), "{entry}");
        }
        for entry in ["ample.com", "example.com:80", "www.example.com", "10.0.0.0/8"] {
            assert!(!super::covers(entry, &url), "{entry}");
        }
    }
}
