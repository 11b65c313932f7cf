//! The README and the pages in `docs/` stay true.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::Site;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(root().join(folder)).into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_under("docs").into_iter().chain([root().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The message IDs that stand between two `quote`s.
fn ids(text: &str, quote: char) -> impl Iterator<Item = String> {
    const AREAS: &str = "xml xsd sch schema limit row record column script dataset run alert internal";
    let is_id = |text: &&str| {
        text.split_once('.').is_some_and(|(area, name)| {
            AREAS.split(' ').any(|it| it == area)
                && name.starts_with(|c: char| c.is_ascii_lowercase())
                && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
                && !["xsd", "js", "json", "parquet"].contains(&name)
        })
    };
    text.split(quote).filter(is_id).map(String::from)
}

#[test]
fn the_list_of_messages_has_the_ids_of_the_source_and_no_others() {
    let sources = files_under("src").into_iter().map(|path| fs::read_to_string(path).unwrap());
    let raised: BTreeSet<_> = sources.flat_map(|text| ids(&text, '"').collect::<Vec<_>>()).collect();
    let page = fs::read_to_string(root().join("docs/messages.md")).unwrap();
    let listed: BTreeSet<_> =
        page.lines().filter_map(|row| row.split('|').nth(1)).flat_map(|it| ids(it, '`')).collect();
    assert!(raised.len() > 100);
    assert_eq!(raised.symmetric_difference(&listed).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_the_readme_has_every_page() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches('#')
            .trim()
            .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.to_lowercase().replace(' ', "-")
    };
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    for (path, text) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "the README lacks {name}");
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|it| !it.contains("://"))
        {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| it.starts_with('#') && anchor(it) == fragment)
            };
            assert!(target.exists() && (fragment.is_empty() || has_heading()), "{name}: {link}");
        }
    }
}

#[test]
fn every_command_that_the_help_lists_has_an_example() {
    let (site, mut commands, mut next) = (Site::new(""), vec![String::new()], 0);
    while let Some(command) = commands.get(next).cloned() {
        let help = site.run(&format!("{command} --help"), 0).out;
        let examples = help.split_once("\nExample").unwrap_or_default().1;
        assert!(examples.contains(&format!("\n  xmlgate{command} ")), "xmlgate{command}:\n{help}");
        let listed = help.split_once("Commands:\n").unwrap_or_default().1.lines();
        let names =
            listed.take_while(|line| !line.is_empty()).filter_map(|line| line.get(2..)?.split(' ').next());
        commands.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")),
        );
        next += 1;
    }
    assert!([" replay", " schema fetch"].iter().all(|it| commands.iter().any(|command| command == it)));
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Site::new("").run(&format!("completions {shell}"), 0).says("paramfile");
    }
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.split_once("| `src/` |").unwrap().1.lines().skip(2).take_while(|row| !row.is_empty());
    let names = table.flat_map(|row| row.split('|').nth(1).unwrap().split(','));
    let order: Vec<_> = names.map(|name| name.trim_matches([' ', '`', '/'])).collect();
    let rank = |text: &str| {
        let name = text.split(|c: char| !c.is_alphanumeric()).next().unwrap();
        order.iter().position(|it| *it == name)
    };
    for path in files_under("src") {
        let name = path.strip_prefix(root().join("src")).unwrap().to_str().unwrap();
        if !["lib.rs", "main.rs"].contains(&name) {
            let own = rank(name).unwrap_or_else(|| panic!("the page lacks {name}"));
            let text = fs::read_to_string(&path).unwrap();
            assert!(text.split("crate::").skip(1).filter_map(rank).all(|used| used <= own), "{name}");
        }
    }
}

#[cfg(all(unix, feature = "parquet", feature = "script", feature = "mail"))]
mod commands {
    use std::process::Command;

    use super::*;

    /// Each `$` line of the `console` blocks, with the lines that are shown below it.
    fn examples(page: &str) -> Vec<(String, Vec<&str>)> {
        let blocks = page.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
        let mut examples: Vec<(String, Vec<&str>)> = Vec::new();
        for line in blocks.flat_map(str::lines) {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (_, Some((command, _))) if command.ends_with('\\') => command.extend(["\n", line]),
                (Some(command), _) => {
                    examples.push((command.replace("cargo run --release --", "xmlgate"), Vec::new()))
                }
                (None, last) => last.unwrap().1.push(line),
            }
        }
        examples
    }

    /// Without the words that hold a digit, if the line tells of a time or a run.
    fn steady(line: &str) -> String {
        let is_timed =
            line.contains(" s: ") || line.split(['T', ' ']).any(|it| it.len() >= 8 && it.starts_with("20"));
        let words = line.split_whitespace().filter(|word| {
            !(is_timed && word.contains(|c: char| c.is_ascii_digit()) && word.contains(['.', ':', '-']))
        });
        words.collect::<Vec<_>>().join(" ")
    }

    /// `...` stands for any text.
    fn is_like(printed: &str, shown: &str) -> bool {
        let mut rest = steady(printed);
        steady(shown)
            .split("...")
            .all(|piece| rest.find(piece.trim()).map(|at| rest.drain(..at + piece.trim().len())).is_some())
    }

    #[test]
    fn the_commands_run_and_print_what_is_shown() {
        let program = Path::new(env!("CARGO_BIN_EXE_xmlgate")).with_file_name("");
        let path_variable = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
        let mut count = 0;
        for (path, page) in pages() {
            let site = Site::new("");
            for file in ["fixtures", "schemas"].into_iter().flat_map(files_under) {
                site.write(file.strip_prefix(root()).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
            }
            for (line, shown) in examples(&page) {
                let mut shell = Command::new("sh");
                shell
                    .args(["-c", &format!("exec 2>&1; {line}")])
                    .current_dir(site.path(""))
                    .env("PATH", &path_variable);
                let output = shell.output().unwrap();
                let printed = String::from_utf8_lossy(&output.stdout);
                let context = format!("{}: {line}\n{printed}", path.display());
                assert!(matches!(output.status.code(), Some(0 | 1)), "{context}");
                for shown in shown {
                    assert!(
                        shown.trim() == "..." || printed.lines().any(|line| is_like(line, shown)),
                        "{context}\nlacks\n{shown}"
                    );
                }
                count += 1;
            }
        }
        assert!(count > 20);
    }
}
