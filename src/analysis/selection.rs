//! The methods that a name on the command line means.

use crate::model::{InstanceId, MethodId, Profile, SEPARATORS, TOP_LEVEL};

pub struct Selection<'p> {
    profile: &'p Profile,
    methods: Vec<bool>,
    top_level: bool,
}

impl<'p> Selection<'p> {
    /// `name` is a function as jlat prints it, perhaps after its module, or the `FILE:LINE` of a method.
    /// `module` limits the selection to methods in that module or its submodules.
    pub fn new(profile: &'p Profile, name: Option<&str>, module: Option<&str>) -> Self {
        let is_selected = |method: MethodId| {
            module.is_none_or(|module| is_within(&profile[profile[method].module], module))
                && name.is_none_or(|name| is_named(profile, method, name))
        };
        let methods = (0..profile.methods.len() as u32).map(MethodId).map(is_selected).collect();
        let top_level = name.is_none_or(|name| name == TOP_LEVEL) && module.is_none_or(|module| module == "Main");
        Self { profile, methods, top_level }
    }

    pub fn has(&self, instance: InstanceId) -> bool {
        self.profile[instance].method.map_or(self.top_level, |method| self.methods[method.0 as usize])
    }

    pub fn methods(&self) -> impl Iterator<Item = MethodId> {
        self.methods.iter().zip(0..).filter_map(|(&is_selected, id)| is_selected.then_some(MethodId(id)))
    }
}

fn is_named(profile: &Profile, method: MethodId, name: &str) -> bool {
    let function = profile.function_name(method);
    // A callable object goes by the name of its type too.
    let bare = function.strip_prefix("(::").and_then(|rest| rest.strip_suffix(')')).unwrap_or(&function);
    let spellings = [format!(".{bare}"), format!(".:{bare}"), format!(".:({bare})")];
    let qualifier = spellings.iter().find_map(|spelling| name.strip_suffix(spelling));
    let modules = [profile[method].module, profile[profile[method].function].module];
    let location = profile[method].location;
    let is_its_place = |(file, line): (&str, &str)| {
        let folders = profile[location.file].strip_suffix(file);
        line.parse() == Ok(location.line)
            && folders.is_some_and(|folders| folders.is_empty() || folders.ends_with(SEPARATORS))
    };
    (name == function || name == bare)
        || qualifier.is_some_and(|qualifier| modules.iter().any(|&module| is_within(&profile[module], qualifier)))
        || name.rsplit_once(':').is_some_and(is_its_place)
}

fn is_within(module: &str, wanted: &str) -> bool {
    format!(".{module}.").contains(&format!(".{wanted}."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    #[test]
    fn a_name_may_be_bare_qualified_or_a_place() {
        let mut sketch = Sketch::new("");
        for (module, name, line) in [("Base.Math", "sin", 1), ("Main", "sin", 7), ("Base", "+", 1), ("Main", "asin", 8)]
        {
            sketch.method(module, name, line);
        }
        let profile = sketch.finish();
        let ids = |name, module| Selection::new(&profile, name, module).methods().map(|id| id.0).collect::<Vec<_>>();
        assert_eq!(ids(Some("sin"), None), [0, 1]);
        assert_eq!(ids(Some("Base.sin"), None), [0]);
        assert_eq!(ids(Some("Base.:+"), None), [2]);
        assert_eq!(ids(Some("main.jl:8"), None), [3]);
        assert_eq!(ids(None, Some("Base")), [0, 2]);
        assert_eq!(ids(Some("sin"), Some("Mai")), [0; 0]);
    }
}
