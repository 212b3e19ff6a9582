//! The URL of a server, as a user has typed it.

use std::net::IpAddr;

use reqwest::Url;

use crate::model::Error;

#[derive(Clone)]
pub struct Address {
    /// It has no `/` at its end.
    pub base: String,
    pub is_loopback: bool,
    pub has_tls: bool,
}

impl Address {
    /// No message repeats the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let wrong = |problem: &str| Error::invalid_input(format!("the server's URL {problem}"));
        let scheme = text.trim().split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https")) {
            return Err(wrong("must begin with `https://` or `http://`"));
        }
        let url = Url::parse(text).map_err(|cause| wrong(&format!("is not valid: {cause}")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(wrong("must not hold a user name or a password; send a token instead"));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(wrong("must not have a `?` or a `#`"));
        }
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback =
            host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified());
        Ok(Self { base: url.as_str().trim_end_matches('/').into(), is_loopback, has_tls: url.scheme() == "https" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_normalized_and_loopback_is_recognized() {
        let parse = |text| Address::parse(text).map(|it| (it.base, it.is_loopback)).unwrap();
        assert_eq!(parse(" HTTP://LocalHost:80/plan/\n"), ("http://localhost/plan".into(), true));
        assert_eq!(parse("http://[::1]:8080"), ("http://[::1]:8080".into(), true));
        assert_eq!(parse("https://127.0.0.1.example.com"), ("https://127.0.0.1.example.com".into(), false));
    }

    #[test]
    fn a_wrong_url_is_refused_without_being_repeated() {
        for text in ["secret:8080", "ftp://secret", "http://", "http://ada:secret@host", "http://host/?token=secret"] {
            assert!(!Address::parse(text).err().unwrap().message().contains("secret"), "{text}");
        }
    }
}
