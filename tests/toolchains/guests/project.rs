//! A plugin project in a scratch folder, with the toolchain that its template pins.

use std::env;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Output, Scratch, repository};

/// Installed once, and linked into each project.
static VENV: LazyLock<PathBuf> = LazyLock::new(|| {
    let venv = kept("venv");
    Output::of(Command::new("python3").args(["-m", "venv"]).arg(&venv)).exits(0);
    let requirements = repository("host/templates/python/shared/requirements.txt");
    Output::of(Command::new(venv.join("bin/pip")).args(["install", "-r"]).arg(requirements)).exits(0);
    venv
});

static NODE_MODULES: LazyLock<PathBuf> = LazyLock::new(|| {
    let package = std::fs::read_to_string(repository("host/templates/js/shared/package.json.in")).unwrap();
    std::fs::create_dir_all(kept("npm")).unwrap();
    std::fs::write(kept("npm/package.json"), package.replace("{{name}}", "toolchain")).unwrap();
    Output::of(Command::new("npm").arg("install").current_dir(kept("npm"))).exits(0);
    kept("npm/node_modules")
});

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("guests").join(name)
}

/// The project is the folder `name` in `scratch`, and commands run inside it.
pub struct Project {
    pub scratch: Scratch,
    name: String,
    language: &'static str,
}

impl Project {
    pub fn new(name: &str, role: &str, language: &'static str) -> Self {
        let scratch = Scratch::new();
        scratch.write("Cargo.toml", "[workspace]\nmembers = []\n");
        scratch.run(&format!("plugin new {name} --role {role} --lang {language}")).exits(0);
        Self::equip(scratch, name, language)
    }

    /// A copy of a folder of examples/, without what an earlier build left in it.
    pub fn example(name: &str, language: &'static str) -> Self {
        let scratch = Scratch::new();
        for file in std::fs::read_dir(repository("examples").join(name)).unwrap().flatten() {
            if file.file_type().unwrap().is_file() {
                scratch.write(&format!("{name}/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
            }
        }
        Self::equip(scratch, name, language)
    }

    /// The reviewer that `plugin new old-LANGUAGE` wrote in release 1.0.0.
    pub fn released(language: &'static str) -> Self {
        let scratch = Scratch::new();
        let archive = std::fs::File::open(repository("tests/fixtures/scaffolded-1.0.tar.gz")).unwrap();
        tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(scratch.path("")).unwrap();
        Self::equip(scratch, &format!("old-{language}"), language)
    }

    fn equip(scratch: Scratch, name: &str, language: &'static str) -> Self {
        match language {
            "python" => symlink(&*VENV, scratch.path(name).join(".venv")).unwrap(),
            "js" => symlink(&*NODE_MODULES, scratch.path(name).join("node_modules")).unwrap(),
            _ => {}
        }
        Self { scratch, name: name.to_owned(), language }
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        self.scratch.write(&format!("{}/{file}", self.name), content);
    }

    pub fn read(&self, file: &str) -> String {
        self.scratch.read(&format!("{}/{file}", self.name))
    }

    /// Runs the project's own tests, and checks that there were some.
    pub fn test(&self) {
        let (program, arguments, none) = match self.language {
            "python" => ("python3", "-m unittest", "Ran 0 tests"),
            "js" => ("npm", "test", "tests 0"),
            _ => ("cargo", "test --lib", "running 0 tests"),
        };
        let tested = Output::of(self.enter(Command::new(program).args(arguments.split(' ')))).exits(0);
        assert!(!tested.stdout.contains(none) && !tested.stderr.contains(none), "{tested:?}");
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(self.enter(&mut self.scratch.command(arguments)))
    }

    /// The cache is the project's own, since no two builds are alike and each takes 50 MB there.
    pub fn enter<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        if let Some(toolchain) = env::var_os("REVIEWBOX_WASM_TOOLCHAIN") {
            let usual = env::var_os("PATH").unwrap_or_default();
            let folders = [Path::new(&toolchain).join("bin")].into_iter().chain(env::split_paths(&usual));
            command.env("PATH", env::join_paths(folders).unwrap());
        }
        command.env("REVIEWBOX_CACHE_DIR", self.scratch.path("cache")).env("CARGO_TARGET_DIR", kept("target"));
        command.current_dir(self.scratch.path(&self.name))
    }
}
