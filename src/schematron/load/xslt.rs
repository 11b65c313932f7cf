//! The instructions of XSLT that functions and variables use, as XPath expressions.

use super::{Loader, SCHEMATRON, Step, XSLT, attribute};
use crate::datatype::trim;
use crate::xml::dom::{Kind, Node};
use crate::xpath::expr::Op;
use crate::xpath::{Atomic, AtomicType, Compiler, ExprId, QName, with_more_stack};

impl<'s> Loader<'s> {
    /// The value of an element's content. With `is_atomized`, the caller wants only atomic values, so
    /// text nodes need not be made.
    pub(super) fn content(&mut self, parent: Node<'s>, is_atomized: bool) -> Step<ExprId> {
        let (scope, mut parts, mut variables) = (self.output.compiler.enter_scope(), Vec::new(), Vec::new());
        let compiled = parent.children().try_for_each(|child| {
            match (child.kind(), child.name().namespace, child.name().local) {
                (Kind::Element, XSLT, "variable") | (Kind::Element, SCHEMATRON, "let") => {
                    let (name, value) = (self.declared_name(child)?, self.variable_value(child)?);
                    variables.push((
                        std::mem::take(&mut parts),
                        self.output.compiler.declare_local(&name),
                        value,
                    ));
                }
                (Kind::Element, XSLT, "param") if parent.name().is(XSLT, "function") => {}
                (Kind::Element, ..) => {
                    parts.push(with_more_stack(|| self.instruction(child, is_atomized))?);
                }
                (Kind::Text, ..) if !trim(child.string()).is_empty() => {
                    let text = self.output.compiler.literal(child.string().to_owned());
                    parts.push(self.text_node(text, is_atomized));
                }
                _ => {}
            }
            Ok(())
        });
        let compiler = &mut self.output.compiler;
        compiler.leave_scope(scope);
        // A variable is in scope for all that follows it.
        let last = compiler.sequence(parts);
        compiled.map(|()| {
            variables.into_iter().rfold(last, |body, (mut before, slot, value)| {
                before.push(compiler.add(Op::Let { slot, value, body }));
                compiler.sequence(before)
            })
        })
    }

    pub(super) fn instruction(&mut self, element: Node<'s>, is_atomized: bool) -> Step<ExprId> {
        Ok(match (element.name().namespace, element.name().local) {
            (XSLT, "sequence" | "copy-of") => self.selected(element, is_atomized)?,
            (XSLT | SCHEMATRON, "value-of") => {
                let text = self.simple_content(element)?;
                self.text_node(text, is_atomized)
            }
            (XSLT, "text") => {
                let text = self.output.compiler.literal(element.string().to_owned());
                self.text_node(text, is_atomized)
            }
            (XSLT, "if") => self.first_that_holds(&[element], is_atomized)?,
            (XSLT, "choose") => {
                self.first_that_holds(&element.child_elements().collect::<Vec<_>>(), is_atomized)?
            }
            (XSLT, "for-each") => {
                let input = self.expression(element, "select")?;
                self.for_each(input, |loader| loader.content(element, is_atomized))?
            }
            (XSLT, "analyze-string") => self.analyze_string(element, is_atomized)?,
            (XSLT, "element") => {
                let (name, content) = (self.computed_name(element)?, self.content(element, false)?);
                self.output.compiler.construct(Kind::Element, Some(name), content)
            }
            (XSLT, "attribute") => {
                let (name, value) = (self.computed_name(element)?, self.simple_content(element)?);
                self.output.compiler.construct(Kind::Attribute, Some(name), value)
            }
            // It only writes to the processor's console, unless it ends the run.
            (XSLT, "message") if attribute(element, "terminate").is_none_or(|it| it == "no") => {
                self.output.compiler.empty()
            }
            (XSLT, _) => return Err(self.unsupported(element)),
            _ => self.literal_element(element)?,
        })
    }

