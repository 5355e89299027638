//! What `export` writes, and where. cli/tests/firmware compiles it and runs it.

use std::fs;

use crate::Folder;

fn with_model(name: &str) -> Folder {
    Folder::new().with(name, include_str!("../golden/labels.json"))
}

#[test]
fn a_file_of_the_users_is_never_replaced() {
    for (form, file) in [("rust", "m.rs"), ("image", "m.bin"), ("c", "m")] {
        let folder = with_model("m.json").with(file, "mine");
        folder.refuses(&format!("export m.json --to {form} --output m.json"), "m.json");
        folder.refuses(&format!("export m.json --to {form}"), file);
        assert_eq!(folder.read(file), "mine");
    }
    // An image of an adaptation.
    with_model("m.json").with("m.bin", "uHMM\x01\0\x03\0").refuses("export m.json --to image", "m.bin");
}

#[test]
fn a_clash_in_a_folder_is_found_before_anything_is_written() {
    for file in ["Makefile", "CMakeLists.txt", "Cargo.toml", "m.h"] {
        let folder = with_model("m.json").with(file, "mine");
        folder.refuses("export m.json --to c --output .", file);
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
    }
}

#[test]
fn an_export_replaces_an_earlier_one_and_leaves_what_is_beside_it() {
    let folder = with_model("m.json").with("main.c", "mine");
    let export_all =
        || ["c --output .", "rust", "image"].map(|to| folder.run(&format!("export m.json --to {to}")));
    export_all();
    let before = [folder.read("m.h"), folder.read("m.rs")];
    fs::write(folder.0.path().join("m.json"), folder.read("m.json").replace("amps", "volts")).unwrap();
    export_all();
    assert!(folder.read("m.h") != before[0] && folder.read("m.rs") != before[1]);
    assert_eq!(folder.read("src/job.rs"), folder.read("m.rs"));
    assert_eq!(folder.read("main.c"), "mine");
}

#[test]
fn a_name_is_an_identifier() {
    for (file, name) in [("Pump-2.v1.json", "pump_2_v1"), ("3$(x).json", "model_3_x"), ("é.json", "model")] {
        let folder = with_model(file);
        folder.run(&format!("export {file} --to c"));
        assert!(folder.read(&format!("{name}/{name}.h")).contains(&format!("int32_t {name}_filter_init(")));
    }
    for name in ["a-b", "$(x)", "../a", "1a", "_a", "é"] {
        with_model("m.json").refuses(&format!("export m.json --to c --name {name}"), "a name has only");
    }
}

#[test]
fn a_users_text_stays_text() {
    let model = include_str!("../golden/labels.json").replace("amps", r#"a\"*/??/\n{{ 1 }}\u202e1"#);
    let folder = Folder::new().with("m.json", model);
    folder.run("export m.json --to c");
    assert!(folder.read("m/m.h").contains(r#""a\042*/\077\077/\012{{ 1 }}\342\200\2561""#));
    assert!(folder.read("m/m.h").contains("    M_COLUMN_A_1_1,\n"));
    assert!(folder.read("m/src/job.rs").contains(r#""a\"*/??/\n{{ 1 }}\u{202e}1""#));
}

#[test]
fn a_monitor_has_source_and_no_image() {
    let folder = Folder::new().with("log.csv", include_str!("../golden/log.csv"));
    folder.run("monitor log.csv --column door --output m.json");
    folder.run("export m.json --to rust");
    assert!(folder.read("m.rs").contains("microhmm::Monitor<2>"));
    folder.refuses("export m.json --to image", "a monitor has no image");
}
