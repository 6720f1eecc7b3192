//! Costly statements and functions that are mostly one table.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::accounts::{Evidence, Suspect};
use crate::analysis::clues::{Clues, Spot};
use crate::analysis::thresholds::{MANY_ELEMENTS, SHORTLIST};
use crate::model::{Activity, Location, NodeId};
use crate::syntax::{Definition, Kind, Node, span};

pub struct Literal {
    /// The function or statement that holds the table.
    pub scope: Spot,
    pub table: Spot,
    pub elements: usize,
}

pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    let lines = clues.analysis.lines.iter().take(SHORTLIST).take_while(|cost| 4 * cost.total >= clues.floor);
    let functions = clues.costly_methods().map(|(method, _)| profile[method].location);
    let mut tables: Vec<(Spot, Spot, Vec<NodeId>)> = Vec::new();
    for line in lines.map(|cost| cost.line).chain(functions) {
        let Some(scope) = clues.code.scope(line).filter(|_| !tables.iter().any(|(known, ..)| known.holds(line))) else {
            continue;
        };
        tables.extend(table_in(&scope).map(|table| (scope, table, Vec::new())));
    }
    if tables.is_empty() {
        return Vec::new();
    }

    let mut found: FxHashMap<Location, Option<usize>> = FxHashMap::default();
    let scopes: Vec<Spot> = tables.iter().map(|(scope, ..)| scope.clone()).collect();
    let mut table_at =
        |line: Location| *found.entry(line).or_insert_with(|| scopes.iter().position(|scope| scope.holds(line)));
    for id in profile.node_ids() {
        let node = &profile[id];
        let written = node.instance.and_then(|instance| profile.method_of(instance)).filter(|method| {
            // Only the function around the table counts. Closures in the table have to be compiled in any case.
            scopes.iter().any(|scope| scope.location() == method.location && Definition::of(&scope.node).is_some())
        });
        let line = match node.activity {
            Activity::Parse { file } => scopes.iter().map(Spot::location).find(|line| line.file == file),
            _ => written.map(|method| method.location).or(node.line),
        };
        let is_work = node.phase.is_compile() || node.phase.is_front_end();
        line.filter(|_| is_work).and_then(&mut table_at).into_iter().for_each(|index| tables[index].2.push(id));
    }
    tables.sort_by_cached_key(|(.., nodes)| Reverse(clues.time_of(nodes)));
    let suspect = |(scope, table, nodes): (Spot, Spot, Vec<NodeId>)| Suspect {
        evidence: Evidence::Literal(Literal { elements: elements(&table.node), scope, table }),
        nodes,
    };
    tables.into_iter().map(suspect).collect()
}

/// The literal that makes up most of a statement or function.
fn table_in(scope: &Spot) -> Option<Spot> {
    let is_most = |node: &Node| 2 * span(node).len() >= span(&scope.node).len();
    scope.find(|node| is_most(node) && elements(node) >= MANY_ELEMENTS)
}

/// How many elements a literal has, counting those of the rows or literals within it.
fn elements(node: &Node) -> usize {
    let items = match node.kind() {
        Kind::VECT_EXPR | Kind::MATRIX_EXPR | Kind::MATRIX_ROW | Kind::TUPLE_EXPR => node.clone(),
        Kind::CALL_EXPR | Kind::INDEX_EXPR | Kind::TYPED_MATRIX_EXPR => {
            node.last_child().unwrap_or_else(|| node.clone())
        }
        _ => return 0,
    };
    let count = items.children().count();
    if count >= MANY_ELEMENTS {
        return count;
    }
    // The value of a pair or of a named field comes last.
    let value = |item: Node| {
        std::iter::successors(Some(item), Node::last_child).take(3).map(|part| elements(&part)).find(|&n| n > 0)
    };
    items.children().map(|item| value(item).unwrap_or(1)).sum()
}
