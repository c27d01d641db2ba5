//! Which variables hold the token for a server of repositories.

use url::Url;

/// As GitHub's own `gh` chooses, so that no Enterprise Server is sent the token for github.com.
pub fn of_github(api: &Url) -> [&'static str; 2] {
    let host = api.host_str().unwrap_or_default();
    if host == "github.com" || host.ends_with(".github.com") || host.ends_with(".ghe.com") {
        ["GH_TOKEN", "GITHUB_TOKEN"]
    } else {
        ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_chooses_the_token() {
        for (api, variable) in [
            ("https://api.github.com", "GH_TOKEN"),
            ("https://api.acme.ghe.com", "GH_TOKEN"),
            ("https://git.acme.test/api/v3", "GH_ENTERPRISE_TOKEN"),
            ("https://notgithub.com/api/v3", "GH_ENTERPRISE_TOKEN"),
            ("https://api.github.com.acme.test", "GH_ENTERPRISE_TOKEN"),
        ] {
            assert_eq!(of_github(&api.parse().unwrap())[0], variable, "{api}");
        }
    }
}
