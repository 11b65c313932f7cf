//! The authorities that mail alerts and schema downloads trust.

use std::path::Path;

use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

/// Those in `ca_file`, the system's, and Mozilla's, for systems that have none.
///
/// `SSL_CERT_FILE` and `SSL_CERT_DIR` name the system's, as they do for OpenSSL.
pub(crate) fn trusted(ca_file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>, String> {
    let mut trusted = ca_file.map(read).transpose()?.unwrap_or_default();
    trusted.extend(rustls_native_certs::load_native_certs().certs.into_iter().filter(is_usable));
    trusted.extend_from_slice(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    Ok(trusted)
}

fn read(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let bytes = std::fs::read(path).map_err(|e| format!("cannot read {}: {e}", path.display()))?;
    let (pem, ..) = encoding_rs::UTF_8.decode(&bytes);
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    let found = found.ok().filter(|found| !found.is_empty() && found.iter().all(is_usable));
    found.ok_or_else(|| format!("{} holds no certificate in PEM, or a damaged one", path.display()))
}

fn is_usable(certificate: &CertificateDer) -> bool {
    RootCertStore::empty().add(certificate.clone()).is_ok()
}
