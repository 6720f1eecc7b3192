use crate::analysis::clues::Clues;
use crate::model::{Activity, MethodId, NodeId};
use crate::rules::{Finding, Rule};
use crate::syntax::Definition;

pub static RULE: Rule = Rule {
    name: "slow-init",
    kind: super::KIND,
    summary: "The `__init__` of one of your modules takes long",
    explanation: "\
`__init__` runs each time that its module is loaded, and no cache can hold its work. The cost is the time that it \
ran, without what it compiled. A slow `__init__` in an installed package is part of `package-load`.

Do the work when its result is first needed. In a package, a table that is the same on every machine can be built \
at top level instead, where precompilation keeps it.",
    bad: "__init__() = merge!(PLACES, read_places())",
    better: "places() = isempty(PLACES) ? merge!(PLACES, read_places()) : PLACES",
};

pub(in crate::rules) fn finding(clues: &Clues, init: NodeId) -> Option<Finding> {
    let (profile, node) = (clues.profile, &clues.profile[init]);
    let Activity::Init { module } = node.activity else { return None };
    let label = "runs each time that the module is loaded";
    let mut methods = (0..profile.methods.len() as u32).map(MethodId);
    let method =
        methods.rfind(|&method| profile[method].module == module && profile[profile[method].name] == *"__init__");
    // An `__init__` that comes compiled from a cache may have no recorded method, so the source is searched for it.
    let written =
        || clues.code.anywhere_at_all(|node| Definition::of(node).is_some_and(|found| found.name == "__init__"));
    let defined =
        method.and_then(|method| clues.definition_of(method, label)).or_else(|| Some(written()?.opening(label)));
    let mut places =
        defined.into_iter().chain(node.line.map(|line| clues.code.header(line, "the module is loaded here")));
    let name = profile[module].strip_prefix("Main.").unwrap_or(&profile[module]);
    Some(Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("`{name}.__init__` takes long, on every run"),
        help: "do this work lazily, on the first use of its result; in a package, build what never changes at top level, where precompilation keeps it".to_owned(),
        ..Finding::new(&RULE, "__init__".to_owned())
    })
}
