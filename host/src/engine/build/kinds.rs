//! What a file is, going by its path.

use regex::regex;

macro_rules! path_test {
    ($name:ident, $pattern:literal) => {
        pub fn $name(path: &str) -> bool {
            regex!($pattern).is_match(path)
        }
    };
}

path_test!(
    is_test,
    r"(?x) (^|[/.])(?i:tests?|specs?|__tests__|__snapshots__|testdata|e2e)/ | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$
    | [._-](tests?|spec)\.\w+$ | \w(Tests?|Spec)\.\w+$"
);
path_test!(
    is_documentation,
    r"(?xi) \.(md|mdx|markdown|rst|adoc)$ | ^(docs?|documentation)/ | (^|/)docs?/.*\.(txt|png|jpe?g|gif|svg|html)$
    | (^|/)(readme|changelog|changes|news|licen[cs]e|notice|authors|contributing)(\.txt)?$"
);
path_test!(
    is_ci,
    r"(?x) ^(\.github/workflows|\.circleci|\.buildkite|\.azure-pipelines|\.teamcity|\.ci)/
    | ^(\.gitlab-ci|\.travis|\.drone|\.cirrus|\.?appveyor|azure-pipelines|cloudbuild)\.ya?ml$ | (^|/)Jenkinsfile$"
);
path_test!(
    lists_dependencies,
    r"(?x) (^|/)( [^/]*\.lock | package(-lock)?\.json | pnpm-lock\.yaml | go\.(mod|sum) | Cargo\.toml | pyproject\.toml
    | Pipfile | Gemfile | requirements[^/]*\.(txt|in) | pom\.xml | build\.gradle(\.kts)? | libs\.versions\.toml )$"
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_documentation_are_told_from_code() {
        for (kind, paths) in [
            ((true, false), "tests/a.rs a/test_b.py a/b_test.go a/b.spec.ts a/CartTest.java App.Tests/B.cs a/tests.rs"),
            ((false, true), "README.md docs/conf.py a/docs/b.png CHANGELOG"),
            ((false, false), "a/contest.py latest/a.go a/Latest.java a/docs/handler.ts changes.py CMakeLists.txt"),
        ] {
            for path in paths.split(' ') {
                assert_eq!((is_test(path), is_documentation(path)), kind, "{path}");
            }
        }
    }
}
