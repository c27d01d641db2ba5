//! The other benchmarks that reviewbox reads: where each is, whose it is, and how to know its folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use crate::services::source::{ReadError, Revision, SourceSpec, Sources};
use crate::storage::dataset::native::{Native, aacr, bc_bench, martian, reviewbench};
use crate::storage::dataset::shipped::stays_inside;
use crate::storage::files;
use crate::values::task::Origin;

pub struct Benchmark {
    pub name: &'static str,
    pub title: &'static str,
    /// On GitHub.
    pub repository: &'static str,
    commit: &'static str,
    pub licence: &'static str,
    pub credit: &'static str,
    /// What is read of the repository. The first is the part that `read` is given, and tells the layout.
    parts: &'static [&'static str],
    pub read: fn(&Path) -> Result<Native>,
}

pub static BENCHMARKS: [Benchmark; 4] = [
    Benchmark {
        name: "martian",
        title: "Martian's Code Review Bench",
        repository: "withmartian/code-review-benchmark",
        commit: "012d68202e56280855b85abb956410086008a7b2",
        licence: "MIT",
        credit: "By Martian. People curated its comments; models gave their categories, and extracted and matched the tools' findings",
        parts: &["offline/golden_comments", "offline/results"],
        read: martian::read,
    },
    Benchmark {
        name: "reviewbench",
        title: "ReviewBench",
        repository: "review-bench/ReviewBench",
        commit: "dc00974a45fba4feca6e28e067d022dbd3ff8e01",
        licence: "MIT",
        credit: "By GitHub. Most findings are by models; a model labelled them, and people audited the labels",
        parts: &["golden", "corpus/manifest.json", "corpus/test/test.json"],
        read: reviewbench::read,
    },
    Benchmark {
        name: "aacr-bench",
        title: "AACR-Bench",
        repository: "alibaba/aacr-bench",
        commit: "540dd9bdcc4de89427e156f8a47253a69fd18cb1",
        licence: "Apache-2.0",
        credit: "By Alibaba (arXiv 2601.19494). Its comments are by models and people, and engineers labelled them",
        parts: &["dataset/positive_samples.json", "dataset/negative_samples.json"],
        read: aacr::read,
    },
    Benchmark {
        name: "bc-bench",
        title: "BC-Bench",
        repository: "microsoft/BC-Bench",
        commit: "7a509edc67cde67fb030aa1c95f31297d1d0e5fc",
        licence: "MIT",
        credit: "By Microsoft. Its changes are synthetic, and its comments are the benchmark's own",
        parts: &["dataset/codereview.jsonl"],
        read: bc_bench::read,
    },
];

/// Kept with an import, as the licences ask.
const NOTICES: [&str; 2] = ["LICENSE", "NOTICE"];

impl Benchmark {
    /// The benchmark whose repository is at `path`, with its main part. `path` may also lead further towards that part.
    pub fn recognise(path: &Path) -> Option<(&'static Self, PathBuf)> {
        BENCHMARKS.iter().find_map(|benchmark| {
            let part = Path::new(benchmark.parts[0]);
            let name = part.file_name()?;
            let itself = path.canonicalize().ok().filter(|path| path.ends_with(name));
            let mut places = [path.join(part), path.join(name)].into_iter().chain(itself);
            places.find(|place| place.exists()).map(|place| (benchmark, place))
        })
    }

    /// The licence files of the repository that has this main part.
    pub fn notices(&self, part: &Path) -> Vec<PathBuf> {
        let root = part.ancestors().nth(self.parts[0].split('/').count());
        root.iter().flat_map(|root| NOTICES.map(|name| root.join(name))).filter(|path| path.is_file()).collect()
    }

    pub fn url(&self) -> String {
        format!("https://github.com/{}", self.repository)
    }
}

/// A benchmark at one commit.
#[derive(Clone)]
pub struct Pinned {
    pub benchmark: &'static Benchmark,
    pub commit: String,
}

impl Pinned {
    /// As [`Self::parse`], but a local folder of that name wins.
    pub fn named(word: &Path) -> Result<Option<Self>> {
        if word.exists() { Ok(None) } else { Self::parse(word) }
    }

    /// For `NAME` and `NAME@COMMIT`. None for any other word.
    pub fn parse(word: &Path) -> Result<Option<Self>> {
        let text = word.to_string_lossy();
        let (name, commit) = super::split_commit(&text);
        let Some(benchmark) = BENCHMARKS.iter().find(|benchmark| benchmark.name == name) else {
            return Ok(None);
        };
        Ok(Some(Self { benchmark, commit: commit?.unwrap_or_else(|| benchmark.commit.into()) }))
    }

    /// Copies out the parts that are read, which blocks. Git checks them against the commit's id.
    pub fn download(&self, sources: &SourceSpec) -> Result<TempDir> {
        let origin = Origin {
            repo: Some(self.benchmark.repository.into()),
            clone_url: Some(self.benchmark.url()),
            head_commit: Some(self.commit.clone()),
            ..Origin::default()
        };
        let folder = TempDir::new().context("cannot make a temporary folder")?;
        let is_read = |path: &str| {
            let is_part = self.benchmark.parts.iter().any(|part| Path::new(path).starts_with(part));
            // Martian's raw comments are by far its largest file.
            (is_part && !path.ends_with("benchmark_data.json") && stays_inside(path)) || NOTICES.contains(&path)
        };
        let copied = Sources::new(&origin, sources).each_file(Revision::Head, is_read, |path, bytes| {
            let path = folder.path().join(path);
            fs_err::create_dir_all(files::parent(&path)).and_then(|()| fs_err::write(&path, bytes))
        });
        match copied {
            Ok(()) => Ok(folder),
            Err(ReadError::Unavailable(cause)) => Err(anyhow!(cause).context(Unreachable(self.benchmark.title))),
            Err(other) => Err(anyhow!("cannot read {}: {other:?}", self.benchmark.title)),
        }
    }
}

/// No fault of the command line: another try may succeed.
#[derive(Debug, thiserror::Error)]
#[error("cannot get {0}")]
pub struct Unreachable(&'static str);
