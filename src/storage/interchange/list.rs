//! Arrays of any length, which serde does not provide.

use core::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error as _, SeqAccess, Visitor},
};

/// Written with its length, unlike a tuple, so that a binary format notices another shape too.
pub struct List<T, const LENGTH: usize>(pub [T; LENGTH]);

impl<T, const ROWS: usize, const COLUMNS: usize> List<List<T, COLUMNS>, ROWS> {
    pub fn of_rows(rows: [[T; COLUMNS]; ROWS]) -> Self {
        Self(rows.map(List))
    }

    pub fn rows(self) -> [[T; COLUMNS]; ROWS] {
        self.0.map(|row| row.0)
    }
}

impl<T: Serialize, const LENGTH: usize> Serialize for List<T, LENGTH> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<'de, T: Deserialize<'de>, const LENGTH: usize> Deserialize<'de> for List<T, LENGTH> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Entries(PhantomData))
    }
}

struct Entries<T, const LENGTH: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const LENGTH: usize> Visitor<'de> for Entries<T, LENGTH> {
    type Value = List<T, LENGTH>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list of length {LENGTH}")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        let (mut entries, mut found) = (heapless::Vec::<T, LENGTH>::new(), 0usize);
        while let Some(entry) = sequence.next_element()? {
            // Entries that do not fit are only counted, for the message.
            let _ = entries.push(entry);
            found = found.saturating_add(1);
        }
        let entries = entries.into_array().ok().filter(|_| found == LENGTH);
        entries.map(List).ok_or_else(|| A::Error::invalid_length(found, &self))
    }
}
