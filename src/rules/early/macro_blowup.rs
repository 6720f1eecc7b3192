use crate::analysis::accounts::oversized::{Expansion, Growth};
use crate::analysis::clues::Clues;
use crate::model::count;
use crate::rules::{Finding, Place, Rule};

pub static RULE: Rule = Rule {
    name: "macro-blowup",
    kind: super::KIND,
    summary: "A macro turns a little source into a great deal of code, or is slow itself",
    explanation: "\
A macro that splices its argument in twice doubles the code at each level of nesting. One that unrolls a loop, or \
that pastes a large template into each of many calls, multiplies it too. The cost is that of expanding the macro, \
and of lowering and compiling what it made.

Splice each argument once, and put the rest of the template in a function that the expansion calls. If the macro's \
own work is slow, do it at run time or once in a package.",
    bad: "macro traced(body)\n    :(TRACING[] ? (enter(); $(esc(body))) : $(esc(body)))\nend",
    better: "macro traced(body)\n    :(TRACING[] && enter(); $(esc(body)))\nend",
};

pub(in crate::rules) fn finding(clues: &Clues, expansion: &Expansion) -> Finding {
    let &Expansion { method, expansions, returned, written, lowered, .. } = expansion;
    let size = format!("{} statements", count(lowered as usize));
    // The author of a macro can change it, and anyone else only their calls.
    let (problem, for_its_author, for_a_caller) = match expansion.growth {
        Growth::Copies(copies) => (
            format!("copies its body, so nested calls are expanded up to {copies} times"),
            "splice the body once, and branch around the rest",
            "move each nested body into a function of its own, so that only a call is copied",
        ),
        Growth::Unrolls => (
            format!("turns a few lines into {size}"),
            "let it emit a loop over data, in place of the unrolled code",
            "write a plain loop in its place, or split what it is given into smaller pieces",
        ),
        Growth::Pastes => (
            format!("is expanded {expansions} times here, which makes {size}"),
            "put the code that it pastes into one `@noinline` function, and call that",
            "use the macro once, in a small `@noinline` function or a loop, and call that",
        ),
        Growth::Slow => (
            "is slow to run".to_owned(),
            "make its own code faster, or do the work at run time",
            "use a function in its place, or expand it once in a package",
        ),
    };
    let name = clues.profile.function_name(method);
    let call = expansion.call.map(|line| clues.code.header(line, "expanded here"));
    let defined = clues.definition_of(method, "the macro");
    let help = if defined.is_some() { for_its_author } else { for_a_caller };
    let inside = defined.is_none().then(|| Place::line(clues.profile[method].location, "the macro"));
    let mut places = defined.into_iter().chain(call).chain(inside);
    Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("`{name}` {problem}"),
        evidence: vec![
            format!("{expansions} expansions returned {} expression nodes", count(returned as usize)),
            format!("{written} nodes of source were lowered to {size}"),
        ],
        help: help.to_owned(),
        ..Finding::new(&RULE, name)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, Measure};
    use crate::rules::testing::{first, verdicts};

    /// Defines `f` through these expansions of `@m`, each with its line, size and time, and then compiles it.
    fn expanded(expansions: &[(u32, u32, u64)], statements: u32) -> Sketch {
        expanded_by(("Main", "@m"), expansions, statements)
    }

    fn expanded_by((module, name): (&str, &str), expansions: &[(u32, u32, u64)], statements: u32) -> Sketch {
        let mut sketch = Sketch::new("macro m(x) x end\nfunction f()\n  @m begin\n    @m 1\n  end\nend");
        let (statement, m, f) = (sketch.statement(2), sketch.method(module, name, 1), sketch.method("Main", "f", 2));
        let lower = sketch.begin(Activity::Lower { location: None }, None);
        for &(line, size, milliseconds) in expansions {
            let call = Some(sketch.line(line));
            let span = sketch.begin(Activity::Macro { method: m, call }, None);
            sketch.pass(milliseconds);
            sketch.end_sized(span, Some(size));
        }
        sketch.pass(50);
        sketch.end_sized(lower, Some(statements));
        sketch.add(Event::Defined { place: sketch.place, method: f });
        sketch.end(statement);
        let f = sketch.instance(f, &[]);
        sketch.size(f, Measure::SourceStatements, statements.into());
        sketch.compile(&[], &[(f, u64::from(statements) / 10, 0)]);
        sketch
    }

    #[test]
    fn a_macro_that_copies_its_body_takes_the_blame_for_the_giant_function() {
        let copies = [[(3, 90, 0)].as_slice(), &[(4, 90, 0); 64]].concat();
        assert_eq!(verdicts(expanded(&copies, 9000)), ["macro-blowup at 1: 950 ms"]);
        assert!(first(expanded(&copies, 9000)).0.message.contains("up to 64 times"));
    }

    #[test]
    fn so_does_one_that_unrolls_and_a_slow_one_is_charged_its_own_time() {
        assert!(first(expanded(&[(3, 30_000, 0)], 9000)).0.message.contains("into 9,000 statements"));
        assert_eq!(verdicts(expanded(&[(3, 10, 600)], 100)), ["macro-blowup at 1: 650 ms"]);
    }

    #[test]
    fn a_small_macro_in_a_giant_function_is_not_to_blame() {
        assert_eq!(verdicts(expanded(&[(3, 20, 1)], 9000)), ["giant-function at 2: 951 ms"]);
    }

    #[test]
    fn many_calls_that_each_paste_a_template_take_the_blame_and_a_few_do_not() {
        let pasted = |calls: u32| {
            let expansions: Vec<_> = (0..calls).map(|call| (3 + call % 2, 400, 0)).collect();
            first(expanded(&expansions, 9000)).0
        };
        assert_eq!([pasted(7).rule.name, pasted(8).rule.name], ["giant-function", "macro-blowup"]);
        // It takes eight expansions of one call to show that a macro is copied.
        assert!(!pasted(14).message.contains("up to") && pasted(15).message.contains("up to 8 times"));
    }

    #[test]
    fn a_macro_is_slow_only_if_it_is_half_of_the_lowering() {
        let lowered = |macro_ms: u64| {
            let mut sketch = Sketch::new("macro m(x) x end\n@m 1");
            let (statement, method, call) = (sketch.statement(2), sketch.method("Main", "@m", 1), Some(sketch.line(2)));
            let lower = sketch.begin(Activity::Lower { location: None }, None);
            sketch.span(Activity::Macro { method, call }, macro_ms);
            sketch.pass(400);
            sketch.end(lower);
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!([lowered(399), lowered(400)], [vec![], vec!["macro-blowup at 1: 800 ms"]]);
    }

    #[test]
    fn a_librarys_macro_is_blamed_unless_it_only_passes_its_code_through() {
        let rule = |name| first(expanded_by(("Base", name), &[(3, 30_000, 0)], 9000)).0.rule.name;
        assert_eq!([rule("@nexprs"), rule("@inbounds")], ["macro-blowup", "giant-function"]);
    }

    #[test]
    fn a_large_expansion_that_lowers_to_little_is_ordinary() {
        let with_slow_lowering = |statements: u32| {
            let mut sketch = Sketch::new("macro m(x) x end\n@m 1");
            let (statement, method, call) = (sketch.statement(2), sketch.method("Main", "@m", 1), Some(sketch.line(2)));
            let lower = sketch.begin(Activity::Lower { location: None }, None);
            let expansion = sketch.begin(Activity::Macro { method, call }, None);
            sketch.end_sized(expansion, Some(30_000));
            sketch.pass(500);
            sketch.end_sized(lower, Some(statements));
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!([with_slow_lowering(999), with_slow_lowering(1000)], [vec![], vec!["macro-blowup at 1: 500 ms"]]);
    }
}
