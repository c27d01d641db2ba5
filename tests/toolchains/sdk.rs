//! The Python and JavaScript SDKs as packages: each is installed from its folder, and its own tests are run.

use std::process::Command;

use crate::support::{Output, Scratch, repository};

fn run(scratch: &Scratch, command: &mut Command) -> Output {
    Output::of(command.current_dir(scratch.path(""))).exits(0)
}

#[test]
fn the_python_package_installs_and_passes_its_tests() {
    let scratch = Scratch::new();
    run(&scratch, Command::new("python3").args(["-m", "venv", "venv"]));
    run(&scratch, Command::new(scratch.path("venv/bin/pip")).arg("install").arg(repository("sdk/python")));
    let mut tests = Command::new(scratch.path("venv/bin/python"));
    let tested =
        run(&scratch, tests.args(["-B", "-m", "unittest", "discover", "-v", "-s"]).arg(repository("sdk/python/tests")));
    tested.says("test_diffs").says("test_of_several_lists_no_finding_is_lost");
}

#[test]
fn the_js_package_installs_and_passes_its_tests() {
    let scratch = Scratch::new();
    let tested = run(&scratch, Command::new("npm").args(["test", "--prefix"]).arg(repository("sdk/js")));
    tested.prints("diffs").prints("of several lists no finding is lost");

    scratch.write("package.json", "{}");
    // Packed and copied, as from a registry.
    run(&scratch, Command::new("npm").args(["install", "--install-links", "--offline"]).arg(repository("sdk/js")));
    let script = r#"
        import { chat } from "reviewbox-sdk";
        import { fakeHost } from "reviewbox-sdk/testing";
        fakeHost({ replies: ['[{"body": "It leaks."}]'] });
        console.log(chat([]).issues()[0].body);"#;
    run(&scratch, Command::new("node").args(["--input-type=module", "--eval", script])).prints("It leaks.");
}

#[test]
fn the_crate_ships_all_three_sdks() {
    let mut list = Command::new(env!("CARGO"));
    list.args(["package", "--list", "--allow-dirty", "--offline", "-p", "reviewbox-sdk"]).current_dir(repository(""));
    let listed = Output::of(&mut list).exits(0).stdout;
    for (folder, files) in [
        ("", reviewbox_sdk::sources::files()),
        ("python/reviewbox_sdk/", reviewbox_sdk::sources::python()),
        ("js/reviewbox-sdk/", reviewbox_sdk::sources::js()),
    ] {
        assert!(!files.is_empty());
        for (path, _) in files {
            assert!(listed.lines().any(|line| line == format!("{folder}{path}")), "{folder}{path} is not in\n{listed}");
        }
    }
    assert!(listed.contains("wit/plugin.wit") && !listed.contains("__pycache__"), "{listed}");
}
