//! On real standards, `--all-fields` holds every value of every valid document.
//!
//! The documents are not part of the repository. `XMLGATE_REAL` names a folder with one folder for each standard,
//! whose `cases.tsv` has the columns `document`, `schema`, `catalog` and `expected`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::value::RawValue;
use xmlgate::limits::Limits;
use xmlgate::xml::{Event, Input, Reader};

use crate::support::Site;

/// One spelling for all the texts that a column may make the same value of.
fn canonical(word: &str) -> String {
    let day = word.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok() && !word.contains('T'));
    let instant = [word, &format!("{word}Z")].into_iter().find_map(|it| it.parse::<jiff::Timestamp>().ok());
    match (word, word.parse::<f64>(), day, instant) {
        ("true", ..) => "1".into(),
        ("false", ..) => "0".into(),
        (_, Ok(number), ..) => (number + 0.0).to_string(),
        (_, _, Some(day), _) => day.into(),
        (.., Some(instant)) => instant.to_string(),
        _ => word.into(),
    }
}

/// Counts each word of each text and attribute of `xml`.
fn count_words(input: Input, words: &mut HashMap<String, i64>, sign: i64) -> bool {
    let (mut reader, mut text) = (Reader::new(input, &Limits::default()), String::new());
    loop {
        match reader.next() {
            Ok(Event::Text) => text += reader.text(),
            Ok(Event::Start) => {
                let own = reader.attributes().filter(|it| !it.namespace.ends_with("XMLSchema-instance"));
                text.extend(own.flat_map(|it| [" ", it.value]).chain([" "]));
            }
            Ok(Event::End) => text.push(' '),
            Ok(Event::Done) => break,
            Err(_) => return false,
        }
    }
    text.split_ascii_whitespace().for_each(|word| *words.entry(canonical(word)).or_default() += sign);
    true
}

fn discount(value: &RawValue, name: &str, words: &mut HashMap<String, i64>) {
    let json = value.get();
    if let Ok(members) = serde_json::from_str::<HashMap<String, &RawValue>>(json) {
        return members.iter().for_each(|(name, member)| discount(member, name, words));
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        return items.iter().for_each(|item| discount(item, name, words));
    }
    let mut text =
        serde_json::from_str::<Option<String>>(json).unwrap_or(Some(json.into())).unwrap_or_default();
    if name == "any_attribute" {
        text = format!("<a b={}/>", text.split_once('=').unwrap().1);
    }
    if !(text.starts_with('<') && count_words(Input::Text(&mut text.as_bytes()), words, -1)) {
        text.split_ascii_whitespace().for_each(|word| *words.entry(canonical(word)).or_default() -= 1);
    }
}

/// `Ok(false)` if the run is refused for its width. Where a value does not fit, the message's advice is taken.
fn holds_all(folder: &Path, [document, schema, catalog]: [&str; 3]) -> Result<bool, String> {
    let (site, bytes) = (Site::new(""), fs::read(folder.join(document)).unwrap());
    let mut reader = &bytes[..];
    let mut reader = Reader::new(Input::Bytes(&mut reader), &Limits::default());
    reader.next_tag().unwrap();
    let mut command = site.command("validate --all-fields --output out.jsonl --if-exists overwrite --root");
    command.arg(format!("{{{}}}{}", reader.namespace(), reader.local())).arg(folder.join(document));
    command.arg("--schema").arg(folder.join(schema));
    if !catalog.is_empty() {
        command.arg("--catalog").arg(folder.join(catalog));
    }
    for _ in 0..20 {
        let ran = command.output().unwrap();
        let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
        if ran.status.code() == Some(2) && said.contains("limit.columns") {
            return Ok(false);
        } else if let Some((_, advice)) =
            said.split_once("which is ").and_then(|it| it.1.split_once("--column-type "))
        {
            eprintln!("{document}: needs --column-type {}", advice.split_whitespace().next().unwrap());
            command.arg("--column-type").arg(advice.split_whitespace().next().unwrap());
            continue;
        } else if !ran.status.success() {
            return Err(said);
        }
        let mut words = HashMap::new();
        assert!(count_words(Input::Bytes(&mut &bytes[..]), &mut words, 1));
        discount(serde_json::from_str(&site.read("out.jsonl")).unwrap(), "", &mut words);
        let lost: Vec<_> = words.into_iter().filter(|(_, count)| *count > 0).take(5).collect();
        return if lost.is_empty() { Ok(true) } else { Err(format!("the output lacks {lost:?}")) };
    }
    Err("the advice never ends".into())
}

#[test]
#[ignore = "needs the real standards in XMLGATE_REAL"]
fn the_typed_output_holds_every_value_or_is_refused_for_its_width() {
    let (mut faults, mut held) = (Vec::new(), 0);
    for family in fs::read_dir(std::env::var_os("XMLGATE_REAL").expect("XMLGATE_REAL")).unwrap() {
        let (folder, mut counts) = (family.unwrap().path(), [0, 0]);
        let cases = fs::read_to_string(folder.join("cases.tsv")).unwrap();
        for cells in
            cases.lines().map(|line| line.split('\t').collect::<Vec<_>>()).filter(|it| it[3] == "valid")
        {
            match holds_all(&folder, [cells[0], cells[1], cells[2]]) {
                Ok(is_held) => counts[usize::from(is_held)] += 1,
                Err(why) => faults.push(format!("{}: {why}", folder.join(cells[0]).display())),
            }
        }
        eprintln!("{}: {} held, {} too wide", folder.display(), counts[1], counts[0]);
        held += counts[1];
    }
    assert!(faults.is_empty() && held > 0, "{}", faults.join("\n"));
}
