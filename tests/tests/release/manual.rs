//! The README and the pages under `docs/`. Their Rust blocks are doctests of the examples.

use std::fs;
use std::path::{Path, PathBuf};

use rowsync::job_file::{Host, JobFile};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Each page's path from the root, and its text.
fn pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap();
    let names = docs.map(|page| format!("docs/{}", page.unwrap().file_name().display())).chain(["README.md".into()]);
    names.map(|name| (name.clone(), fs::read_to_string(root().join(name)).unwrap())).collect()
}

#[test]
fn every_job_file_loads() {
    let (folder, mut loaded) = (tempfile::tempdir().unwrap(), 0);
    let needed = "[source]\ncsv = \"a.csv\"\n[target.csv]\npath = \"b.csv\"\n[sync]\naction = \"replace\"\n";
    fs::write(folder.path().join("import.toml"), needed).unwrap();
    for (name, text) in pages() {
        for block in text.split("```toml\n# job.toml\n").skip(1) {
            let file = JobFile::parse(
                block.split("```").next().unwrap(),
                folder.path().join("job.toml"),
                &Host::new(|_| None),
            );
            if let Err(mistakes) = file.and_then(|file| file.job()) {
                panic!("{name}:\n{mistakes}");
            }
            loaded += 1;
        }
    }
    assert!(loaded >= 10, "{loaded}");
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let includers = ["examples/src/lib.rs", "examples/mapping-tests/src/lib.rs"];
    let includers = includers.map(|path| fs::read_to_string(root().join(path)).unwrap()).concat();
    for (name, _) in pages().into_iter().filter(|(_, text)| text.contains("```rust")) {
        assert!(includers.contains(&name), "{name} is not compiled");
    }
}

#[test]
fn every_link_within_the_manual_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase();
        kept.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (name, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (page, section) = link.split_once('#').unwrap_or((link, ""));
            let path = if page.is_empty() { root().join(&name) } else { root().join(&name).with_file_name(page) };
            assert!(path.exists(), "{name} links to {link}");
            let has_section = || {
                fs::read_to_string(&path).unwrap().lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(section.is_empty() || has_section(), "{name} links to {link}");
        }
    }
}
