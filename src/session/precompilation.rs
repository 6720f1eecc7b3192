//! Makes the requests for `profile --package` and `--precompile-project`, which profile precompilation itself. Every
//! cache that they write goes to a scratch depot.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Prepared, Program, Request};
use crate::platform::files;
use crate::toolchain::Julia;

/// What Julia says of the project in which `request` would run.
struct Environment {
    depots: Vec<PathBuf>,
    project: PathBuf,
    system_image: PathBuf,
    /// The source file and UUID of the package that was asked about.
    package: Option<(PathBuf, String)>,
}

impl Environment {
    fn ask(julia: &Julia, request: &Request, package: Option<&str>) -> Result<Self> {
        let mut command = julia.command(request.project.as_deref(), include_str!("../../julia/find_package.jl"));
        let answer = Julia::output_of(command.args(package)).context("cannot read the Julia environment")?;
        let [_, depots, project, system_image, source, uuid, _] = answer.split('\0').collect::<Vec<_>>()[..] else {
            bail!("cannot read the Julia environment: Julia answered {answer:?}");
        };
        Ok(Self {
            depots: std::env::split_paths(depots).filter(|depot| depot.is_absolute()).collect(),
            project: project.into(),
            system_image: system_image.into(),
            package: (!source.is_empty()).then(|| (source.into(), uuid.to_owned())),
        })
    }
}

/// Evaluates a package's top-level code and workload as its precompilation would.
pub fn of_package(julia: &Julia, name: &str, request: Request) -> Result<Prepared> {
    let mut request = in_nearest_project(request);
    let Environment { depots, project, system_image, package } = Environment::ask(julia, &request, Some(name))?;
    let (source, uuid) = package.with_context(|| {
        format!(
            "there is no package `{name}` to precompile in {}\n\
             Run jlat in the package's folder, or name an environment that has it installed with `--project=DIR`.",
            project.display()
        )
    })?;
    let scratch = tempfile::tempdir()?;
    use_depots(&mut request, scratch.path(), depots)?;
    // Workloads run only when Julia is generating output.
    request.hidden_julia_args = ["--startup-file=no", "--output-incremental=yes", "--output-ji"].map(Into::into).into();
    request.hidden_julia_args.extend([
        scratch.path().join("unused.ji").into(),
        "--sysimage".into(),
        system_image.into(),
    ]);
    request.env.extend(["JULIA_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name.into(), "1".into())));
    request.program = Program::Code(include_str!("../../julia/precompile_package.jl").into());
    request.script_args = vec![source.clone().into(), uuid.into()];
    request.stands_for = Some(source);
    Ok(Prepared::with_scratch(request, scratch))
}

/// Precompiles every package of a project as if none had a cache. Julia's own libraries keep theirs.
pub fn of_project(julia: &Julia, request: Request) -> Result<Prepared> {
    let mut request = in_nearest_project(request);
    let Environment { depots, project, .. } = Environment::ask(julia, &request, None)?;
    ensure!(project.is_file(), "there is no project here; run jlat in its folder, or name it with `--project=DIR`");
    let scratch = tempfile::tempdir()?;
    let own_tree = files::real_path(julia.prefix())?;
    let depots = depots.into_iter().zip(0..).map(|(depot, number)| match files::real_path(&depot) {
        Ok(real) if !real.starts_with(&own_tree) => {
            without_caches(&depot, scratch.path().join(format!("depot-{number}")))
        }
        _ => Ok(depot),
    });
    let depots = depots.collect::<Result<_>>()?;
    use_depots(&mut request, scratch.path(), depots)?;
    request.program = Program::Code(include_str!("../../julia/precompile_project.jl").into());
    request.stands_for = Some(project);
    Ok(Prepared::with_scratch(request, scratch))
}

fn in_nearest_project(request: Request) -> Request {
    let nearest = || std::env::var_os("JULIA_PROJECT").is_none().then(|| "@.".into());
    Request { project: request.project.clone().or_else(nearest), ..request }
}

/// Puts a scratch depot before `depots`, since Julia writes only to the first.
fn use_depots(request: &mut Request, scratch: &Path, depots: Vec<PathBuf>) -> Result<()> {
    let path = std::env::join_paths([scratch.join("depot")].into_iter().chain(depots))?;
    request.env.push(("JULIA_DEPOT_PATH".into(), path));
    Ok(())
}

/// A folder of links to all that a depot holds but its caches.
fn without_caches(depot: &Path, view: PathBuf) -> Result<PathBuf> {
    fs::create_dir(&view)?;
    for entry in fs::read_dir(depot).with_context(|| format!("cannot read the depot {}", depot.display()))? {
        let name = entry?.file_name();
        if name != "compiled" {
            files::link(depot.join(&name), view.join(name))?;
        }
    }
    Ok(view)
}
