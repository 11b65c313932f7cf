//! Rules, with their assertions and the texts of those.

use super::declarations::is_variable;
use super::patterns::is_abstract;
use super::{Loader, SCHEMATRON, Step, XSLT, attribute, is_schematron, token};
use crate::message::{Condition, Message, shown};
use crate::schematron::{Check, Note, Piece, Rule, Template, Wording};
use crate::xml::XML_NAMESPACE;
use crate::xml::dom::{Kind, Node};
use crate::xpath::expr::{Anchor, Op};

/// Rules that extend others may multiply. This bounds the elements that one rule comes to.
const MOST_PARTS: usize = 100_000;

/// The condition that a flag or a role names, if it names one.
fn condition_named(word: &str) -> Option<Condition> {
    match &*word.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase() {
        "warn" | "warning" | "caution" => Some(Condition::Warning),
        "info" | "information" | "informational" => Some(Condition::Info),
        "error" | "fatal" => Some(Condition::Error),
        _ => None,
    }
}

impl<'s> Loader<'s> {
    /// `siblings` are the children of its pattern.
    pub(super) fn rule(&mut self, element: Node<'s>, siblings: &[Node<'s>]) -> Step<()> {
        self.forbid(element, &["visit-each"])?;
        let (pattern, context) = self.expression_and_text(element, "context")?;
        let alternatives = self.output.compiler.alternatives(pattern);
        let tests =
            alternatives.iter().flat_map(|alternative| alternative.guard.into_iter().chain(alternative.rest));
        let mut rule = Rule {
            pattern: self.output.patterns.len() as u32 - 1,
            reach: tests.map(|test| self.output.compiler.reach(test)).max().unwrap_or(0),
            is_for_others: self.output.patterns.last().is_some_and(|pattern| pattern.documents.is_some()),
            context,
            alternatives,
            checks: Vec::new(),
            wordings: Vec::new(),
            names: Vec::new(),
        };
        let (parts, scope) = (self.parts(element, siblings)?, self.output.compiler.enter_scope());
        for (index, &part) in parts.iter().enumerate() {
            let compiled = match (part.name().namespace, part.name().local) {
                (SCHEMATRON, "assert" | "report") => self.check(part, element, &mut rule),
                (SCHEMATRON, "title" | "p") => Ok(()),
                _ if is_variable(part) => {
                    let is_twin = |it: &&Node| {
                        it.parent() == part.parent()
                            && is_variable(**it)
                            && token(**it, "name") == token(part, "name")
                    };
                    parts[..index]
                        .iter()
                        .filter(is_twin)
                        .take(1)
                        .for_each(|earlier| self.declared_twice(*earlier, part, true));
                    self.declare_variable(part, Anchor::Current)
                }
                _ => self.pass_over(part),
            };
            self.note(compiled);
        }
        self.output.compiler.leave_scope(scope);
        self.output.rules.push(rule);
        Ok(())
    }

    /// The rule's children, with each `extends` replaced by the children of the rule that it names.
    fn parts(&mut self, rule: Node<'s>, siblings: &[Node<'s>]) -> Step<Vec<Node<'s>>> {
        let (mut parts, mut open) = (Vec::new(), vec![(rule, self.children(rule)?.into_iter())]);
        for _ in 0..MOST_PARTS {
            let Some((_, rest)) = open.last_mut() else { return Ok(parts) };
            match rest.next() {
                Some(child) if is_schematron(child, "extends") => {
                    let extended = self.extended(child, siblings)?;
                    if open.iter().any(|(outer, _)| *outer == extended) {
                        return Err(self.fault("sch.rules", child, "this rule extends itself"));
                    }
                    open.push((extended, self.children(extended)?.into_iter()));
                }
                Some(child) => parts.push(child),
                None => _ = open.pop(),
            }
        }
        Err(self.fault(
            "sch.rules",
            rule,
            format!("with those that it extends, this rule has more than {MOST_PARTS} parts"),
        ))
    }

    fn extended(&mut self, extends: Node<'s>, siblings: &[Node<'s>]) -> Step<Node<'s>> {
        if let Some(target) = self.sources.target(extends) {
            return Ok(target);
        }
        let id = self.required(extends, "rule")?.trim();
        let is_it = |rule: &&Node| {
            is_abstract(**rule) && is_schematron(**rule, "rule") && token(**rule, "id") == Some(id)
        };
        if let Some(&rule) = siblings.iter().find(is_it) {
            return Ok(rule);
        }
        let Some(&rule) = self.set.by_id.get(&("rule", id)) else {
            return Err(self.fault(
                "sch.rules",
                extends,
                format!("there is no abstract rule '{}'", shown(id)),
            ));
        };
        if !is_abstract(rule) {
            self.slip(rule, format!("another rule extends the rule '{}', which is not abstract", shown(id)));
        } else if let Some(pattern) = rule.parent().filter(|parent| is_schematron(*parent, "pattern")) {
            self.slip(pattern, "rules of other patterns extend the abstract rules of this one".to_owned());
        }
        Ok(rule)
    }

    fn check(&mut self, element: Node<'s>, rule_element: Node<'s>, rule: &mut Rule) -> Step<()> {
        let (wanted, (test, written)) =
            (is_schematron(element, "assert"), self.expression_and_text(element, "test")?);
        let with_subject = [element, rule_element].into_iter().find(|it| attribute(*it, "subject").is_some());
        let subject = with_subject.map(|element| self.expression(element, "subject")).transpose()?;
        let [id, flag, role, severity] = ["id", "flag", "role", "severity"]
            .map(|local| token(element, local).map(|text| self.fill_in(text)));
        let named = [&flag, &role, &severity].into_iter().flatten().find_map(|word| condition_named(word));
        let is_informational = !wanted && self.options.has_informational_reports;
        let wording = Wording {
            id,
            test: written,
            condition: named.unwrap_or(if is_informational { Condition::Info } else { Condition::Error }),
            flag,
            role,
            place: self.sources.place(element),
            subject: subject.map(|subject| self.output.compiler.keep(subject)),
            text: self.template(element)?,
            diagnostics: self.notes(element, "diagnostics", "diagnostic"),
            properties: self.notes(element, "properties", "property"),
        };
        let compiler = &mut self.output.compiler;
        let (test, start) = (compiler.truth(test), rule.names.len() as u32);
        let mut names = compiler.names_deciding(test, wanted).into_iter();
        let rarest = names.next();
        rule.names.extend(names);
        let needed = (start, rule.names.len() as u32);
        rule.checks.push(Check {
            test: compiler.keep(test),
            wanted,
            reach: compiler.reach(test),
            needed,
            rarest,
        });
        rule.wordings.push(wording);
        Ok(())
    }

    /// The diagnostics or properties that a check names. They cannot change a verdict, so one that does
    /// not compile is left out with a warning.
    fn notes(&mut self, check: Node<'s>, list: &str, kind: &'static str) -> Vec<Note> {
        let mut notes = Vec::new();
        for id in attribute(check, list).into_iter().flat_map(str::split_whitespace) {
            let Some(&element) = self.set.by_id.get(&(kind, id)) else {
                self.slip(check, format!("there is no {kind} '{}'", shown(id)));
                continue;
            };
            let language = element
                .ancestors_or_self()
                .find_map(|it| it.attribute(XML_NAMESPACE, "lang"))
                .map(str::to_owned);
            match self.template(element) {
                Ok(text) => notes.push(Note { id: id.to_owned(), language, text }),
                Err(fault) => {
                    let text = format!("{}, so the {kind} '{}' is left out", fault.message.text, shown(id));
                    self.tell(Message { condition: Condition::Warning, text, ..*fault.message });
                }
            }
        }
        notes
    }

    fn template(&mut self, holder: Node<'s>) -> Step<Template> {
        let (mut pieces, mut passed) = (Vec::new(), None);
        for node in holder.descendants(true) {
            if passed.is_some_and(|element: Node| element.contains(node)) {
                continue;
            }
            let value = match (node.kind(), node.name().namespace, node.name().local) {
                (Kind::Text, ..) => {
                    pieces.push(Piece::Text(node.string().to_owned()));
                    continue;
                }
                (_, SCHEMATRON, "value-of") => self.expression(node, "select")?,
                (_, SCHEMATRON, "name") => self.optional_expression(node, "path")?.unwrap_or_else(|| {
                    let context = self.output.compiler.add(Op::Context);
                    self.output.compiler.internal_call("name", vec![context], false)
                }),
                (_, XSLT, _) => self.instruction(node, false)?,
                // Of `emph`, `span`, `dir` and foreign markup, only the text counts.
                _ => continue,
            };
            passed = Some(node);
            let text = self.joined(value, " ");
            pieces.push(Piece::Value(self.output.compiler.keep(text)));
        }
        Ok(pieces)
    }
}