    /// The attribute `select`, or else the content.
    fn selected(&mut self, element: Node<'s>, is_atomized: bool) -> Step<ExprId> {
        self.optional_expression(element, "select")?.map_or_else(|| self.content(element, is_atomized), Ok)
    }

    /// The string that `xsl:value-of` or `xsl:attribute` makes.
    fn simple_content(&mut self, element: Node<'s>) -> Step<ExprId> {
        let (value, is_selected) = (self.selected(element, true)?, attribute(element, "select").is_some());
        let separator = match attribute(element, "separator") {
            Some(separator) => self.value_template(element, "separator", separator)?,
            None => self.output.compiler.literal(if is_selected { " " } else { "" }),
        };
        Ok(self.output.compiler.internal_call(
            "#value-of",
            vec![value, separator],
            self.set.is_1_0 && is_selected,
        ))
    }

    pub(super) fn joined(&mut self, value: ExprId, separator: &'static str) -> ExprId {
        let separator = self.output.compiler.literal(separator);
        self.output.compiler.internal_call("#value-of", vec![value, separator], self.set.is_1_0)
    }

    fn text_node(&mut self, text: ExprId, is_atomized: bool) -> ExprId {
        match is_atomized {
            true => self.output.compiler.add(Op::Cast {
                operand: text,
                target: AtomicType::Untyped,
                allows_empty: false,
            }),
            false => self.output.compiler.construct(Kind::Text, None, text),
        }
    }

