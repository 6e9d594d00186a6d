//! The manual's snippets are all compiled, and its links lead somewhere.

use std::path::PathBuf;

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let files = std::fs::read_dir("docs").unwrap().map(|file| file.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages
        .chain(["README.md".into()])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

#[test]
fn every_snippet_is_a_doctest() {
    for (path, text) in pages().filter(|(_, text)| text.contains("```rust")) {
        let name = format!("/{}\",", path.file_name().unwrap().display());
        assert!(include_str!("../src/lib.rs").contains(&name), "src/lib.rs lacks {path:?}");
        assert!(!text.contains("```rust,ignore"), "{path:?}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |line: &str| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for (path, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{path:?}: {link}");
            if !heading.is_empty() {
                let page = std::fs::read_to_string(target).unwrap();
                let mut headings = page.lines().filter(|line| line.starts_with('#')).map(anchor);
                assert!(headings.any(|found| found == heading), "{path:?}: {link}");
            }
        }
    }
}
