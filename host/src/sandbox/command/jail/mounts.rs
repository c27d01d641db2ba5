//! What a sandbox's file system is made of, as bubblewrap's arguments.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::relay::SETUP;
use crate::sandbox::command::contract::{PLUGIN, WORK};

const PROGRAMS: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
/// What programs need of /etc, by how its name begins. The rest may hold keys.
const SETTINGS: [&str; 9] =
    ["alternatives", "ld.so.c", "ld-musl", "java", "mime.types", "os-release", "protocols", "services", "python"];
/// Some HTTP clients don't start without these, though there is nothing to use them on.
const CERTIFICATES: [&str; 3] = ["/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"];

/// What a reviewer sees of the machine, all of it read-only.
#[derive(Clone)]
pub struct View {
    /// An unpacked image, in place of the system's programs. Writes to it are thrown away.
    pub image: Option<PathBuf>,
    pub plugin: PathBuf,
    /// Each at its own path.
    pub granted: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Arguments(pub Vec<OsString>);

impl Arguments {
    pub fn add(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.0.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
    }

    pub fn show(&mut self, outside: impl AsRef<Path>, inside: impl AsRef<Path>) {
        // Bubblewrap would make the folders above a file private.
        if let Some(folder) = inside.as_ref().parent().filter(|folder| *folder != "/") {
            self.add([Path::new("--dir"), folder]);
        }
        self.add([Path::new("--ro-bind"), outside.as_ref(), inside.as_ref()]);
    }
}

/// The parts of this machine that every reviewer without an image sees.
pub fn system() -> Vec<PathBuf> {
    let is_needed = |path: &PathBuf| {
        path.file_name().and_then(OsStr::to_str).is_some_and(|name| SETTINGS.iter().any(|it| name.starts_with(it)))
    };
    let settings = std::fs::read_dir("/etc").into_iter().flatten().flatten().map(|entry| entry.path());
    let fixed = PROGRAMS.iter().chain(&CERTIFICATES).map(PathBuf::from);
    fixed.chain(settings.filter(is_needed)).filter(|path| path.exists()).collect()
}

impl View {
    pub fn scratch(&self) -> Vec<PathBuf> {
        let folders = if self.image.is_some() { &["/", "/dev/shm"][..] } else { &[WORK, "/tmp", "/dev/shm"] };
        folders.iter().map(PathBuf::from).collect()
    }

    pub fn mount(&self, arguments: &mut Arguments, max_scratch: u64) -> Result<()> {
        if let Some(image) = &self.image {
            arguments.add([Path::new("--overlay-src"), image]);
            arguments.add(["--tmp-overlay", "/", "--chmod", "0777", "/"]);
        } else {
            for path in system() {
                match path.read_link() {
                    Ok(target) => arguments.add([Path::new("--symlink"), &target, &path]),
                    Err(_) => arguments.show(&path, &path),
                }
            }
        }
        arguments.add(["--proc", "/proc", "--dev", "/dev"]);
        for folder in self.scratch().iter().filter(|folder| *folder != "/") {
            // To the kernel, a size of 0 is no limit.
            arguments.add(["--perms", "1777", "--size", &max_scratch.max(1).to_string(), "--tmpfs"]);
            arguments.add([folder]);
        }
        arguments.add(["--remount-ro", "/dev"]);
        arguments.show(&self.plugin, PLUGIN);
        for path in &self.granted {
            // Bubblewrap would follow the image's link, perhaps out of the image.
            let is_link =
                |image: &PathBuf, part: &Path| image.join(part.strip_prefix("/").unwrap_or(part)).is_symlink();
            let is_blocked = self.image.iter().any(|image| path.ancestors().any(|part| is_link(image, part)));
            ensure!(!is_blocked, "its image has a symbolic link on the way to {}", path.display());
            arguments.show(path, path);
        }
        Ok(())
    }
}

/// This executable and the libraries that it has loaded, since an image may have another C library or none.
pub struct Relay {
    executable: PathBuf,
    libraries: BTreeSet<PathBuf>,
}

impl Relay {
    pub fn find() -> Result<Self> {
        let executable = std::env::current_exe()?;
        let maps = fs_err::read_to_string("/proc/self/maps")?;
        let code = maps.lines().filter(|line| line.contains(" r-xp "));
        let files = code.filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])));
        Ok(Self { libraries: files.filter(|file| *file != executable && file.is_file()).collect(), executable })
    }

    /// Mounts it on empty files in `setup`, and returns the command that starts it.
    pub fn mount(&self, arguments: &mut Arguments, setup: &Path) -> Result<Vec<String>> {
        let mut place = |file: &Path, name: String| {
            let inside = format!("{SETUP}/{name}");
            arguments.show(file, &inside);
            fs_err::write(setup.join(name), "").map(|()| inside)
        };
        let (mut command, mut preloaded) = (Vec::new(), Vec::new());
        for (number, library) in self.libraries.iter().enumerate() {
            let is_loader = library.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld-"));
            let list = if is_loader { &mut command } else { &mut preloaded };
            list.push(place(library, format!("{number}.so"))?);
        }
        // With every library named, the loader looks for none in the image.
        if !preloaded.is_empty() {
            command.extend(["--preload".to_owned(), preloaded.join(":")]);
        }
        command.extend([place(&self.executable, "reviewbox".to_owned())?, crate::sandbox::command::RELAY.to_owned()]);
        Ok(command)
    }
}
