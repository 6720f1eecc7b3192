//! Prints types and signatures as Julia does, within a width.
//!
//! Printed in full, a nested type can be exponentially long. So each attempt stops as soon as it is too wide, and
//! the next one leaves out more.

use std::borrow::Cow;

use super::{InstanceId, LiteralKind, Profile, Role, Type, TypeId, TypeKind, TypeNameId};

/// How deep to go, and how many items of a list to show, from the most detail to the least.
const ATTEMPTS: [(usize, usize); 11] =
    [(64, usize::MAX), (6, 12), (4, 8), (3, 6), (3, 3), (2, 5), (2, 2), (1, 5), (1, 2), (0, 4), (0, 1)];
/// The limits of a type that must be valid Julia.
const EXACT_DEPTH: usize = 200;
const EXACT_WIDTH: usize = 20_000;

impl Profile {
    /// A type as text, in at most `width` characters.
    pub fn show_type(&self, of: TypeId, width: usize) -> String {
        self.fit(width, |printer, depth| printer.any(of, depth))
    }

    /// `f(::Int64, ::Vector{Float64})`, in at most `width` characters.
    pub fn show_signature(&self, instance: InstanceId, width: usize) -> String {
        self.fit(width, |printer, depth| printer.call(instance, depth))
    }

    /// Code that evaluates to a type. `None` when it is too large, or holds a value that cannot be written.
    pub fn type_as_code(&self, of: TypeId) -> Option<String> {
        let mut printer = Printer::new(self, EXACT_WIDTH, usize::MAX);
        printer.exact = true;
        printer.any(of, EXACT_DEPTH).map(|()| printer.text)
    }

    /// The name and the parameters that Julia prints for a type, which are its alias's if it has one.
    pub fn apparent(&self, of: TypeId) -> Option<(Cow<'_, str>, Cow<'_, [TypeId]>)> {
        let Type::Data { name, parameters, .. } = &self[of] else { return None };
        Some(match self.alias_of(of) {
            Some((alias, parameters)) => (self[alias].into(), parameters.into()),
            None => (self.type_name(*name, false).into(), parameters.into()),
        })
    }

    fn type_name(&self, id: TypeNameId, exact: bool) -> String {
        let (name, module) = (&self[self[id].name], &self[self[id].module]);
        let function = name.strip_prefix('#').filter(|name| self[id].kind == TypeKind::Function && !name.contains('#'));
        let is_bare = self[id].exported && (!exact || module == "Core" || module == "Base" && function.is_none());
        let prefix = match (is_bare, exact) {
            (true, _) => String::new(),
            (false, true) => module_as_code(module) + ".",
            (false, false) => format!("{module}."),
        };
        let is_operator = |name: &str| !name.chars().any(|c| c.is_alphanumeric() || "#\"\\$_".contains(c));
        match function {
            Some(name) if is_operator(name) && is_bare => format!("typeof({name})"),
            Some(name) if is_operator(name) => format!("typeof({prefix}:({name}))"),
            Some(name) => format!("typeof({prefix}{})", identifier(name)),
            None => format!("{prefix}{}", identifier(name)),
        }
    }

    fn fit(&self, width: usize, print: impl Fn(&mut Printer, usize) -> Option<()>) -> String {
        let mut last = String::new();
        for (depth, breadth) in ATTEMPTS {
            let mut printer = Printer::new(self, width, breadth);
            if print(&mut printer, depth).is_some() {
                return printer.text;
            }
            last = printer.text;
        }
        last.chars().take(width.saturating_sub(1)).chain(['…']).collect()
    }
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_numeric() || c == '!')
        && !matches!(name, "" | "true" | "false")
        && name.chars().all(|c| c.is_alphanumeric() || "_!′".contains(c))
}

fn identifier(name: &str) -> Cow<'_, str> {
    if is_identifier(name) { name.into() } else { format!("var\"{}\"", name.replace('"', "\\\"")).into() }
}

