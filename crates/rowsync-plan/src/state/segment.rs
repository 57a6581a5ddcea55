//! Ledger entries as stored bytes. A base and a checkpoint are both lists of segments.

use rowsync_core::Result;

use super::ledger::{Flags, Ledger, Slot, Trace, TraceKind};
use crate::recall::NO_PRINT;
use crate::wire::{Malformed, Reader, put_bytes, put_number};

const SEGMENT_BYTES: usize = 1 << 20;
/// The two bits below an entry's stored flags say what follows its digest.
const HAS_PRINT: u64 = 1;
const HAS_TRACES: u64 = 2;

/// What a segment's entries are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Keys that no earlier segment has.
    Base = 0,
    /// Entries that replace earlier ones.
    Checkpoint = 1,
    /// As a checkpoint, and in the order of the first changes of a plan.
    Flight = 2,
    /// As a checkpoint, and in the order of that plan's next changes.
    MoreFlight = 3,
}

/// Encodes the entries, and hands over each segment when it is full.
pub(super) fn encode(ledger: &Ledger, role: Role, slots: impl Iterator<Item = Slot>, mut full: impl FnMut(&[u8])) {
    let mut out = vec![role as u8];
    for slot in slots {
        let (print, traces) = (ledger.print(slot), ledger.traces(slot));
        let follows = if print == NO_PRINT { 0 } else { HAS_PRINT } | if traces.is_empty() { 0 } else { HAS_TRACES };
        put_bytes(&mut out, ledger.key(slot));
        put_number(&mut out, u64::from(ledger.flags(slot).0) << 2 | follows);
        out.extend_from_slice(ledger.digest(slot));
        if print != NO_PRINT {
            out.extend_from_slice(&print);
        }
        if !traces.is_empty() {
            put_number(&mut out, traces.len() as u64);
            for trace in traces {
                out.extend(trace.column.to_le_bytes());
                out.push(trace.kind as u8);
                out.extend(trace.digest.to_le_bytes());
            }
        }
        if out.len() >= SEGMENT_BYTES {
            full(&out);
            out.clear();
            out.push(if role == Role::Flight { Role::MoreFlight } else { role } as u8);
        }
    }
    if out.len() > 1 {
        full(&out);
    }
}

/// Applies a segment to the ledger. A checkpoint's slots are added to `since_base`, and a flight's to `flight` too.
pub(super) fn decode(
    bytes: &[u8],
    ledger: &mut Ledger,
    since_base: &mut Vec<Slot>,
    flight: &mut Vec<Slot>,
) -> Result<()> {
    let mut reader = Reader(bytes);
    let roles = [Role::Base, Role::Checkpoint, Role::Flight, Role::MoreFlight];
    let role = *roles.get(usize::from(reader.byte()?)).ok_or(Malformed)?;
    if role == Role::Flight {
        flight.clear();
    }
    let mut slot = 0;
    while !reader.is_empty() {
        let (key, stored, digest) = (reader.bytes()?, reader.number()?, reader.array()?);
        let print = if stored & HAS_PRINT == 0 { NO_PRINT } else { reader.array()? };
        let flags = Flags(u16::try_from(stored >> 2).map_err(|_| Malformed)?);
        if role == Role::Base {
            slot = ledger.append(key, flags, digest)?;
            ledger.put_print(slot, print);
        } else {
            slot = ledger.intern(key, slot + 1)?;
            ledger.set_flags(slot, flags);
            ledger.set_digest(slot, digest, print);
            since_base.push(slot);
            flight.extend((role != Role::Checkpoint).then_some(slot));
        }
        if stored & HAS_TRACES != 0 {
            ledger.set_traces(slot, (0..reader.number()?).map(|_| trace(&mut reader)).collect::<Result<_, _>>()?);
        } else if role != Role::Base {
            ledger.set_traces(slot, Vec::new());
        }
    }
    ledger.index_appended();
    ledger.dirty.clear();
    Ok(())
}

fn trace(reader: &mut Reader<'_>) -> Result<Trace, Malformed> {
    let kinds = [TraceKind::Written, TraceKind::Meant, TraceKind::Conflict];
    Ok(Trace {
        column: u32::from_le_bytes(reader.array()?),
        kind: *kinds.get(usize::from(reader.byte()?)).ok_or(Malformed)?,
        digest: u64::from_le_bytes(reader.array()?),
    })
}
