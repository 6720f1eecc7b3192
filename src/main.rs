//! The `jlat` command.

fn main() -> std::process::ExitCode {
    jlat::run_command_line()
}
