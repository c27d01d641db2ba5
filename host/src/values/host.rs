//! Which hosts and addresses a plugin may reach. Pure.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use url::Url;

/// `HOST` or `HOST:PORT`. Without a port it stands for the scheme's own, 443 or 80.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host {
    name: url::Host,
    port: Option<u16>,
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().contains([',', ';', ' ']) {
            return Err(format!("{text:?} is not one host; give each host a flag, or an item of the list, of its own"));
        }
        let bad = || format!("{text:?} is not an exact host, such as api.example.com, 127.0.0.1:8080 or [::1]:8080");
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().map_err(|_| bad())?)),
            None => (text, None),
        };
        let name = url::Host::parse(name).ok().filter(is_resolvable).ok_or_else(bad)?;
        Ok(Self { name, port })
    }
}

/// A URL's host may hold `*`, quotes and other signs that no real name has.
fn is_resolvable(name: &url::Host) -> bool {
    let url::Host::Domain(name) = name else { return true };
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.strip_suffix('.').unwrap_or(name).split('.').all(is_label)
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl Host {
    /// The grant that would allow the URL.
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { name: url.host()?.to_owned(), port: url.port() })
    }

    pub fn covers(&self, url: &Url) -> bool {
        let port_fits = self.port.map_or(url.port().is_none(), |port| url.port_or_known_default() == Some(port));
        matches!(url.scheme(), "http" | "https")
            && url.host().is_some_and(|name| name.to_owned() == self.name)
            && port_fits
    }

    fn address(&self) -> Option<IpAddr> {
        match self.name {
            url::Host::Ipv4(address) => Some(address.into()),
            url::Host::Ipv6(address) => Some(address.into()),
            url::Host::Domain(_) => None,
        }
    }

    /// Whether it is a private address, named outright.
    pub fn is_private(&self) -> bool {
        self.address().is_some_and(|address| !is_public(address))
    }
}

/// Whether a granted name may lead to this address.
pub fn allows_address(hosts: &BTreeSet<Host>, address: IpAddr) -> bool {
    is_public(address) || hosts.iter().any(|host| host.address() == Some(address))
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

/// IANA's special-purpose ranges, multicast and the reserved rest, as (network, prefix length).
const SPECIAL_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

fn is_public_v4(address: Ipv4Addr) -> bool {
    !SPECIAL_V4.iter().any(|(network, prefix)| (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - prefix) == 0)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 leads to the IPv4 address inside.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // Protocol assignments (Teredo among them), documentation and 6to4.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_covers_exactly_its_host_and_port() {
        for (grant, url, covered) in [
            ("api.acme.test", "https://API.acme.test/v1", true),
            ("api.acme.test", "http://api.acme.test:80/", true),
            ("api.acme.test:443", "https://api.acme.test/", true),
            ("api.acme.test:443", "http://api.acme.test/", false),
            ("api.acme.test", "https://api.acme.test:8443/", false),
            ("acme.test", "https://api.acme.test/", false),
            ("api.acme.test", "https://api.acme.test.other.test/", false),
            ("api.acme.test", "https://api.acme.test@other.test/", false),
            ("api.acme.test", "ftp://api.acme.test/", false),
            ("[::1]:81", "http://[::1]:81/", true),
            ("127.0.0.1:81", "http://127.0.0.1:82/", false),
        ] {
            assert_eq!(grant.parse::<Host>().unwrap().covers(&url.parse().unwrap()), covered, "{grant} {url}");
        }
    }

    #[test]
    fn a_grant_is_no_pattern_or_url() {
        for bad in ["", "*.acme.test", "https://acme.test", "acme.test/v1", "acme.test:99999", "::1"] {
            assert!(bad.parse::<Host>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_grant_is_one_name() {
        for bad in [
            "a.test,b.test",
            "a.test;b.test",
            "a.test b.test",
            "a.test，b.test",
            "'a.test'",
            ".a.test",
            "%2A.a.test",
            "$HOST",
        ] {
            assert!(bad.parse::<Host>().is_err(), "{bad}");
        }
        assert_eq!("my_api.Bücher.test.".parse::<Host>().unwrap().to_string(), "my_api.xn--bcher-kva.test.");
    }

    #[test]
    fn a_private_address_must_be_named() {
        let hosts = BTreeSet::from(["10.0.0.7:8080".parse().unwrap()]);
        for address in ["10.0.0.7", "11.0.0.1", "172.32.0.1", "2600::1", "64:ff9b::b00:1"] {
            assert!(allows_address(&hosts, address.parse().unwrap()), "{address}");
        }
        let private = "0.0.0.0 10.0.0.8 100.64.0.1 127.0.0.2 169.254.0.9 172.31.0.1 192.168.1.1 255.255.255.255 \
            :: ::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1:: fc00::1 fe80::1 ff02::1";
        for address in private.split_whitespace() {
            assert!(!allows_address(&hosts, address.parse().unwrap()), "{address}");
        }
    }
}
