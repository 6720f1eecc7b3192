//! Names for functions and work, as a user would say them.

use super::{Activity, InstanceId, Location, MethodId, Node, Profile, Role, TypeKind};

/// The function name of top-level code.
pub const TOP_LEVEL: &str = "toplevel";

impl Profile {
    /// The name of the function that a method belongs to. Keyword methods go under their function's name.
    pub fn function_name(&self, method: MethodId) -> String {
        let method = &self[method];
        let function = &self[method.function];
        let name = &self[function.name];
        let bare = name.trim_start_matches('#').split('#').next().unwrap_or_default();
        // Julia names the function that returns a `@generated` method's body `#s77#12`, and often gives it no line.
        let is_numbered = bare.strip_prefix('s').is_some_and(|number| number.parse::<u32>().is_ok());
        match function.kind {
            TypeKind::Function if is_numbered && name.starts_with("##") && method.role == Role::Plain => {
                format!("generator@{}", &self[method.module])
            }
            TypeKind::Function if !bare.starts_with(|c: char| c.is_ascii_digit()) => bare.to_owned(),
            TypeKind::Struct | TypeKind::Abstract if method.role == Role::Plain => format!("(::{name})"),
            TypeKind::Struct | TypeKind::Abstract => name.to_owned(),
            // A local function keeps its name, and an anonymous one is numbered.
            _ if self[method.name] == *bare => bare.to_owned(),
            _ => format!("closure@{}", self.brief_location(method.location)),
        }
    }

    pub fn instance_name(&self, instance: InstanceId) -> String {
        self[instance].method.map_or_else(|| TOP_LEVEL.to_owned(), |method| self.function_name(method))
    }

    /// What a node works on: a function, a macro, a package or a file.
    pub fn subject(&self, node: &Node) -> String {
        match node.activity {
            Activity::Session | Activity::Startup => "julia".to_owned(),
            Activity::Collect => "garbage collection".to_owned(),
            Activity::Probe => "jlat's probes".to_owned(),
            Activity::Eval => "eval".to_owned(),
            Activity::Parse { file } => self.short_path(file).to_owned(),
            Activity::Macro { method, .. } => self.function_name(method),
            Activity::Import { package } | Activity::LoadImage { package } | Activity::Precompile { package } => {
                self[package].to_owned()
            }
            Activity::Init { module } => format!("{}.__init__", &self[module]),
            _ => node.instance.map_or_else(|| TOP_LEVEL.to_owned(), |instance| self.instance_name(instance)),
        }
    }

    /// Where a node's subject is defined, or else the user's line that led to it.
    pub fn subject_location(&self, node: &Node) -> Option<Location> {
        match node.activity {
            Activity::Statement(location) => Some(location),
            _ => {
                node.instance.and_then(|instance| self.method_of(instance)).map(|method| method.location).or(node.line)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Event, TypeKind};

    #[test]
    fn a_generator_is_named_after_its_module() {
        let mut sketch = Sketch::new("");
        let methods = ["#s77#12", "s77", "#sum#12"].map(|name| sketch.method("Grids", name, 1));
        for record in &mut sketch.records {
            if let Event::TypeName(name) = record {
                name.kind = TypeKind::Function;
            }
        }
        let profile = sketch.finish();
        assert_eq!(methods.map(|method| profile.function_name(method)), ["generator@Grids", "s77", "sum"]);
    }
}
