//! Parses the database URL, and sets up TLS and the connection pool.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::tokio_postgres::Config;
use deadpool_postgres::tokio_postgres::config::{Host, SslMode};
use deadpool_postgres::{Manager, ManagerConfig, Pool, RecyclingMethod, Runtime};
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{PlanError, Result};

const MAX_CONNECTIONS: usize = 8;
const POOL_TIMEOUT: Duration = Duration::from_secs(10);

/// The address of a PostgreSQL database.
///
/// The address may contain a password, so this type does not implement `Debug` and its errors never quote the URL.
#[derive(Clone)]
pub struct Database {
    config: Config,
    root_certificate: Option<PathBuf>,
}

impl Database {
    /// Parses a URL of the form `postgres://user@host:port/name?option=value`.
    ///
    /// TLS is required, unless every host is on this machine or `sslmode` says otherwise. With TLS, the server's
    /// certificate is always verified: against `sslrootcert` if it is set, and otherwise against the system's
    /// certificates.
    pub fn from_url(url: &str) -> Result<Self> {
        let malformed = || {
            let form = "postgres://user@host:5432/name?option=value, with known options and special characters escaped";
            PlanError::Invalid(format!("the database URL is not of the form {form}"))
        };
        // With a second `@`, the end of the password would be parsed as a host or database name, and errors quote
        // those.
        if url.matches('@').count() > 1 || !["postgres://", "postgresql://"].iter().any(|start| url.starts_with(start))
        {
            return Err(malformed());
        }
        let host = url.find('@').unwrap_or(0);
        let (address, query) = url.split_at(url[host..].find('?').map_or(url.len(), |offset| host + offset));
        let (mut options, mut root_certificate) = (Vec::new(), None);
        for option in query.trim_start_matches('?').split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslrootcert", path)) => {
                    root_certificate = Some(percent_decode_str(path).decode_utf8_lossy().to_string())
                }
                Some(("sslmode", "verify-ca" | "verify-full")) => options.push("sslmode=require"),
                _ => options.push(option),
            }
        }
        let mut config: Config = format!("{address}?{}", options.join("&")).parse().map_err(|_| malformed())?;
        if !options.iter().any(|option| option.starts_with("sslmode=")) {
            let without_tls = root_certificate.is_none() && is_local(&config);
            config.ssl_mode(if without_tls { SslMode::Disable } else { SslMode::Require });
        }
        if config.get_application_name().is_none() {
            config.application_name("planner");
        }
        Ok(Self { config, root_certificate: root_certificate.map(PathBuf::from) })
    }

    /// Whether a password is set.
    pub(crate) fn has_password(&self) -> bool {
        self.config.get_password().is_some()
    }

    /// Sets the password.
    pub fn with_password(mut self, password: &str) -> Self {
        self.config.password(password);
        self
    }

    pub(super) fn name(&self) -> String {
        self.config.get_dbname().or(self.config.get_user()).unwrap_or("plan").into()
    }

    pub(super) fn pool(&self) -> Result<Pool> {
        let mut roots = RootCertStore::empty();
        if self.config.get_ssl_mode() != SslMode::Disable {
            let system = || Ok(rustls_native_certs::load_native_certs().certs);
            roots.add_parsable_certificates(self.root_certificate.as_deref().map_or_else(system, certificates)?);
        }
        #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and builds far faster than aws-lc")]
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| PlanError::storage(format!("cannot set up TLS: {error}")))?
            .with_root_certificates(roots)
            .with_no_client_auth();
        // Each connection is tested before use, so that the planner recovers by itself after the database restarts.
        let recycling = ManagerConfig { recycling_method: RecyclingMethod::Verified };
        Pool::builder(Manager::from_config(self.config.clone(), MakeRustlsConnect::new(tls), recycling))
            .runtime(Runtime::Tokio1)
            .max_size(MAX_CONNECTIONS)
            .wait_timeout(Some(POOL_TIMEOUT))
            .create_timeout(Some(self.config.get_connect_timeout().copied().unwrap_or(POOL_TIMEOUT)))
            .recycle_timeout(Some(POOL_TIMEOUT / 4))
            .build()
            .map_err(|error| PlanError::storage(format!("cannot set up the connection pool: {error}")))
    }
}

fn is_local(config: &Config) -> bool {
    let local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(local) && config.get_hostaddrs().iter().all(|ip| ip.is_loopback())
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let found = read.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| {
        PlanError::Invalid(format!("`sslrootcert` {} is not a readable PEM certificate", path.display()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_required_beyond_this_machine_unless_the_url_says_otherwise() {
        let rows = [
            ("postgres://u@db.example/plan", SslMode::Require),
            ("postgres://u@localhost,db.example/plan", SslMode::Require),
            ("postgres://u@localhost/plan?hostaddr=192.0.2.1", SslMode::Require),
            ("postgres://u@db.example/plan?sslmode=disable", SslMode::Disable),
            ("postgres://u@127.0.0.1:5433/plan", SslMode::Disable),
            ("postgres://u@localhost/plan?sslmode=verify-full", SslMode::Require),
            ("postgres://u@localhost/plan?sslrootcert=ca.pem", SslMode::Require),
        ];
        for (url, mode) in rows {
            assert_eq!(Database::from_url(url).unwrap().config.get_ssl_mode(), mode, "{url}");
        }
    }

    #[test]
    fn a_malformed_url_is_refused_without_being_quoted() {
        for url in
            ["postgres://u:a@sesame@h/d", "postgres://u:sesame@h:x/d", "password=sesame", "postgres://h?sesame=1"]
        {
            let message = Database::from_url(url).err().unwrap().to_string();
            assert!(message.contains("not of the form") && !message.contains("sesame"), "{message}");
        }
    }
}
