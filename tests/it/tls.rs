//! Certificates for servers on loopback.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;

/// A new authority's certificate in PEM, and a server that it has certified. With `is_authority`, the server
/// shows the authority's certificate as its own.
pub fn certified(is_authority: bool) -> (String, Arc<ServerConfig>) {
    let (authority_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let issuer = Issuer::from_params(&authority, &authority_key);
    let own = CertificateParams::new(["127.0.0.1".into(), "127.0.0.2".into()])
        .unwrap()
        .signed_by(&key, &issuer)
        .unwrap();
    let authority = authority.self_signed(&authority_key).unwrap();
    let (own, key) = if is_authority { (&authority, &authority_key) } else { (&own, &key) };
    #[allow(deprecated, reason = "ring is the one provider that this crate builds")]
    let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    (authority.pem(), Arc::new(config.unwrap()))
}
