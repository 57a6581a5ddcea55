//! A quick hash of all that a row's mapped values depend on, so that a row seen before need not be mapped again.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rowsync_core::{Schema, Value};
use xxhash_rust::xxh3::xxh3_128;

use crate::check::Checked;
use crate::eval::{Frame, Op, Origin};
use crate::{Env, Transform};

/// The cells that a mapping reads.
pub(crate) struct Inputs {
    /// Stands for the mapping, how the sources spell their values, and this release's functions.
    recipe: u128,
    columns: Vec<usize>,
    joined: Vec<(usize, usize)>,
}

impl Inputs {
    /// `None` if the cells do not decide the mapped values, or must not be traceable from a hash.
    pub fn of(transform: &Transform, cells: &[Checked], schemas: (&Schema, &[Schema]), env: &Env) -> Option<Self> {
        if cells.iter().any(|cell| cell.reads.opaque || (cell.reads.clock && cell.reads.data)) {
            return None;
        }
        let (mut columns, mut joined) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<_> = cells.iter().map(|cell| &cell.node).collect();
        while let Some(node) = pending.pop() {
            match node.op {
                Op::Column(column) => _ = columns.insert(column),
                Op::Joined(join, column) => _ = joined.insert((join, column)),
                _ => pending.extend(&node.args),
            }
        }
        // Should a compiler spell this otherwise, rows are merely mapped once more.
        let recipe = format!("{:?}", (env!("CARGO_PKG_VERSION"), transform, schemas, env.limits));
        let recipe = xxh3_128(recipe.as_bytes());
        Some(Self { recipe, columns: Vec::from_iter(columns), joined: Vec::from_iter(joined) })
    }

    /// The row's fingerprint, unless one of the cells has no value. `bytes` is room to work in.
    #[inline]
    pub fn fingerprint(&self, frame: &Frame<'_>, bytes: &mut Bytes) -> Option<u128> {
        bytes.0.clear();
        for &column in &self.columns {
            match frame.row.append_text(column, &mut bytes.0) {
                true => bytes.0.push(0xff),
                false => bytes.value(&frame.row.try_get(column).ok()?),
            }
        }
        for &(join, column) in &self.joined {
            bytes.value(&frame.joined(join, column, &Origin::default()).ok()?);
        }
        Some(xxh3_128(&bytes.0) ^ self.recipe)
    }
}

/// Cells end to end. No text holds either of the two bytes that set them apart.
#[derive(Default)]
pub(crate) struct Bytes(Vec<u8>);

impl Bytes {
    #[inline(always)]
    fn text(&mut self, text: &[u8]) {
        self.write(text);
        self.0.push(0xff);
    }

    #[inline]
    fn value(&mut self, value: &Value<'_>) {
        if let Value::Text(text) = value {
            return self.text(text.as_bytes());
        }
        self.0.push(0xfe);
        value.hash(self);
    }
}

impl Hasher for Bytes {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}
