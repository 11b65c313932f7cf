//! HTTP and HTTPS requests.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::tls::{Certificate, TlsConfig};
use url::Url;

use super::proxy::proxy_for;

const TIME_PER_FILE: Duration = Duration::from_secs(120);
const MOST_REDIRECTS: usize = 10;

pub(super) struct Client(ureq::Agent);

/// A server's answer, whose content is still to be read.
pub(super) struct Answer {
    /// After all redirects.
    pub url: Url,
    body: Box<dyn Read>,
}

impl Client {
    pub fn new(ca_file: Option<&Path>) -> Result<Client, String> {
        #[allow(deprecated, reason = "ring is the one provider that this crate builds")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let trusted = crate::certificates::trusted(ca_file)?;
        let roots = trusted.iter().map(|certificate| Certificate::from_der(certificate).to_owned());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring).root_certs(roots.into());
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("xmlgate/", env!("CARGO_PKG_VERSION")))
            // `get` follows them, since each address may need another proxy.
            .max_redirects(0);
        Ok(Client(config.build().new_agent()))
    }

    pub fn get(&self, mut url: Url) -> Result<Answer, String> {
        let deadline = Instant::now() + TIME_PER_FILE;
        for _ in 0..=MOST_REDIRECTS {
            url.set_fragment(None);
            if !matches!(url.scheme(), "http" | "https") {
                return Err("only http and https are fetched".into());
            }
            let (proxy, time_left) = (proxy_for(&url)?, deadline.saturating_duration_since(Instant::now()));
            let route = proxy.as_ref().map(|it| format!(" (through the proxy {}:{})", it.host(), it.port()));
            let request = self.0.get(url.as_str()).config().proxy(proxy).timeout_global(Some(time_left));
            let response = request.build().call().map_err(|e| explained(&e) + &route.unwrap_or_default())?;
            match response.headers().get("location").filter(|_| response.status().is_redirection()) {
                Some(location) => {
                    let location = String::from_utf8_lossy(location.as_bytes());
                    url = url.join(&location).map_err(|e| format!("it redirects to what is no URL: {e}"))?;
                }
                None => return Ok(Answer { url, body: unpacked(response) }),
            }
        }
        Err(format!("it redirects more than {MOST_REDIRECTS} times"))
    }
}

impl Answer {
    /// The content, if it has at most `most` bytes.
    pub fn read(self, most: u64) -> Result<Vec<u8>, String> {
        let mut content = Vec::new();
        self.body.take(most + 1).read_to_end(&mut content).map_err(|e| e.to_string())?;
        if content.len() as u64 > most {
            return Err("the download is past its limit on size".into());
        }
        Ok(content)
    }
}

/// Object stores send a file that was uploaded with gzip as it is, whatever the client accepts.
fn unpacked(response: ureq::http::Response<ureq::Body>) -> Box<dyn Read> {
    let coding = response.headers().get("content-encoding");
    let is_packed = coding.is_some_and(|coding| coding.as_bytes().eq_ignore_ascii_case(b"gzip"));
    let body = response.into_body().into_reader();
    if is_packed { Box::new(flate2::read::MultiGzDecoder::new(body)) } else { Box::new(body) }
}

fn explained(error: &ureq::Error) -> String {
    let text = error.to_string();
    if text.contains("UnknownIssuer") {
        return text + "; to trust a private authority, name its certificate with --ca-file";
    }
    text
}
