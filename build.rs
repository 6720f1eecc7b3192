//! Embeds the sources of the worker and the guest in `jlat`, and configures the worker for the Julia that it links.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// All that is needed to build the worker away from this checkout.
const WORKER_SOURCES: [&str; 5] = ["Cargo.toml", "Cargo.lock", "build.rs", "src/capture", "src/worker"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!(r#"cargo::rustc-check-cfg=cfg(julia_minor, values("10", "11", "12"))"#);
    if env::var_os("CARGO_FEATURE_WORKER").is_some() {
        configure_worker();
    }
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        embed("worker", &WORKER_SOURCES)?;
        embed("guest", &["julia/JLat"])?;
    }
    Ok(())
}

fn configure_worker() {
    // libjulia looks up the executable's fast thread-local storage by name.
    println!("cargo::rustc-link-arg-bin=jlat-worker=-rdynamic");
    let version = env::var("DEP_JULIA_VERSION").expect("jl-sys reports the version of Julia");
    let minor = version.split('.').nth(1).expect("a version is major.minor.patch");
    if !["10", "11", "12"].contains(&minor) {
        println!("cargo::error=jlat does not know how Julia {version} lays out its objects; use Julia 1.10 to 1.12");
    }
    println!(r#"cargo::rustc-cfg=julia_minor="{minor}""#);
}

/// Writes a table of the files' names and contents, and sets a variable to their hash.
fn embed(name: &str, sources: &[&str]) -> io::Result<()> {
    let mut files = Vec::new();
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
        list_files(Path::new(source), &mut files)?;
    }
    files.sort();

    let mut hasher = DefaultHasher::new();
    let mut table = String::from("&[\n");
    for file in &files {
        (file, fs::read(file)?).hash(&mut hasher);
        table += &format!("({file:?}, include_bytes!({:?})),\n", fs::canonicalize(file)?);
    }
    table.push(']');
    println!("cargo::rustc-env=JLAT_{}_HASH={:016x}", name.to_uppercase(), hasher.finish());
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join(format!("{name}_sources.rs")), table)
}

fn list_files(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| list_files(&entry?.path(), files))
    } else {
        files.push(path.to_owned());
        Ok(())
    }
}
