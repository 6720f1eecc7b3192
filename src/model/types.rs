//! Questions about the structure of types.

use super::{InstanceId, NameId, Profile, Role, Type, TypeId, TypeKind, TypeNameId};

/// Aliases are shallow. The limit only guards against a hostile file.
const MAX_ALIAS_DEPTH: usize = 6;

impl Profile {
    /// The type under any `where` clauses.
    pub fn body_of(&self, mut of: TypeId) -> TypeId {
        while let Type::UnionAll { body, .. } = self[of] {
            of = body;
        }
        of
    }

    pub fn head(&self, of: TypeId) -> Option<TypeNameId> {
        match self[self.body_of(of)] {
            Type::Data { name, .. } => Some(name),
            _ => None,
        }
    }

    pub fn parameters(&self, of: TypeId) -> &[TypeId] {
        match &self[self.body_of(of)] {
            Type::Data { parameters, .. } => parameters,
            _ => &[],
        }
    }

    /// The types and values that a type is directly made of.
    pub fn parts(&self, of: TypeId) -> &[TypeId] {
        match &self[of] {
            Type::Data { parameters: parts, .. } | Type::Union(parts) | Type::Composite { fields: parts, .. } => parts,
            Type::UnionAll { body, .. } => std::slice::from_ref(body),
            Type::Vararg { element, .. } => element.as_slice(),
            _ => &[],
        }
    }

    /// Whether a type is Core's type of that name, such as `Tuple`.
    pub fn is_core(&self, of: TypeId, name: &str) -> bool {
        self.head(of).is_some_and(|head| self[self[head].name] == *name && self[self[head].module] == *"Core")
    }

    pub fn is_function(&self, of: TypeId) -> bool {
        self.head(of).is_some_and(|head| matches!(self[head].kind, TypeKind::Function | TypeKind::Closure))
    }

    /// Whether a value of this type needs no dispatch at run time. `Type{T}` and `Union{}` count as concrete.
    pub fn is_concrete(&self, of: TypeId) -> bool {
        match &self[of] {
            Type::Data { concrete, .. } => *concrete || self.is_core(of, "Type"),
            Type::Union(members) => members.is_empty(),
            _ => false,
        }
    }

    /// The types of an instance's arguments, without the function's own. Keywords come first, as in `Role`.
    pub fn arguments(&self, instance: InstanceId) -> &[TypeId] {
        self.parameters(self[instance].signature).get(1..).unwrap_or_default()
    }

    /// The arguments that a caller writes: the positional ones, and the keywords as a `NamedTuple` if there are any.
    pub fn written_arguments(&self, instance: InstanceId) -> (&[TypeId], Option<TypeId>) {
        let arguments = self.arguments(instance);
        let after = |count: usize| arguments.get(count..).unwrap_or_default();
        match self.method_of(instance).map(|method| (method.role, method)) {
            Some((Role::KeywordSorter, _)) => (after(2), arguments.first().copied()),
            // The positional arguments follow the function itself, which comes after the keywords' values.
            Some((Role::KeywordBody, method)) => {
                let function = arguments.iter().position(|&argument| {
                    let called = if self.is_core(argument, "Type") { self.parameters(argument) } else { &[argument] };
                    called.first().and_then(|&called| self.head(called)) == Some(method.function)
                });
                (after(function.map_or(0, |position| position + 1)), None)
            }
            _ => (arguments, None),
        }
    }

    /// The types that an instance takes or returns.
    pub fn types_of(&self, instance: InstanceId) -> impl Iterator<Item = TypeId> {
        self.parameters(self[instance].signature).iter().copied().chain(self[instance].returns)
    }

    /// Computes a value for each type from the values of its parts. Parts are defined first, so one pass is enough.
    pub fn fold_types<T: Copy>(&self, fold: impl Fn(TypeId, &mut dyn Iterator<Item = T>) -> T) -> Vec<T> {
        let mut figures: Vec<T> = Vec::with_capacity(self.types.len());
        for of in (0..self.types.len() as u32).map(TypeId) {
            let figure = fold(of, &mut self.parts(of).iter().map(|part| figures[part.0 as usize]));
            figures.push(figure);
        }
        figures
    }

    pub(super) fn add_alias(&mut self, name: NameId, of: TypeId) {
        if let Some(head) = self.head(of) {
            // Each process records the aliases that it met, so the same alias can arrive several times.
            let aliases = self.aliases.entry(head).or_default();
            if aliases.iter().all(|&alias| alias != (name, of)) {
                aliases.push((name, of));
            }
        }
    }

    /// The alias under which Julia prints a type, with its parameters: `Vector` and `[T]` for `Array{T, 1}`.
    pub fn alias_of(&self, of: TypeId) -> Option<(NameId, Vec<TypeId>)> {
        let mut matches = self.aliases.get(&self.head(of)?)?.iter().filter_map(|&(name, mut pattern)| {
            let mut bound = Vec::new();
            while let Type::UnionAll { var, body } = self[pattern] {
                // An alias with a bounded variable is skipped, because checking the bound would need subtyping.
                self.is_unbounded(var).then(|| bound.push((var, None)))?;
                pattern = body;
            }
            self.unify(pattern, of, &mut bound, MAX_ALIAS_DEPTH).then_some(())?;
            Some((name, bound.into_iter().map(|(_, value)| value).collect::<Option<_>>()?))
        });
        matches.next().filter(|_| matches.next().is_none())
    }

    pub(super) fn is_unbounded(&self, var: TypeId) -> bool {
        matches!(self[var], Type::Var { upper, .. } if self.is_core(upper, "Any"))
    }

    fn unify(&self, pattern: TypeId, of: TypeId, bound: &mut [(TypeId, Option<TypeId>)], depth: usize) -> bool {
        if let Some((_, value)) = bound.iter_mut().find(|(var, _)| *var == pattern) {
            return *value.get_or_insert(of) == of;
        }
        match (&self[pattern], &self[of]) {
            (Type::Data { name, parameters, .. }, Type::Data { name: other, parameters: given, .. }) => {
                let mut pairs = parameters.iter().zip(given);
                (name == other && parameters.len() == given.len() && depth > 0)
                    && pairs.all(|(&pattern, &of)| self.unify(pattern, of, bound, depth - 1))
            }
            _ => pattern == of,
        }
    }
}
