//! What differs between instances whose signatures read the same once they are cut to fit.

use std::collections::BTreeMap;
use std::mem::discriminant;

use super::format::{fit_end, plural};
use super::report::Site;
use crate::analysis::Analysis;
use crate::analysis::variation::{Argument, argument_name};
use crate::model::{InstanceId, Profile, TypeId};

/// A type is shown in at most this many columns, so that it fits a narrow table.
const TYPE_WIDTH: usize = 48;

/// For each of one method's instances, what tells it from the others that have the same text. It is empty for an
/// instance whose text is unique.
pub fn remarks(analysis: &Analysis, instances: &[InstanceId], texts: &[&str]) -> Vec<String> {
    let profile = analysis.profile;
    let mut marks: Vec<Vec<Mark>> = instances.iter().map(|_| Vec::new()).collect();
    let mut pending = alike((0..instances.len()).zip(texts));
    while let Some(rows) = pending.pop() {
        let signatures = rows.iter().map(|&row| profile[instances[row]].signature).collect();
        let Some((path, parts)) = first_difference(profile, signatures) else { continue };
        let Some(texts) = texts_of(profile, &parts, path.is_empty()) else { continue };
        for (&row, text) in rows.iter().zip(&texts) {
            let mark =
                Mark { position: path.first().copied(), depth: path.len().saturating_sub(1), text: text.clone() };
            // A type that holds itself looks the same at many depths, and only the last of them tells it apart.
            marks[row].pop_if(|last| (last.position, &last.text) == (mark.position, text) && last.depth < mark.depth);
            marks[row].push(mark);
        }
        pending.extend(alike(rows.into_iter().zip(texts)));
    }
    let remark = |(&instance, marks): (&InstanceId, Vec<Mark>)| match profile[instance].method {
        Some(_) => marks.iter().map(|mark| mark.describe(profile, instance)).collect::<Vec<_>>().join("; "),
        // All top-level code has one signature, so only its place differs.
        None => {
            let line = analysis.entry_of(instance).and_then(|entry| entry.line);
            line.map_or_else(String::new, |line| format!("at {}", Site::new(profile, Some(line)).short))
        }
    };
    instances.iter().zip(marks).map(remark).collect()
}

/// One part of a signature that another signature lacks.
struct Mark {
    /// In the signature, which starts with the callee. It is `None` where the number of arguments differs.
    position: Option<usize>,
    /// How far down in that argument's type the part is.
    depth: usize,
    text: String,
}

impl Mark {
    fn describe(&self, profile: &Profile, instance: InstanceId) -> String {
        let Some(position) = self.position else {
            return plural(profile.written_arguments(instance).0.len(), "argument");
        };
        let hidden = profile.arguments(instance).len() - profile.written_arguments(instance).0.len();
        let place = match position.checked_sub(1 + hidden) {
            Some(written) => Argument::Positional(written, argument_name(profile, &[instance], written)),
            None if position == 0 => Argument::Callee,
            None => Argument::Keywords,
        };
        match self.depth {
            0 => format!("{place}: `{}`", self.text),
            depth => format!("{place}, {} down: `{}`", plural(depth, "level"), self.text),
        }
    }
}

/// The sets of two or more rows that have one text.
fn alike<T: Ord>(rows: impl Iterator<Item = (usize, T)>) -> Vec<Vec<usize>> {
    let mut by_text: BTreeMap<T, Vec<usize>> = BTreeMap::new();
    rows.for_each(|(row, text)| by_text.entry(text).or_default().push(row));
    by_text.into_values().filter(|rows| rows.len() > 1).collect()
}

/// Descends while the types have one shape. Returns the index of each part on the way, and what each type has there.
fn first_difference(profile: &Profile, mut types: Vec<TypeId>) -> Option<(Vec<usize>, Vec<TypeId>)> {
    let shape = |of: TypeId| (discriminant(&profile[of]), profile.head(of), profile.parts(of).len());
    let mut path = Vec::new();
    while types.iter().all(|&of| shape(of) == shape(types[0])) {
        let first = profile.parts(types[0]);
        let differs = |&index: &usize| types.iter().any(|&of| profile.parts(of)[index] != first[index]);
        let Some(index) = (0..first.len()).find(differs) else { break };
        types.iter_mut().for_each(|of| *of = profile.parts(*of)[index]);
        path.push(index);
    }
    types.iter().any(|&of| of != types[0]).then_some((path, types))
}

