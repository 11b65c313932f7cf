//! `--format junit`: each row or schema as a test case, in the XML that Jenkins, GitLab and others read.

use std::io::{self, BufWriter, Seek, Write};

use quick_xml::escape::escape;
use tempfile::SpooledTempFile;

use super::annotation::{Annotation, Case, CiWriter};
use crate::message::visible;

const KEPT_IN_MEMORY: usize = 4 << 20;

pub struct JUnit {
    /// The test cases wait here, because their counts come before them.
    cases: BufWriter<SpooledTempFile>,
    tests: u64,
    failures: u64,
    errors: u64,
    /// The messages about the whole run, which become one more test case.
    of_run: Vec<String>,
    run_error: Option<String>,
}

impl Default for JUnit {
    fn default() -> Self {
        let cases = BufWriter::new(tempfile::spooled_tempfile(KEPT_IN_MEMORY));
        JUnit { cases, tests: 0, failures: 0, errors: 0, of_run: Vec::new(), run_error: None }
    }
}

impl JUnit {
    /// `fault` is the element for a case that did not pass, and its attributes.
    fn write_case(&mut self, name: &str, fault: Option<(&str, String)>, lines: &[String]) -> io::Result<()> {
        self.tests += 1;
        write!(self.cases, r#"<testcase classname="xmlgate" name="{}""#, escape(visible(name)))?;
        let (element, attributes) = fault.unwrap_or(("system-out", String::new()));
        if element == "system-out" && lines.is_empty() {
            return writeln!(self.cases, "/>");
        }
        let text: Vec<_> = lines.iter().map(|line| escape(visible(line))).collect();
        writeln!(self.cases, "><{element}{attributes}>{}</{element}></testcase>", text.join("\n"))
    }
}

impl CiWriter for JUnit {
    fn case(&mut self, _: &mut dyn Write, case: Case, annotations: &[Annotation]) -> io::Result<()> {
        let lines: Vec<_> = annotations.iter().map(line).collect();
        let first_error = annotations.iter().find(|annotation| annotation.is_error());
        let attributes =
            first_error.map(|it| format!(r#" type="{}" message="{}""#, escape(&it.id), escape(&it.text)));
        match case {
            Case::Judged(name, is_rejected) => {
                self.failures += u64::from(is_rejected);
                self.write_case(
                    name,
                    is_rejected.then(|| ("failure", attributes.unwrap_or_default())),
                    &lines,
                )
            }
            Case::Run => {
                self.of_run.extend(lines);
                self.run_error = self.run_error.take().or(attributes);
                Ok(())
            }
        }
    }

    fn finish(&mut self, out: &mut dyn Write, is_complete: bool) -> io::Result<()> {
        if !is_complete || !self.of_run.is_empty() {
            self.errors = u64::from(!is_complete);
            let fault = (!is_complete).then(|| ("error", self.run_error.take().unwrap_or_default()));
            let lines = std::mem::take(&mut self.of_run);
            self.write_case("the run", fault, &lines)?;
        }
        let JUnit { tests, failures, errors, .. } = self;
        let counts = format!(r#"name="xmlgate" tests="{tests}" failures="{failures}" errors="{errors}""#);
        writeln!(
            out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n<testsuite {counts}>"
        )?;
        self.cases.rewind()?;
        io::copy(self.cases.get_mut(), out)?;
        writeln!(out, "</testsuite>\n</testsuites>")
    }
}

fn line(Annotation { level, id, file, position, text }: &Annotation) -> String {
    let position = position.map(|it| format!(":{}:{}", it.line, it.column)).unwrap_or_default();
    let place = file.as_ref().map(|file| format!("{file}{position}: ")).unwrap_or_default();
    format!("{place}{level}: {text} [{id}]")
}
