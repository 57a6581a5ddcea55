//! Room for rows between the stages of planning.

use std::borrow::Cow;
use std::mem;

use rowsync_core::Result;

/// Keeps chunks of encoded rows. A `Vec<Vec<u8>>` keeps them in memory, and the engine spills them to a file.
pub trait Spool: Send + Sync {
    /// Keeps one more chunk.
    fn keep(&mut self, chunk: Vec<u8>) -> Result<()>;

    /// The chunk that was kept at that position, or `None` after the last.
    fn chunk(&self, index: usize) -> Result<Option<Cow<'_, [u8]>>>;

    /// A new, empty spool of the same kind.
    fn another(&self) -> Box<dyn Spool>;
}

impl Spool for Vec<Vec<u8>> {
    fn keep(&mut self, chunk: Vec<u8>) -> Result<()> {
        self.push(chunk);
        Ok(())
    }

    fn chunk(&self, index: usize) -> Result<Option<Cow<'_, [u8]>>> {
        Ok(self.get(index).map(Cow::from))
    }

    fn another(&self) -> Box<dyn Spool> {
        Box::new(Self::new())
    }
}

/// Gathers whole records into chunks.
pub(crate) struct Spooler {
    spool: Box<dyn Spool>,
    chunk: Vec<u8>,
}

impl Spooler {
    const CHUNK_BYTES: usize = 256 << 10;

    pub fn new(spool: Box<dyn Spool>) -> Self {
        Self { spool, chunk: Vec::new() }
    }

    #[inline]
    pub fn record(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        write(&mut self.chunk);
        if self.chunk.len() < Self::CHUNK_BYTES {
            return Ok(());
        }
        self.spool.keep(mem::replace(&mut self.chunk, Vec::with_capacity(Self::CHUNK_BYTES + 4096)))
    }

    pub fn finish(mut self) -> Result<Box<dyn Spool>> {
        if !self.chunk.is_empty() {
            self.spool.keep(self.chunk)?;
        }
        Ok(self.spool)
    }
}

/// The chunks of a spool, in order.
pub(crate) fn chunks(spool: &dyn Spool) -> impl Iterator<Item = Result<Cow<'_, [u8]>>> {
    (0..).map_while(|index| spool.chunk(index).transpose())
}
