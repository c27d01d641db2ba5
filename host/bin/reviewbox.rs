fn main() -> std::process::ExitCode {
    reviewbox::reviewbox()
}
