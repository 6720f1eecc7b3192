//! `jlat fix` on real runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Signal, kill_process};

use crate::support::{Run, Sandbox, wait_for};

/// `string(parts...)` is slow to compile for each count, and gives what `join(parts)` gives if `separator` is empty.
fn labels(separator: &str) -> String {
    format!(
        r#"struct Part
    id::Int
end
Base.show(io::IO, part::Part) = show(io, part.id)
@noinline function Base.string(parts::Vararg{{Part, N}}) where {{N}}
    return join(collect(ntuple(i -> parts[i].id, Val(N))), "{separator}")
end
label(parts) = string(parts...)
"#
    )
}

const PRINT_LABELS: &str = "for count in 2:20\n    println(label(Part.(1:count)))\nend\n";
/// Once a rewrite is rejected, `fix` would try a lower level, and noise would decide whether that is kept.
const OWN_LEVEL: &str = "Base.Experimental.@optlevel 2\n";

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

#[test]
fn a_splat_is_repaired_in_an_included_file_as_windows_saves_it() {
    let sandbox = Sandbox::new();
    // Fewer tracks keep the test short.
    let tracks = include_str!("../../benches/reference-cases/particle-tracks/slow.jl").replace("0.6:9.8", "0.6:7.4");
    let source = format!("\u{feff}# Flügel\r\n{}", tracks.replace('\n', "\r\n"));
    let file = sandbox.write("my app/src/tracks.jl", &source);
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    sandbox.write("my app/title.txt", "Tracks");
    let main =
        r#"println(read(joinpath(@__DIR__, "title.txt"), String), @__FILE__, ARGS[1]); include("src/tracks.jl")"#;
    sandbox.write("my app/main.jl", main);

    let done = sandbox.jlat(&["fix", "my app/main.jl", "--write", "--", "--fast"]).run().exits(0).says("SMatrix");
    assert!(done.stderr.lines().next().unwrap().contains("will run several times"));
    assert!(done.stdout.starts_with("--- a/my app/src/tracks.jl\t\n"), "{}", done.stdout);
    assert!(done.stdout.contains("\n-    return hcat(points...)\r\n+    return stack(points)\r\n"));
    assert_eq!(read(&sandbox, "my app/src/tracks.jl"), source.replace("hcat(points...)", "stack(points)"));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn forced_inlining_is_dropped() {
    let (sandbox, source) = (Sandbox::new(), include_str!("../../benches/reference-cases/terrain-flow/slow.jl"));
    sandbox.write("main.jl", source);
    let report = sandbox.jlat(&["fix", "--write", "--format=json", "main.jl"]).run().json();
    assert!(report["outcome"] == "fixed" && report["written"] == true, "{report:#}");
    assert_eq!(read(&sandbox, "main.jl"), source.replace("@inline ", ""));
}

#[test]
fn a_value_leaves_the_type_and_a_fallback_is_compiled_only_when_called() {
    let sandbox = Sandbox::new();
    for (case, added) in [
        ("cases/clock-cycles", "+        period, zeros = cycle_length(Residue(0, m), Residue(1, m))\n"),
        ("reference-cases/kiln-fit", "+        return Base.@invokelatest careful_fit(hours, degrees, terms)\n"),
    ] {
        let script = format!("{}/benches/{case}/slow.jl", env!("CARGO_MANIFEST_DIR"));
        let done = sandbox.jlat(&["fix", &script]).run().exits(0);
        assert!(done.stdout.contains(added), "{done:?}");
    }
}

#[test]
fn closures_get_a_wrapper_where_a_bare_nospecialize_saves_too_little() {
    // Without its last six metrics, to keep the test short.
    let lines = include_str!("../../benches/reference-cases/order-report/slow.jl").split_inclusive('\n');
    let (sandbox, source) = (Sandbox::new(), lines.take(35).collect::<String>());
    sandbox.write("main.jl", &source);
    let done = sandbox.jlat(&["fix", "main.jl"]).run().exits(0).says("No file was changed");
    assert!(done.stdout.contains("\n+    metric = let hidden = Ref{Any}(any_metric)\n"), "{done:?}");
    assert_eq!(read(&sandbox, "main.jl"), source);
}

#[test]
fn a_rewrite_that_changes_the_output_is_rejected() {
    let (sandbox, source) = (Sandbox::new(), labels("-") + PRINT_LABELS + OWN_LEVEL);
    sandbox.write("main.jl", &source);
    let done = sandbox.jlat(&["fix", "--write", "main.jl"]).run().exits(0);
    let done =
        done.says("rejected: the output changes: line 1 was `1-2` and then `12`").says("Found no rewrite that works");
    assert_eq!((done.stdout, read(&sandbox, "main.jl")), (String::new(), source));
}

#[test]
fn a_silent_or_changing_script_is_unverifiable() {
    let (silent, changing) =
        (PRINT_LABELS.replace("println", "Base.donotdelete"), format!("println(getpid())\n{PRINT_LABELS}"));
    for (ending, reason) in [(silent, "prints nothing"), (changing, "differs from run to run")] {
        let (sandbox, source) = (Sandbox::new(), labels("") + &ending);
        sandbox.write("main.jl", &source);
        let done = sandbox.jlat(&["fix", "--write", "main.jl"]).run().exits(1).says("unverifiable").says(reason);
        assert_eq!((done.says("`join(parts)`").stdout, read(&sandbox, "main.jl")), (String::new(), source));
    }
}

#[test]
fn a_package_under_development_is_tried_as_a_copy() {
    let sandbox = Sandbox::new();
    let scales = "b81d7c04-5e2a-4c63-9f10-27a8e6d3c5b9";
    let project = "name = \"Labels\"\nuuid = \"5d1f7c0e-3a52-4b8e-9c41-7e6a2f90b3d8\"\n";
    sandbox.write("Project.toml", format!("{project}[deps]\nScales = \"{scales}\"\n"));
    sandbox.write("Manifest.toml", format!("[[Scales]]\npath = \"scales\"\nuuid = \"{scales}\"\n"));
    sandbox.write("scales/src/Scales.jl", "module Scales end");
    sandbox.write("src/Labels.jl", "module Labels\nimport Scales\nexport Part, label\ninclude(\"parts.jl\")\nend\n");
    sandbox.write("src/parts.jl", labels(""));
    sandbox.write("main.jl", format!("using Labels\n{PRINT_LABELS}"));
    let done = sandbox.jlat(&["fix", "--project", "main.jl"]).run().exits(0);
    assert!(
        done.stdout.starts_with("--- a/src/parts.jl\n") && done.stdout.contains("+label(parts) = join(parts)"),
        "{done:?}"
    );
    assert_eq!(read(&sandbox, "src/parts.jl"), labels(""));

    // Loading a package touches its cache, which must not pass for the script's output.
    sandbox.write("main.jl", format!("using Labels\n{}", PRINT_LABELS.replace("println", "Base.donotdelete")));
    sandbox.jlat(&["fix", "--project", "main.jl"]).run().exits(1).says("prints nothing");
}

#[test]
fn an_interrupt_leaves_the_file_as_it_was_and_nothing_behind() {
    let (sandbox, source) = (Sandbox::new(), labels("") + PRINT_LABELS);
    sandbox.write("main.jl", &source);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut running = sandbox.jlat(&["fix", "--write", "main.jl"]).env("TMPDIR", sandbox.path("tmp")).start();
    wait_for("a trial", || running.stderr().contains("trying").then_some(()));
    kill_process(running.pid(), Signal::INT).unwrap();
    running.finish().exits(130);
    assert_eq!(read(&sandbox, "main.jl"), source);
    assert_eq!([".", "tmp"].map(|folder| fs::read_dir(sandbox.path(folder)).unwrap().count()), [2, 0]);
}

#[test]
fn a_rewrite_that_throws_is_rejected_although_the_script_exits_1_anyway() {
    let sandbox = Sandbox::new();
    // `join` prints each part, and `string` does not.
    let source = labels("").replace("show(io, part.id)", "error(\"unprintable\")")
        + "println(\"checking\")\nforeach(count -> label(Part.(1:count)), 2:20)\nexit(1)\n"
        + OWN_LEVEL;
    sandbox.write("jlat.toml", "[findings]\nmin_cost_s = 0");
    sandbox.write("main.jl", &source);
    sandbox.jlat(&["fix", "--write", "main.jl"]).run().exits(0).says("rejected").says("unprintable");
    assert_eq!(read(&sandbox, "main.jl"), source);
}

#[test]
fn a_file_that_the_script_writes_is_compared_and_left_as_its_own_run_leaves_it() {
    let sandbox = Sandbox::new();
    let writes = "open(file -> foreach(count -> println(file, label(Part.(1:count))), 2:20), \"my labels.txt\", \"w\")\n\
                  open(file -> println(file, \"ran\"), \"log.txt\", \"a\")\n";
    sandbox.write("jlat.toml", "[findings]\nmin_cost_s = 0");
    sandbox.write("main.jl", labels("-") + writes + OWN_LEVEL);
    let done =
        sandbox.jlat(&["fix", "main.jl"]).run().exits(0).says("my labels.txt changes: line 1 was `1-2` and then `12`");
    assert_eq!(done.stdout, "");
    assert!(read(&sandbox, "my labels.txt").starts_with("1-2\n1-2-3\n"));
    assert_eq!(read(&sandbox, "log.txt"), "ran\n");
}
