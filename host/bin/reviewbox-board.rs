fn main() -> std::process::ExitCode {
    reviewbox::board()
}
