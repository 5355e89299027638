//! The name of an export, which begins every name in C and stands in its build files.

use std::{ops::Deref, path::Path, str::FromStr};

/// Letters, digits and underscores, beginning with a letter. So it is plain text in every language.
#[derive(Clone, Debug)]
pub struct Name(String);

impl Name {
    /// The nearest name to that of a file.
    pub fn after(path: &Path) -> Self {
        let name = identifier(&path.file_stem().unwrap_or_default().to_string_lossy()).to_lowercase();
        name.parse().unwrap_or_else(|_| Self(identifier(&format!("model {name}"))))
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let begins_well = name.starts_with(|c: char| c.is_ascii_alphabetic());
        if begins_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            Ok(Self(name.into()))
        } else {
            Err("a name has only ASCII letters, digits and underscores, and begins with a letter")
        }
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The runs of ASCII letters and digits in `text`, joined by underscores.
pub fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}
