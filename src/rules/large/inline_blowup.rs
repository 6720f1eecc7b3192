use crate::analysis::accounts::oversized::Body;
use crate::analysis::clues::{Clues, Spot};
use crate::model::MethodId;
use crate::rules::{Cure, Finding, Rule};

pub static RULE: Rule = Rule {
    name: "inline-blowup",
    kind: super::KIND,
    summary: "`@inline` makes a small function huge",
    explanation: "\
`@inline` and `Base.@propagate_inbounds` copy a function into each of its calls, however large it has become. When \
such functions call each other several times, the copies multiply at each level, and a few lines turn into tens of \
thousands of statements.

Remove the annotations. Julia inlines small functions by itself, and a call to a large one costs next to nothing.",
    bad: "@inline smooth(g, i) = cell(g, i - 1) + cell(g, i) + cell(g, i + 1)\n\
          @inline slope(g, i) = smooth(g, i + 1) - smooth(g, i - 1)",
    better: "smooth(g, i) = cell(g, i - 1) + cell(g, i) + cell(g, i + 1)\nslope(g, i) = smooth(g, i + 1) - smooth(g, i - 1)",
};

const MAX_RELATED: usize = 4;

pub(super) fn finding(clues: &Clues, body: &Body, forced: &[MethodId], at_call: Option<&Spot>) -> Finding {
    let (profile, instance) = (clues.profile, body.instance);
    let name = profile.function_name(body.method);
    let label = "copied into each call";
    let annotations = forced.iter().filter_map(|&forced| clues.definition_of(forced, label));
    let grown = clues.blame(instance, "all of it ends up here").0;
    let mut places = annotations.take(MAX_RELATED).chain(at_call.map(|call| call.opening(label))).chain(grown);
    let names: Vec<String> = forced.iter().map(|&forced| format!("`{}`", profile.function_name(forced))).collect();
    let which = match names.len() {
        0 => "these calls".to_owned(),
        _ => names.join(", "),
    };
    Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("forced inlining makes `{name}` huge"),
        evidence: super::sizes(profile, instance, body.statements).into_iter().collect(),
        samples: vec![instance],
        help: format!("remove `@inline` from {which}, and let the compiler decide"),
        cure: (!forced.is_empty()).then(|| Cure::DropInline(forced.to_vec())),
        ..Finding::new(&RULE, name)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::Measure;
    use crate::model::sketch::Sketch;
    use crate::rules::Cure;
    use crate::rules::testing::{first, verdicts};

    fn layers(forced: bool, inlined_size: u64) -> Sketch {
        let mut sketch = Sketch::new("@inline cell() = 1\n@inline row() = cell() + cell()\nf() = row() + row()");
        let [cell, row, f] = [("cell", 1), ("row", 2), ("f", 3)].map(|(name, line)| {
            let method = sketch.method("Main", name, line);
            sketch.edit(method).forced_inline = forced && line < 3;
            sketch.instance(method, &[])
        });
        sketch.size(f, Measure::SourceStatements, 70);
        sketch.size(f, Measure::IrStatements, inlined_size);
        sketch.compile(&[], &[(f, 300, 400), (row, 20, 0), (cell, 10, 0)]);
        sketch
    }

    #[test]
    fn it_points_at_the_outermost_annotation_and_drops_them_all() {
        assert_eq!(verdicts(layers(true, 20_000)), ["inline-blowup at 2: 730 ms"]);
        assert!(matches!(first(layers(true, 20_000)).0.cure, Some(Cure::DropInline(methods)) if methods.len() == 2));
    }

    #[test]
    fn it_needs_both_the_growth_and_an_annotation() {
        assert!(verdicts(layers(true, 900)).is_empty());
        assert!(verdicts(layers(false, 5000)).is_empty());
        assert_eq!(verdicts(layers(false, 20_000)), ["oversized-code at 3: 700 ms"]);
        assert!(first(layers(false, 20_000)).0.help.ends_with("`@noinline` on the calls of `row`"));
    }

    #[test]
    fn without_sizes_it_takes_two_layers_of_annotations() {
        let unsized_layers = |is_cell_forced: bool| {
            let mut sketch = layers(true, 20_000);
            sketch.records.retain(|record| !matches!(record, crate::model::Event::Size { .. }));
            let cell = sketch.method("Main", "cell", 1);
            sketch.edit(cell).forced_inline = is_cell_forced;
            verdicts(sketch)
        };
        assert_eq!([unsized_layers(true), unsized_layers(false)], [vec!["inline-blowup at 2: 730 ms"], vec![]]);
    }
}
