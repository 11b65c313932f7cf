//! `--format sarif`: SARIF 2.1.0, for code scanning. The results come first, so that they need not be kept.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::annotation::{Annotation, Case, CiWriter};
use crate::log::Level;
use crate::message::Position;
use crate::resolve::catalog;

const HEAD: &str = concat!(
    r#"{"$schema":"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json","#,
    r#""version":"2.1.0","runs":[{"columnKind":"unicodeCodePoints","results":["#
);

#[derive(Default)]
pub struct Sarif {
    /// The IDs of the results so far.
    rules: BTreeSet<String>,
    /// The messages that are about no file. Code scanning refuses a result without a location.
    notifications: Vec<Value>,
}

impl CiWriter for Sarif {
    fn case(&mut self, mut out: &mut dyn Write, _: Case, annotations: &[Annotation]) -> io::Result<()> {
        for Annotation { level, id, file, position, text } in annotations {
            let level = match level {
                Level::Fatal | Level::Reject => "error",
                Level::Warning => "warning",
                Level::Info | Level::Trace => "note",
            };
            // SARIF reads `{0}` as a placeholder, and `[text](target)` as a link.
            let message = json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") });
            let Some(file) = file else {
                self.notifications
                    .push(json!({ "descriptor": { "id": id }, "level": level, "message": message }));
                continue;
            };
            // Code scanning shows only a result that has a line.
            let Position { line, column } = position.unwrap_or(Position { line: 1, column: 1 });
            let region = json!({ "startLine": line, "startColumn": column });
            let location =
                json!({ "physicalLocation": { "artifactLocation": { "uri": uri(file) }, "region": region } });
            writeln!(out, "{}", if self.rules.is_empty() { HEAD } else { "," })?;
            self.rules.insert(id.clone());
            let result = json!({ "ruleId": id, "level": level, "message": message, "locations": [location] });
            crate::json::write(&mut out, &result)?;
        }
        Ok(())
    }

    fn finish(&mut self, mut out: &mut dyn Write, is_complete: bool) -> io::Result<()> {
        let rules: Vec<_> = self.rules.iter().map(|id| json!({ "id": id })).collect();
        let driver = json!({ "name": "xmlgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        let invocation =
            json!({ "executionSuccessful": is_complete, "toolExecutionNotifications": self.notifications });
        write!(out, "{}\n],\"tool\":", if self.rules.is_empty() { HEAD } else { "" })?;
        crate::json::write(&mut out, &json!({ "driver": driver }))?;
        write!(out, ",\"invocations\":[")?;
        crate::json::write(&mut out, &invocation)?;
        writeln!(out, "]}}]}}")
    }
}

fn uri(file: &str) -> String {
    let path = Path::new(file);
    catalog::Uri::of_file(path).map_or_else(|| catalog::reference(path), |uri| uri.to_string())
}
