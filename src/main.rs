fn main() -> std::process::ExitCode {
    xmlgate::cli::main(std::env::args_os()).into()
}
