//! Projects that release 1.0.0 scaffolded keep building, with their own copy of the SDK and with today's.

use super::Project;

fn keeps_building(language: &'static str, sdk: &str) {
    let project = Project::released(language);
    project.run("plugin build").exits(0);
    let trial = project.run(&format!("plugin check old-{language}.wasm --json")).exits(0).json()["trial"].take();
    assert_eq!(trial["issues"][0]["file"], "ledger/handlers.py");

    std::fs::remove_dir_all(project.scratch.path(&format!("old-{language}/{sdk}"))).unwrap();
    project.run("plugin build").exits(0).says("copied the SDK");
    project.test();
}

#[test]
fn a_rust_project_keeps_building() {
    keeps_building("rust", "reviewbox-sdk");
}

#[test]
fn a_python_project_keeps_building() {
    keeps_building("python", "reviewbox_sdk");
}

#[test]
fn a_js_project_keeps_building() {
    keeps_building("js", "reviewbox-sdk");
}
