//! The one or two parts of a Bloom filter.

use crate::blocked::Blocked;
use crate::table::Table;

/// Only a filter that has both parts pays for a box. A server may hold millions of small ones.
pub(crate) enum Parts {
    /// A filter that starts small. It has no table until an item needs it.
    Small(Option<Table>),
    Reserved(Blocked, Option<Box<Table>>),
}

impl Parts {
    pub(crate) fn new(blocked: Option<Blocked>, table: Option<Table>) -> Self {
        match blocked {
            None => Self::Small(table),
            Some(blocked) => Self::Reserved(blocked, table.map(Box::new)),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> (Option<&Blocked>, Option<&Table>) {
        match self {
            Self::Small(table) => (None, table.as_ref()),
            Self::Reserved(blocked, table) => (Some(blocked), table.as_deref()),
        }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> (Option<&mut Blocked>, Option<&mut Table>) {
        match self {
            Self::Small(table) => (None, table.as_mut()),
            Self::Reserved(blocked, table) => (Some(blocked), table.as_deref_mut()),
        }
    }

    #[inline(always)]
    pub(crate) fn blocked(&self) -> Option<&Blocked> {
        self.get().0
    }

    #[inline(always)]
    pub(crate) fn table(&self) -> Option<&Table> {
        self.get().1
    }

    pub(crate) fn set_table(&mut self, table: Option<Table>) {
        match self {
            Self::Small(own) => *own = table,
            Self::Reserved(_, own) => *own = table.map(Box::new),
        }
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> u64 {
        match self {
            Self::Small(table) => table.as_ref().map_or(0, Table::bytes),
            Self::Reserved(blocked, table) => {
                let boxed = |table: &Table| size_of::<Table>() as u64 + table.bytes();
                Blocked::planned_bytes(blocked.geometry) + table.as_deref().map_or(0, boxed)
            }
        }
    }
}
