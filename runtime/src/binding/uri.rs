//! What a client's URL parser does to a URI. The Python SDK before 2.0 passes every URI through one.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::schema::is_uri_scheme;

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}').add(b'^');

/// Schemes whose host is a domain name, with their default ports.
const WEB_SCHEMES: [(&str, &str); 5] =
    [("http", ":80"), ("https", ":443"), ("ws", ":80"), ("wss", ":443"), ("ftp", ":21")];

/// Why a parser refuses the URI, if it does.
pub fn flaw(uri: &str) -> Option<&'static str> {
    let Some((scheme, rest)) = uri.split_once(':').filter(|(scheme, _)| is_uri_scheme(scheme)) else {
        return Some("it does not begin with a scheme of letters, digits, `+`, `-` and `.`");
    };
    let authority = split_authority(rest)?.0;
    let address = authority.rsplit('@').next().filter(|address| !address.starts_with('['))?;
    let (host, port) = address.split_once(':').unwrap_or((address, ""));
    match scheme.eq_ignore_ascii_case("file") {
        true if host.len() == 1 => None,
        _ if !port.is_empty() && port.parse::<u16>().is_err() => Some("what follows the `:` after `//` is not a port"),
        _ if host.contains([' ', '<', '>', '[', ']', '\\', '^', '|']) => Some("what follows `//` is not a host name"),
        _ => None,
    }
}

/// Writes a URI so that it is equal to what a parser makes of it.
pub fn normal(uri: &str) -> String {
    let (scheme, rest) = uri.split_once(':').unwrap_or_default();
    let scheme = scheme.to_ascii_lowercase();
    let default_port = WEB_SCHEMES.iter().find(|(name, _)| *name == scheme).map(|(_, port)| port);
    let rest = match default_port.zip(split_authority(rest)) {
        Some((port, (authority, path))) => {
            let host = authority.strip_suffix(port).unwrap_or(authority).to_ascii_lowercase();
            format!("//{host}/{}", path.strip_prefix('/').unwrap_or(path))
        }
        None => rest.into(),
    };
    format!("{scheme}:{}", normal_escapes(&rest))
}

pub fn normal_escapes(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Splits what follows the scheme into the authority and the rest.
fn split_authority(rest: &str) -> Option<(&str, &str)> {
    let rest = rest.strip_prefix("//")?;
    Some(rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len())))
}
