//! The templates, and the filters that a user's text must pass through to get into them.

use std::collections::HashSet;

use anyhow::Result;
use include_dir::{Dir, File, include_dir};
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};

use super::{Context, name::identifier};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/export");

pub fn render(template: &str, context: &Context) -> Result<String> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(syntax.trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_loader(|name| Ok(TEMPLATES.get_file(name).and_then(File::contents_utf8)));
    environment.add_filter("rust_strings", |texts: Vec<String>| format!("{texts:?}"));
    environment.add_filter("c_strings", c_strings);
    environment.add_filter("c_identifiers", c_identifiers);
    Ok(environment.get_template(template)?.render(Serde(context))?)
}

/// The names of the templates under a folder.
pub fn in_folder(folder: &str) -> impl Iterator<Item = String> {
    let paths = files_in(&TEMPLATES).into_iter().map(File::path).filter(move |path| path.starts_with(folder));
    paths.map(|path| path.to_string_lossy().into())
}

/// At any depth.
pub fn files_in<'a>(dir: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    dir.files().chain(dir.dirs().flat_map(files_in)).collect()
}

/// The initialiser of an array of strings. Octal escapes have a fixed length, and leave no trigraph.
fn c_strings(texts: Vec<String>) -> String {
    let escaped = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let literal = |text: &String| format!("\"{}\"", text.bytes().map(escaped).collect::<String>());
    format!("{{{}}}", texts.iter().map(literal).collect::<Vec<_>>().join(", "))
}

/// The last parts of the names of some constants. If any would be empty or like another, each begins with its index.
fn c_identifiers(texts: Vec<String>) -> Vec<String> {
    let names: Vec<_> = texts.iter().map(|text| identifier(text).to_uppercase()).collect();
    if names.iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len() == names.len() {
        return names;
    }
    names.iter().enumerate().map(|(index, name)| identifier(&format!("{index} {name}"))).collect()
}
