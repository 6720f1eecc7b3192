//! The heaviest part of a tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The `limit` heaviest nodes that are connected to a root, in pre-order with heavier siblings first and with depths.
///
/// `children` is asked only about those nodes.
pub fn heaviest<T, W: Ord>(
    roots: Vec<T>,
    limit: usize,
    weight: impl Fn(&T) -> W,
    mut children: impl FnMut(&T) -> Vec<T>,
) -> Vec<(T, usize)> {
    let mut queue: BinaryHeap<_> =
        roots.iter().enumerate().map(|(at, root)| (weight(root), Reverse(at), None)).collect();
    let mut nodes: Vec<(Option<T>, Vec<usize>)> = roots.into_iter().map(|root| (Some(root), Vec::new())).collect();
    let mut kept_roots = Vec::new();
    for _ in 0..limit {
        let Some((_, Reverse(at), parent)) = queue.pop() else { break };
        parent.map_or(&mut kept_roots, |parent: usize| &mut nodes[parent].1).push(at);
        for child in nodes[at].0.as_ref().map(&mut children).unwrap_or_default() {
            queue.push((weight(&child), Reverse(nodes.len()), Some(at)));
            nodes.push((Some(child), Vec::new()));
        }
    }
    let mut pending: Vec<_> = kept_roots.into_iter().rev().map(|root| (root, 0)).collect();
    let mut ordered = Vec::new();
    while let Some((at, depth)) = pending.pop() {
        let (node, kept) = &mut nodes[at];
        ordered.extend(node.take().map(|node| (node, depth)));
        pending.extend(kept.iter().rev().map(|&child| (child, depth + 1)));
    }
    ordered
}

#[test]
fn a_heavy_grandchild_is_kept_before_a_light_root() {
    let children = |&weight: &u32| if weight > 50 { vec![10, weight - 30] } else { Vec::new() };
    assert_eq!(heaviest(vec![5, 100, 20], 4, |&weight| weight, children), [(100, 0), (70, 1), (40, 2), (20, 0)]);
}
