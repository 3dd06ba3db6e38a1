//! The structural check of the tests. It reads a copy of the list with code of its own.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::layout::{self, END, LEVELS, MARK, Tower, level_zeros, tower_of};
use gpu_kernels::skiplist::model::Model;
use gpu_kernels::skiplist::node::Node;

use super::key::{Key, Value};
use super::list::SkipList;
use super::{SkipMap, SkipSet};
use crate::Result;

impl<K: Key, V: Value> SkipMap<K, V> {
    /// Panics unless the list is well formed. Returns the most nodes behind one head.
    #[doc(hidden)]
    pub fn check_structure(&self) -> Result<usize> {
        Ok(Snapshot::of(&self.raw.list)?.check(&self.raw.list))
    }
}

impl<K: Key> SkipSet<K> {
    /// See [`SkipMap::check_structure`].
    #[doc(hidden)]
    pub fn check_structure(&self) -> Result<usize> {
        self.0.check_structure()
    }
}

struct Snapshot<W> {
    nodes: Vec<Node<W>>,
    towers: Vec<Tower<W>>,
    heads: Vec<u32>,
    upper: Vec<u32>,
    occupancy: Vec<u32>,
    free: Vec<u32>,
    model: [Vec<W>; 2],
}

fn span<T: Copy>(items: &[T]) -> Span<T> {
    Span::new(items.as_ptr().cast_mut(), items.len())
}

impl<W: Word> Snapshot<W> {
    fn of(list: &SkipList<W>) -> Result<Self> {
        let device = list.device();
        let model = list.view().model;
        Ok(Self {
            nodes: list.nodes.download()?,
            towers: list.towers.download()?,
            heads: list.heads.download()?,
            upper: list.upper.download()?,
            occupancy: list.occupancy.download()?,
            free: list.free.download()?,
            // SAFETY: the spans are the list's.
            model: unsafe { [device.download(model.table)?, device.download(model.detail)?] },
        })
    }

    fn check(&self, list: &SkipList<W>) -> usize {
        let view = list.view();
        let model =
            Model { table: span(&self.model[0]), detail: span(&self.model[1]), ..view.model };
        let view =
            layout::SkipList { heads: span(&self.heads), upper: span(&self.upper), model, ..view };
        let (live, crowd) = self.check_nodes(&view);
        assert_eq!(live.len(), list.len, "the length counts the linked nodes");
        self.check_towers(&view, &live);
        self.check_occupancy(view.occupancy.first_leaf as usize);

        let free = &self.free[list.len..];
        let mut all: Vec<u32> =
            live.iter().map(|&(node, _)| node).chain(free.iter().copied()).collect();
        all.sort_unstable();
        assert!(
            all.into_iter().eq(1..=self.free.len() as u32),
            "each node is either linked or free"
        );
        crowd
    }

    /// Each node with its slot, in order, and the most behind one head.
    fn check_nodes(&self, view: &layout::SkipList<W>) -> (Vec<(u32, u32)>, usize) {
        let mut live = Vec::new();
        let mut previous = None;
        let mut crowd = 0;
        for (slot, &first) in (0..).zip(&self.heads) {
            let mut at = first;
            let before = live.len();
            while at != END {
                assert_eq!(at & MARK, 0, "no marked node is reachable");
                let node = &self.nodes[at as usize];
                assert!(previous.replace(node.key) < Some(node.key), "level 0 is sorted");
                // SAFETY: the view's model is the host's copy.
                let predicted = unsafe { view.target(node.key) }.slot;
                assert_eq!(predicted, slot, "the host predicts the same slot");
                live.push((at, slot));
                at = node.next;
            }
            crowd = crowd.max(live.len() - before);
        }
        (live, crowd)
    }

    /// Each level must hold exactly the towers of the nodes that are tall enough, in order.
    fn check_towers(&self, view: &layout::SkipList<W>, live: &[(u32, u32)]) {
        let mut tall = live.to_vec();
        for level in 1..=LEVELS {
            tall.retain(|&(node, _)| self.nodes[node as usize].height >= level);
            if level == 1 {
                let owned = self.towers.iter().filter(|tower| tower.owner != END);
                assert_eq!(owned.count(), tall.len(), "no tower is leaked");
            }
            let mut expected = tall.iter();
            for head in (0..self.heads.len() as u32).step_by(1 << level_zeros(level)) {
                // SAFETY: the view's heads are the host's copies.
                let mut at = unsafe { *view.head_link(level, head) };
                while at != END {
                    let &(node, slot) = expected.next().expect("a linked tower has a live node");
                    assert_eq!(at, tower_of(node), "level {level} is sorted, nested and unmarked");
                    assert_eq!(
                        (slot ^ head) >> level_zeros(level),
                        0,
                        "a tower is behind its own head"
                    );
                    let tower = &self.towers[at as usize];
                    assert_eq!(
                        (tower.owner, tower.key, tower.slot),
                        (node, self.nodes[node as usize].key, slot)
                    );
                    at = tower.next[level as usize - 1];
                }
            }
            assert_eq!(expected.len(), 0, "level {level} has every tower that is tall enough");
        }
    }

    fn check_occupancy(&self, first_leaf: usize) {
        for (parent, word) in self.occupancy.iter().enumerate() {
            for bit in 0..32 {
                let child = parent * 32 + 1 + bit;
                let below = match child.checked_sub(first_leaf) {
                    Some(slot) => self.heads.get(slot),
                    None => self.occupancy.get(child),
                };
                assert_eq!(
                    word >> bit & 1 == 1,
                    below.is_some_and(|&below| below != 0),
                    "occupancy is exact"
                );
            }
        }
    }
}