/// A text for each type, in the plainest style in which they do not all read the same.
fn texts_of(profile: &Profile, types: &[TypeId], are_signatures: bool) -> Option<Vec<String>> {
    if are_signatures {
        let counts: Vec<String> = types.iter().map(|&of| profile.parameters(of).len().to_string()).collect();
        return counts.iter().any(|count| *count != counts[0]).then_some(counts);
    }
    // The names of closures differ at their end, and two modules may export one name.
    let styles: [&dyn Fn(TypeId) -> String; 3] = [
        &|of| profile.show_type(of, TYPE_WIDTH),
        &|of| fit_end(&profile.show_type(of, 4 * TYPE_WIDTH), TYPE_WIDTH),
        &|of| fit_end(&profile.type_as_code(of).unwrap_or_default(), TYPE_WIDTH),
    ];
    let mut attempts = styles.into_iter().map(|style| types.iter().map(|&of| style(of)).collect::<Vec<_>>());
    attempts.find(|texts| texts.iter().any(|text| *text != texts[0]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    fn remarks_for(signatures: impl Fn(&mut Sketch) -> Vec<Vec<TypeId>>) -> Vec<String> {
        let mut sketch = Sketch::new("");
        let instances: Vec<_> = signatures(&mut sketch).iter().map(|types| sketch.call("f", 1, types)).collect();
        remarks(&Analysis::new(&sketch.finish()), &instances, &vec!["f(…)"; instances.len()])
    }

    #[test]
    fn each_row_gets_as_many_marks_as_tell_it_from_the_rest() {
        let found = remarks_for(|sketch| {
            let [a, b] = ["A", "B"].map(|name| sketch.user_type(name, &[]));
            let [of_a, of_b] = [a, b].map(|part| sketch.user_type("Box", &[a, part]));
            vec![vec![a, of_a, a], vec![a, of_a, b], vec![a, of_b, a], vec![a]]
        });
        let expected = [
            "3 arguments; argument 2 (b), 1 level down: `A`; argument 3 (c): `A`",
            "3 arguments; argument 2 (b), 1 level down: `A`; argument 3 (c): `B`",
            "3 arguments; argument 2 (b), 1 level down: `B`",
            "1 argument",
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_deep_nesting_is_told_by_where_it_ends() {
        let found = remarks_for(|sketch| {
            let leaf = sketch.core("Int64", &[]);
            [1000, 2000, 2001].map(|depth| vec![(0..depth).fold(leaf, |it, _| sketch.user_type("Box", &[it]))]).into()
        });
        assert_eq!(found[0], "argument 1 (a), 1,000 levels down: `Int64`");
        assert!(found[1].ends_with("; argument 1 (a), 2,000 levels down: `Int64`"), "{found:?}");
        assert!(found[2].ends_with("; argument 1 (a), 2,000 levels down: `Box{Int64}`"), "{found:?}");
    }

    #[test]
    fn long_names_show_their_end_and_equal_names_their_module() {
        let long =
            remarks_for(|sketch| [1, 2].map(|n| vec![sketch.user_type(&format!("{}{n}", "L".repeat(60)), &[])]).into());
        assert!(long[0].ends_with("LL1`") && long[1].ends_with("LL2`"), "{long:?}");
        let equal =
            remarks_for(|sketch| ["Plots", "Makie"].map(|module| vec![sketch.data(module, "Axis", &[])]).into());
        assert_eq!(equal, ["argument 1 (a): `Plots.Axis`", "argument 1 (a): `Makie.Axis`"]);
    }

    #[test]
    fn top_level_code_is_told_by_its_line() {
        let mut sketch = Sketch::new("");
        let blocks = [3, 8].map(|line| {
            let (statement, block) = (sketch.statement(line), sketch.top_level());
            sketch.compile(&[], &[(block, 1, 1)]);
            sketch.end(statement);
            block
        });
        assert_eq!(remarks(&Analysis::new(&sketch.finish()), &blocks, &[""; 2]), ["at main.jl:3", "at main.jl:8"]);
    }
}
