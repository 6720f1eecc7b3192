//! Methods and instances as one line of text.

use super::format::{columns, fit};
use crate::analysis::variation::variations;
use crate::model::{InstanceId, MethodId, Profile, Role, Type};

/// `f(x::Int64, rest...)`, in at most `width` columns.
pub fn method(profile: &Profile, id: MethodId, width: usize) -> String {
    let method = &profile[id];
    let types = profile.parameters(method.signature).get(1..).unwrap_or_default();
    let name = |position: usize| method.arguments.get(position).map_or("", |&name| &profile[name]);
    // The hidden arguments of a keyword method are skipped: the keywords, and then the function itself, which has no
    // argument name.
    let first = match method.role {
        Role::KeywordSorter => 2,
        Role::KeywordBody => (0..types.len()).find(|&position| name(position).is_empty()).map_or(0, |at| at + 1),
        Role::Plain | Role::Constructor => 0,
    };
    let show = |type_width: usize| {
        let arguments = types.iter().enumerate().skip(first).take(width).map(|(position, &of)| {
            let (of, dots) =
                if let Type::Vararg { element, .. } = profile[of] { (element, "...") } else { (Some(of), "") };
            let bound = of.map(|of| if let Type::Var { upper, .. } = profile[of] { upper } else { of });
            let name = Some(name(position)).filter(|name| !name.is_empty() && !name.starts_with('#'));
            match bound.filter(|&of| !profile.is_core(of, "Any")) {
                Some(of) => format!("{}::{}{dots}", name.unwrap_or_default(), profile.show_type(of, type_width)),
                None => format!("{}{dots}", name.unwrap_or("_")),
            }
        });
        let keywords = match method.role {
            Role::KeywordSorter => "; keywords...)",
            Role::KeywordBody => "; …) body",
            Role::Plain | Role::Constructor => ")",
        };
        format!("{}({}{keywords}", profile.function_name(id), arguments.collect::<Vec<_>>().join(", "))
    };
    let fitting = [width, width / 2, width / 4].into_iter().map(show).find(|text| text.chars().count() <= width);
    fit(&fitting.unwrap_or_else(|| show(width / 4)), width)
}

/// `start` and then an instance's signature, in `width` columns together.
pub fn after(start: String, profile: &Profile, instance: InstanceId, width: usize) -> String {
    let room = width.saturating_sub(columns(&start));
    let signature = profile.show_signature(instance, room);
    start
        + &if signature.ends_with('…') { fit(&(profile.instance_name(instance) + "(…)"), room) } else { signature }
}

/// The ways in which the instances differ, starting with the one that has the most variants.
pub fn varying(profile: &Profile, instances: &[InstanceId]) -> Vec<String> {
    variations(profile, instances).iter().map(|variation| variation.describe(profile)).collect()
}

/// The indentation of a row in a tree. It stops growing, to leave room for the row.
pub fn indent(depth: usize) -> String {
    const DEEPEST: usize = 10;
    match depth {
        0 => String::new(),
        1..=DEEPEST => format!("{:1$}└ ", "", depth - 1),
        _ => format!("{depth:>DEEPEST$}└ "),
    }
}
