fn main() -> std::process::ExitCode {
    xmlgate::cli::main()
}