fn module_as_code(path: &str) -> String {
    path.split('.').map(identifier).collect::<Vec<_>>().join(".")
}

/// One attempt at printing. Its methods return `None` once the text is too wide.
struct Printer<'a> {
    profile: &'a Profile,
    text: String,
    room: usize,
    breadth: usize,
    /// No alias, abbreviation or elision.
    exact: bool,
}

impl<'a> Printer<'a> {
    fn new(profile: &'a Profile, room: usize, breadth: usize) -> Self {
        Self { profile, text: String::new(), room, breadth, exact: false }
    }

    fn put(&mut self, text: &str) -> Option<()> {
        self.text.extend(text.chars().take(self.room + 1));
        self.room = self.room.checked_sub(text.chars().count())?;
        Some(())
    }

    fn list<T: Copy>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, T) -> Option<()>) -> Option<()> {
        for (position, &item) in items.iter().enumerate() {
            if position > 0 {
                self.put(", ")?;
            }
            if position == self.breadth && position + 1 < items.len() {
                return self.put(&format!("… {} more", items.len() - position));
            }
            print(self, item)?;
        }
        Some(())
    }

    /// `{…}` at depth 0.
    fn braces<T: Copy>(
        &mut self,
        items: &[T],
        depth: usize,
        print: impl Fn(&mut Self, T, usize) -> Option<()>,
    ) -> Option<()> {
        self.put("{")?;
        match depth.checked_sub(1) {
            Some(depth) => self.list(items, |printer, item| print(printer, item, depth))?,
            None if items.is_empty() => {}
            None => self.elide()?,
        }
        self.put("}")
    }

    fn elide(&mut self) -> Option<()> {
        if self.exact { None } else { self.put("…") }
    }

    fn inner(&mut self, of: TypeId, depth: usize) -> Option<()> {
        if depth == 0 { self.elide() } else { self.any(of, depth - 1) }
    }

    fn call(&mut self, instance: InstanceId, depth: usize) -> Option<()> {
        let profile = self.profile;
        let Some(method) = profile.method_of(instance) else { return self.put(super::TOP_LEVEL) };
        let callee = profile.parameters(profile[instance].signature).first().copied();
        match (method.role, callee) {
            (Role::Constructor, Some(callee)) if profile.is_core(callee, "Type") => {
                self.any(*profile.parameters(callee).first().unwrap_or(&callee), depth)?;
            }
            (Role::Plain, Some(callee)) if !profile.parameters(callee).is_empty() && !profile.is_function(callee) => {
                self.put("(::")?;
                self.any(callee, depth)?;
                self.put(")")?;
            }
            _ => self.put(&profile.instance_name(instance))?,
        }
        let (positional, keywords) = profile.written_arguments(instance);
        self.put("(")?;
        self.list(positional, |printer, argument| printer.put("::").and_then(|()| printer.any(argument, depth)))?;
        let keywords = match keywords.map(|keywords| self.fields(keywords)) {
            Some(Some(fields)) => fields,
            Some(None) => return self.put("; …)"),
            None => {
                let count = (profile.arguments(instance).len() - positional.len()).saturating_sub(1);
                let names = method.arguments.iter().map(|&name| &profile[name]);
                names.zip(profile.arguments(instance).iter().copied()).take(count).collect()
            }
        };
        if !keywords.is_empty() {
            self.put("; ")?;
            self.list(&keywords, |printer, field| printer.field(field, depth))?;
        }
        self.put(")")
    }

    /// The keys and types of a `NamedTuple`.
    fn fields(&self, of: TypeId) -> Option<Vec<(&'a str, TypeId)>> {
        let profile = self.profile;
        let &[keys, types] = profile.parameters(of) else { return None };
        let (keys, types) = (profile.parts(keys), profile.parts(types));
        let field = |(&key, &of): (&TypeId, &TypeId)| match profile[key] {
            Type::Symbol(key) => Some((&profile[key], of)),
            _ => None,
        };
        let is_known = profile.is_core(of, "NamedTuple") && profile.is_concrete(of) && keys.len() == types.len();
        is_known.then(|| keys.iter().zip(types).map(field).collect())?
    }

    fn field(&mut self, (key, of): (&str, TypeId), depth: usize) -> Option<()> {
        self.put(key)?;
        self.put("::")?;
        self.any(of, depth)
    }

    fn any(&mut self, of: TypeId, depth: usize) -> Option<()> {
        let profile = self.profile;
        match &profile[of] {
            Type::Data { .. } => self.data(of, &[], depth),
            Type::Union(members) => self.put("Union").and_then(|()| self.braces(members, depth, Self::any)),
            Type::UnionAll { .. } => self.union_all(of, depth),
            Type::Var { name, .. } => self.put(&identifier(&profile[*name])),
            Type::Vararg { element: None, .. } => self.put("Vararg"),
            Type::Vararg { element, count } => {
                let parts: Vec<TypeId> = element.iter().chain(count).copied().collect();
                self.put("Vararg").and_then(|()| self.braces(&parts, depth, Self::any))
            }
            Type::Int(value) => self.put(&value.to_string()),
            Type::Symbol(name) if is_identifier(&profile[*name]) => self.put(&format!(":{}", &profile[*name])),
            Type::Symbol(name) => {
                let quoted = serde_json::Value::from(&profile[*name]).to_string().replace('$', "\\$");
                self.put(&format!("Symbol({quoted})"))
            }
            Type::Literal(text) if !self.exact => self.put(&profile[*text]),
            Type::Literal(text) => match LiteralKind::of(&profile[*text]) {
                LiteralKind::Code(code) => self.put(code),
                LiteralKind::Module => self.put(&module_as_code(&profile[*text])),
                LiteralKind::Opaque => None,
            },
            Type::Composite { .. } if depth == 0 => self.elide(),
            Type::Composite { of, fields } => self.value(*of, fields, depth - 1),
        }
    }

    /// A tuple or a struct. As code it calls no constructor of a package's, which may be missing or change the fields.
    fn value(&mut self, of: TypeId, fields: &[TypeId], depth: usize) -> Option<()> {
        let profile = self.profile;
        let (opening, closing) = match fields {
            _ if profile.is_core(of, "Tuple") => ("(", if fields.len() == 1 { ",)" } else { ")" }),
            [] => return self.singleton(of, depth),
            _ if !self.exact => self.any(of, depth).map(|()| ("(", ")"))?,
            _ => self.put("eval(Expr(:new, ").and_then(|()| self.any(of, depth)).map(|()| (", ", "))"))?,
        };
        self.put(opening)?;
        self.list(fields, |printer, field| match profile[field] {
            // A bare symbol in an expression is a variable.
            Type::Symbol(_) if printer.exact && !profile.is_core(of, "Tuple") => {
                printer.put("QuoteNode(").and_then(|()| printer.any(field, depth)).and_then(|()| printer.put(")"))
            }
            _ => printer.any(field, depth),
        })?;
        self.put(closing)
    }

    /// The only value of a type, such as a function.
    fn singleton(&mut self, of: TypeId, depth: usize) -> Option<()> {
        let name = self.profile.type_name(self.profile.head(of)?, self.exact);
        match name.strip_prefix("typeof(").and_then(|name| name.strip_suffix(')')) {
            Some(function) => self.put(function),
            None if self.profile.is_core(of, "Nothing") => self.put("nothing"),
            None => self.any(of, depth).and_then(|()| self.put(if self.exact { ".instance" } else { "()" })),
        }
    }

    /// `implicit` are type variables that are written as `<:Bound`, or left out at the end.
    fn data(&mut self, of: TypeId, implicit: &[TypeId], depth: usize) -> Option<()> {
        let profile = self.profile;
        let parameters = profile.parameters(of);
        if profile.is_core(of, "Tuple") {
            if parameters.len() > 3 && parameters.iter().all(|&other| other == parameters[0]) {
                self.put(&format!("NTuple{{{}, ", parameters.len()))?;
                self.inner(parameters[0], depth)?;
                return self.put("}");
            }
            return self.put("Tuple").and_then(|()| self.braces(parameters, depth, Self::any));
        }
        if let Some(fields) = self.fields(of).filter(|_| !self.exact) {
            return self.put("@NamedTuple").and_then(|()| self.braces(&fields, depth, Self::field));
        }
        let (name, parameters) = match self.exact {
            true => (profile.type_name(profile.head(of)?, true).into(), parameters.into()),
            false => profile.apparent(of)?,
        };
        self.put(&name)?;
        let is_left_out = |&var: &TypeId| implicit.contains(&var) && profile.is_unbounded(var);
        let shown = &parameters[..parameters.iter().rposition(|var| !is_left_out(var)).map_or(0, |last| last + 1)];
        if shown.is_empty() {
            return Some(());
        }
        self.braces(shown, depth, |printer, parameter, depth| match profile[parameter] {
            Type::Var { upper, .. } if implicit.contains(&parameter) => {
                printer.put("<:").and_then(|()| printer.any(upper, depth))
            }
            _ => printer.any(parameter, depth),
        })
    }

    fn union_all(&mut self, mut body: TypeId, depth: usize) -> Option<()> {
        let profile = self.profile;
        let mut vars = Vec::new();
        while let Type::UnionAll { var, body: inner } = profile[body] {
            vars.push(var);
            body = inner;
        }
        let is_used_once = |var: &TypeId| profile.parameters(body).iter().filter(|&other| other == var).count() == 1;
        if !self.exact && !profile.is_core(body, "Tuple") && vars.iter().all(is_used_once) {
            return self.data(body, &vars, depth);
        }
        self.any(body, depth)?;
        vars.into_iter().rev().try_for_each(|var| {
            self.put(" where ")?;
            let lower = match profile[var] {
                Type::Var { lower, .. } if self.exact && profile[lower] != Type::Union(Vec::new()) => Some(lower),
                _ => None,
            };
            if let Some(lower) = lower {
                self.put("(").and_then(|()| self.inner(lower, depth)).and_then(|()| self.put(")<:"))?;
            }
            self.any(var, depth)?;
            match profile[var] {
                Type::Var { upper, .. } if lower.is_some() || !profile.is_unbounded(var) => {
                    self.put("<:(")?;
                    self.inner(upper, depth)?;
                    self.put(")")
                }
                _ => Some(()),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Type};

    #[test]
    fn types_read_as_julia_prints_them() {
        let mut sketch = Sketch::new("");
        let (any, float, one) = (sketch.core("Any", &[]), sketch.core("Float64", &[]), sketch.int(1));
        let (name, lower) = (sketch.name("T"), sketch.add_type(Type::Union(Vec::new())));
        let var = sketch.add_type(Type::Var { name, lower, upper: any });
        let body = sketch.core("Array", &[var, one]);
        let (name, vector) = (sketch.name("Vector"), sketch.add_type(Type::UnionAll { var, body }));
        sketch.add(Event::Alias { name, of: vector });
        let floats = sketch.core("Array", &[float, one]);
        let arguments = [floats, vector, sketch.tuple(&[float; 5]), sketch.named_tuple(&["a", "b"], float)];
        let call = sketch.call("f", 1, &arguments);
        let profile = sketch.finish();
        assert_eq!(
            profile.show_signature(call, 100),
            "f(::Vector{Float64}, ::Vector, ::NTuple{5, Float64}, ::@NamedTuple{a::Float64, b::Float64})"
        );
        assert_eq!(profile.show_signature(call, 50), "f(::Vector{Float64}, ::Vector, … 2 more)");
        assert_eq!(
            profile.type_as_code(profile[call].signature).unwrap(),
            "Tuple{typeof(Main.f), Array{Float64, 1}, Array{T, 1} where T, NTuple{5, Float64}, \
             NamedTuple{(:a, :b), Tuple{Float64, Float64}}}"
        );
    }

    #[test]
    fn a_primitive_value_is_written_as_code_or_refused() {
        let kept =
            ["true", "-Inf", "NaN32", "1.0f10", "Float16(Inf)", "Int8(-1)", "0x1f", "'a'", r"'\''", r"'\xe2\x80'"];
        let changed = [("AddrSpace(0)", "Core.CPU"), ("Main.##Tests#1", "Main.var\"##Tests#1\"")];
        let refused = ["Colour(1)", "Ptr(0)", "AddrSpace(1)", "0x000001", "…", "'''", "'\u{202e}'", r"'\n'; f(); 'a'"];
        let written = kept.map(|text| (text, text)).into_iter().chain(changed).map(|(text, code)| (text, Some(code)));
        for (text, code) in written.chain(refused.map(|text| (text, None))) {
            let mut sketch = Sketch::new("");
            let literal = Type::Literal(sketch.name(text));
            let value = sketch.add_type(literal);
            let of = sketch.data("Base", "Val", &[value]);
            let profile = sketch.finish();
            assert_eq!(profile.type_as_code(of), code.map(|code| format!("Val{{{code}}}")));
            assert_eq!(profile.show_type(of, 80), format!("Val{{{text}}}"));
        }
    }

    #[test]
    fn a_struct_in_a_type_is_written_without_its_constructor() {
        let mut sketch = Sketch::new("");
        let (one, symbol) = (sketch.int(1), Type::Symbol(sketch.name("true")));
        let (fields, of) = (vec![one, sketch.add_type(symbol)], sketch.data("Units", "Unit", &[]));
        let (tuple, lone) = (sketch.tuple(&[]), sketch.data("Units", "Lone", &[]));
        let values = [(of, fields), (tuple, vec![one]), (lone, Vec::new())];
        let values = values.map(|(of, fields)| sketch.add_type(Type::Composite { of, fields }));
        let all = sketch.tuple(&values);
        let profile = sketch.finish();
        assert_eq!(profile.show_type(all, 80), r#"Tuple{Unit(1, Symbol("true")), (1,), Lone()}"#);
        assert_eq!(
            profile.type_as_code(all).unwrap(),
            r#"Tuple{eval(Expr(:new, Units.Unit, 1, QuoteNode(Symbol("true")))), (1,), Units.Lone.instance}"#
        );
    }

    #[test]
    fn code_keeps_the_lower_bound_of_a_type_variable() {
        let mut sketch = Sketch::new("");
        let (name, lower, upper) = (sketch.name("T"), sketch.core("Int64", &[]), sketch.core("Any", &[]));
        let var = sketch.add_type(Type::Var { name, lower, upper });
        let body = sketch.core("Ref", &[var]);
        let of = sketch.add_type(Type::UnionAll { var, body });
        assert_eq!(sketch.finish().type_as_code(of).unwrap(), "Ref{T} where (Int64)<:T<:(Any)");
    }

    #[test]
    fn deep_exponential_and_long_types_fit_any_width() {
        let mut sketch = Sketch::new("");
        let leaf = sketch.core("Int64", &[]);
        let deep = (0..10_000).fold(leaf, |inner, _| sketch.user_type("Box", &[inner]));
        let doubling = (0..200).fold(leaf, |inner, _| sketch.user_type("Both", &[inner, inner]));
        let mixed: Vec<_> = (0..10_000).map(|value| sketch.int(value)).collect();
        let long = sketch.tuple(&mixed);
        let profile = sketch.finish();
        for (of, width) in [deep, doubling, long].into_iter().flat_map(|of| [1, 10, 80, 500].map(|width| (of, width))) {
            assert!(profile.show_type(of, width).chars().count() <= width);
            assert_eq!(profile.type_as_code(of), None);
        }
        assert_eq!(profile.show_type(deep, 20), "Box{Box{Box{…}}}");
        assert_eq!(profile.show_type(long, 30), "Tuple{0, 1, 2, … 9997 more}");
    }
}
