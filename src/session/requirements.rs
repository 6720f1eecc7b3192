//! Which of the packages that a run precompiled depend on which, from its project and manifest files.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Value;

/// A project file, or one package of a manifest.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    name: Option<String>,
    deps: Option<Value>,
    extensions: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Manifest {
    deps: BTreeMap<String, Vec<Package>>,
}

/// Each package or extension in one file, with what has to be precompiled before it.
pub fn parse(text: &str) -> Vec<(String, Vec<String>)> {
    let packages: Vec<(String, Package)> = match toml::from_str::<Manifest>(text) {
        Ok(manifest) if !manifest.deps.is_empty() => {
            manifest.deps.into_iter().filter_map(|(name, mut entries)| Some((name, entries.pop()?))).collect()
        }
        _ => Vec::from_iter(toml::from_str(text).ok().and_then(|own: Package| Some((own.name.clone()?, own)))),
    };
    let mut found = Vec::new();
    for (name, package) in packages {
        for (extension, triggers) in package.extensions {
            found.push((extension, [vec![name.clone()], names_in(triggers)].concat()));
        }
        found.push((name, package.deps.map(names_in).unwrap_or_default()));
    }
    found
}

/// Julia writes one name, a list of them, or a table from names to UUIDs.
fn names_in(value: Value) -> Vec<String> {
    match value {
        Value::String(name) => vec![name],
        Value::Array(names) => names.into_iter().flat_map(names_in).collect(),
        Value::Table(table) => table.into_iter().map(|(name, _)| name).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    fn parse(text: &str) -> Vec<String> {
        super::parse(text).into_iter().map(|(name, needs)| format!("{name}: {}", needs.join(" "))).collect()
    }

    #[test]
    fn manifests_and_projects_give_dependencies_and_extensions() {
        let manifest = "manifest_format = '2.0'\n[[deps.A]]\ndeps = ['B', 'C']\n[deps.A.extensions]\nAExt = 'D'\n\
                        [[deps.B]]\n[deps.B.deps]\nC = 'uuid'\n[[deps.C]]\n";
        assert_eq!(parse(manifest), ["AExt: A D", "A: B C", "B: C", "C: "]);
        assert_eq!(parse("name = 'App'\n[deps]\nA = 'uuid'\n[extensions]\nE = ['X', 'Y']"), ["E: App X Y", "App: A"]);
        assert_eq!([parse("[deps]\nA = 'uuid'"), parse("not toml")], [[""; 0]; 2]);
    }
}