    /// `branches` are `xsl:when`, `xsl:otherwise` or one `xsl:if`.
    fn first_that_holds(&mut self, branches: &[Node<'s>], is_atomized: bool) -> Step<ExprId> {
        let mut rest = self.output.compiler.empty();
        for &branch in branches.iter().rev() {
            let test = match (branch.name().namespace, branch.name().local) {
                (XSLT, "when" | "if") => Some(self.expression(branch, "test")?),
                (XSLT, "otherwise") => None,
                _ => return Err(self.unsupported(branch)),
            };
            let then = self.content(branch, is_atomized)?;
            rest = test.map_or(then, |test| self.output.compiler.conditional(test, then, rest));
        }
        Ok(rest)
    }

    /// `body` at each item of `input`, which is then both the context item and `current()`.
    fn for_each(&mut self, input: ExprId, body: impl FnOnce(&mut Self) -> Step<ExprId>) -> Step<ExprId> {
        let scope = self.output.compiler.enter_scope();
        let slot = self.output.compiler.declare_local(Compiler::CURRENT);
        let body = body(self);
        let compiler = &mut self.output.compiler;
        compiler.leave_scope(scope);
        let value = compiler.add(Op::Context);
        let body = compiler.add(Op::Let { slot, value, body: body? });
        Ok(compiler.add(Op::Map { input, body }))
    }

    fn analyze_string(&mut self, element: Node<'s>, is_atomized: bool) -> Step<ExprId> {
        let (text, pattern) = (self.expression(element, "select")?, self.required(element, "regex")?);
        let flags = self.value_template(element, "flags", attribute(element, "flags").unwrap_or(""))?;
        let arguments = vec![text, self.value_template(element, "regex", pattern)?, flags];
        let input = self.in_context(element, ("regex", pattern), |compiler, context| {
            compiler.analyze(arguments, context)
        })?;
        let compiler = &mut self.output.compiler;
        let (scope, slot) = (compiler.enter_scope(), compiler.declare_local(Compiler::MATCH));
        let (segment, group_end, whole) =
            (compiler.add(Op::Local(slot)), compiler.literal("\0"), compiler.literal(0_i64));
        let is_match = compiler.internal_call("contains", vec![segment, group_end], false);
        let substring = compiler.internal_call("#group", vec![segment, whole], false);
        let body = self.for_each(substring, |loader| {
            let [matching, other] = ["matching-substring", "non-matching-substring"].map(|local| {
                let branch = element.child_elements().find(|child| child.name().is(XSLT, local));
                branch
                    .map_or(Ok(loader.output.compiler.empty()), |branch| loader.content(branch, is_atomized))
            });
            Ok(loader.output.compiler.conditional(is_match, matching?, other?))
        });
        self.output.compiler.leave_scope(scope);
        Ok(self.output.compiler.add(Op::For { slot, input, body: body? }))
    }

    /// An element that is not XSLT's stands for a copy of itself.
    fn literal_element(&mut self, element: Node<'s>) -> Step<ExprId> {
        let mut parts = Vec::new();
        for own in element.attributes().filter(|attribute| attribute.name().namespace != XSLT) {
            let (name, value) =
                (self.literal_name(own), self.value_template(element, own.name().written, own.string())?);
            parts.push(self.output.compiler.construct(Kind::Attribute, Some(name), value));
        }
        parts.push(self.content(element, false)?);
        let (name, content) = (self.literal_name(element), self.output.compiler.sequence(parts));
        Ok(self.output.compiler.construct(Kind::Element, Some(name), content))
    }

    fn literal_name(&mut self, node: Node) -> ExprId {
        let name = node.name();
        let name = QName {
            prefix: name.prefix().into(),
            namespace: name.namespace.into(),
            local: name.local.into(),
        };
        self.output.compiler.literal(Atomic::from(name))
    }

    /// That of `xsl:element` or `xsl:attribute`.
    fn computed_name(&mut self, element: Node<'s>) -> Step<ExprId> {
        let written = self.required(element, "name")?;
        let prefix = written
            .split_once(':')
            .map(|(prefix, _)| prefix)
            .or((element.name().local == "element").then_some(""));
        let inherited = prefix
            .and_then(|prefix| element.resolve_prefix(prefix).or(self.set.namespaces.get(prefix).copied()));
        let namespace = match attribute(element, "namespace") {
            Some(namespace) => self.value_template(element, "namespace", namespace)?,
            // The stylesheets that other processors make of the rules do not keep Schematron as the default namespace.
            None => self
                .output
                .compiler
                .literal(inherited.filter(|it| ![SCHEMATRON, XSLT].contains(it)).unwrap_or("").to_owned()),
        };
        let name = self.value_template(element, "name", written)?;
        Ok(self.output.compiler.internal_call("QName", vec![namespace, name], false))
    }

    /// A text with expressions in braces. Doubled braces stand for themselves.
    fn value_template(&mut self, element: Node<'s>, what: &str, template: &str) -> Step<ExprId> {
        let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), template);
        while let Some(at) = rest.find(['{', '}']) {
            text.push_str(&rest[..at]);
            rest = &rest[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                text.push_str(&rest[..1]);
                rest = &rest[2..];
                continue;
            }
            let Some(end) = closing_brace(rest) else {
                return Err(self.fault(
                    "sch.xpath",
                    element,
                    format!("the braces in {what} do not match; write {{{{ or }}}} for the character"),
                ));
            };
            let value = self.in_context(element, (what, template), |compiler, context| {
                compiler.parse(&rest[1..end], context)
            })?;
            parts.extend([self.output.compiler.literal(std::mem::take(&mut text)), self.joined(value, " ")]);
            rest = &rest[end + 1..];
        }
        let last = self.output.compiler.literal(text + rest);
        Ok(if parts.is_empty() {
            last
        } else {
            self.output.compiler.internal_call("concat", [parts, vec![last]].concat(), false)
        })
    }
}

/// The index of the brace that closes the one at the start of `text`. Those in strings do not count.
fn closing_brace(text: &str) -> Option<usize> {
    let mut quote = None;
    let closes = |c: char| {
        if matches!(c, '\'' | '"') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        c == '}' && quote.is_none()
    };
    text.starts_with('{').then(|| text.find(closes))?
}
