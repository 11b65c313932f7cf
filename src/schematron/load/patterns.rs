//! A rule set's phases and patterns, and the parameters of abstract patterns.

use foldhash::HashMap;

use super::declarations::is_variable;
use super::{EVERY_PHASE, Fault, Loader, RuleSet, SCHEMATRON, Step, XSLT, attribute, is_schematron, token};
use crate::message::{Message, near_miss, shown};
use crate::schematron::{Documents, Pattern};
use crate::xml::chars::name_chars;
use crate::xml::dom::Node;

const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";
const NEVER_FIRES: &str = "this rule is in no pattern, so it never fires";

pub type Parameters<'s> = HashMap<&'s str, &'s str>;

/// A pattern of the phase. If it is an instance, `children` are those of its abstract pattern.
pub struct Active<'s> {
    pub element: Node<'s>,
    pub children: Vec<Node<'s>>,
    pub parameters: Parameters<'s>,
}

fn is_pattern(element: Node) -> bool {
    is_schematron(element, "pattern") || is_schematron(element, "group")
}

pub fn is_abstract(element: Node) -> bool {
    matches!(token(element, "abstract"), Some("true" | "1"))
}

impl<'s> Loader<'s> {
    pub(super) fn children(&self, parent: Node<'s>) -> Step<Vec<Node<'s>>> {
        self.sources.children(parent).map_err(|message| Fault { message, is_undeclared: false })
    }

    /// A phase that the user asks for must be in at least one of the rule sets.
    pub(super) fn check_phase(&mut self, schemas: &[Node<'s>]) -> bool {
        let Some(wanted) =
            self.options.phase.filter(|phase| !matches!(*phase, "#ALL" | "#DEFAULT" | EVERY_PHASE))
        else {
            return true;
        };
        let children = schemas.iter().flat_map(|schema| self.children(*schema).unwrap_or_default());
        let phases: Vec<_> =
            children.filter(|it| is_schematron(*it, "phase")).filter_map(|it| token(it, "id")).collect();
        if phases.contains(&wanted) {
            return true;
        }
        let advice = match near_miss(wanted, phases.iter().copied()) {
            Some(similar) => format!("did you mean '{}'?", shown(similar)),
            None if phases.is_empty() => "they have no phases".to_owned(),
            None => format!(
                "they have {}",
                phases.iter().map(|phase| shown(phase)).collect::<Vec<_>>().join(", ")
            ),
        };
        self.tell(Message::error(
            "sch.rules",
            format!("the rules have no phase '{}'; {advice}", shown(wanted)),
        ));
        false
    }

    pub(super) fn rule_set(&mut self, schema: Node<'s>) {
        self.set = RuleSet::default();
        self.output.compiler.forget_declarations();
        let compiled = self.compile_rule_set(schema);
        self.note(compiled);
    }

    fn compile_rule_set(&mut self, schema: Node<'s>) -> Step<()> {
        if !is_schematron(schema, "schema") {
            let what = match schema.name().namespace {
                XSLT => "this is a stylesheet; use the .sch file that it was made from".to_owned(),
                crate::xpath::XSD_NAMESPACE => "this is an XSD; give it with --schema".to_owned(),
                "http://www.ascc.net/xml/schematron" => {
                    format!("this is Schematron 1.5; ISO Schematron has the namespace {SCHEMATRON}")
                }
                _ => format!("the root element must be <schema> in the namespace {SCHEMATRON}"),
            };
            return Err(self.fault("sch.rules", schema, what));
        }
        self.set.is_1_0 = match &*token(schema, "queryBinding").unwrap_or("xslt").to_ascii_lowercase() {
            "xslt" | "xslt1" | "exslt" | "xpath" => true,
            "xslt2" | "xslt3" | "xpath2" | "xpath3" | "xpath31" => false,
            other => {
                return Err(self.fault(
                    "sch.unsupported",
                    schema,
                    format!("the query binding '{}' is not supported", shown(other)),
                ));
            }
        };
        let children = self.children(schema)?;
        children.iter().try_for_each(|child| self.survey(*child))?;
        let phase = self.phase(schema, &children)?;
        let patterns = self.active_patterns(&children, phase.as_deref())?;
        let of_phase = phase.map_or_else(|| self.variables_of_phases(&children), Ok)?;
        let shadowing = self.declare_globals([children, of_phase].concat(), &patterns);
        patterns.into_iter().for_each(|pattern| {
            let compiled = self.pattern(pattern, &shadowing);
            self.note(compiled);
        });
        Ok(())
    }

    /// Notes what a child of the schema declares for others to refer to.
    fn survey(&mut self, child: Node<'s>) -> Step<()> {
        match (child.name().namespace, child.name().local) {
            (SCHEMATRON, "ns") if token(child, "prefix").is_none() => {
                self.slip(child, "an <ns> without a prefix does not apply to any name".to_owned())
            }
            (SCHEMATRON, "ns") => {
                _ = self
                    .set
                    .namespaces
                    .insert(self.required(child, "prefix")?.trim(), self.required(child, "uri")?.trim())
            }
            (SCHEMATRON, "pattern" | "group" | "rules" | "diagnostics" | "properties") => {
                for element in self
                    .children(child)?
                    .into_iter()
                    .chain([child])
                    .filter(|it| it.name().namespace == SCHEMATRON)
                {
                    if is_schematron(child, "rules")
                        && is_schematron(element, "rule")
                        && !is_abstract(element)
                    {
                        self.slip(element, NEVER_FIRES.to_owned());
                    }
                    // A rule that extends another means the abstract one, where a concrete one has the same id.
                    let Some(key) = token(element, "id").map(|id| (element.name().local, id)) else {
                        continue;
                    };
                    if self
                        .set
                        .by_id
                        .get(&key)
                        .is_none_or(|earlier| is_abstract(element) && !is_abstract(*earlier))
                    {
                        self.set.by_id.insert(key, element);
                    }
                }
            }
            (SCHEMATRON, "title" | "p" | "phase" | "let" | "param")
            | (XSLT, "function" | "key" | "variable" | "param" | "output") => {}
            (SCHEMATRON, "rule") if is_abstract(child) => {
                _ = self.set.by_id.insert(("rule", self.required(child, "id")?.trim()), child)
            }
            (SCHEMATRON, "rule") => self.slip(child, NEVER_FIRES.to_owned()),
            // Only an instruction that is not supported could reach such a template.
            (XSLT, "template")
                if attribute(child, "match").is_none() || attribute(child, "mode").is_some() => {}
            _ => self.pass_over(child)?,
        }
        Ok(())
    }

    /// Fails unless the element is foreign and holds no assertion, so that it cannot change a verdict.
    pub(super) fn pass_over(&self, element: Node<'s>) -> Step<()> {
        // In whatever namespace, since a forgotten prefix must not switch an assertion off.
        let is_check = |inner: Node| {
            matches!(inner.name().local, "assert" | "report") && attribute(inner, "test").is_some()
        };
        let matters = matches!(element.name().namespace, SCHEMATRON | XSLT | XINCLUDE)
            || matches!(
                (element.name().namespace, element.name().local),
                ("", "include" | "extends" | "let")
            )
            || element.descendants(false).chain([element]).any(is_check);
        if matters { Err(self.unsupported(element)) } else { Ok(()) }
    }

    /// Fails if the element has one of these attributes.
    pub(super) fn forbid(&self, element: Node<'s>, attributes: &[&str]) -> Step<()> {
        attributes.iter().find(|local| attribute(element, local).is_some()).map_or(Ok(()), |local| {
            let text =
                format!("the attribute {local} of <{}> is not supported", shown(element.name().written));
            Err(self.fault("sch.unsupported", element, text))
        })
    }

    /// The children of the phase in force. `None` if all patterns are active.
    fn phase(&self, schema: Node<'s>, children: &[Node<'s>]) -> Step<Option<Vec<Node<'s>>>> {
        let named = |id: &str| {
            children.iter().copied().find(|it| is_schematron(*it, "phase") && token(*it, "id") == Some(id))
        };
        if self.options.phase == Some(EVERY_PHASE) {
            return self.every_phase(children);
        }
        let phase = match (self.options.phase.and_then(named), token(schema, "defaultPhase")) {
            (Some(phase), _) => phase,
            (None, default)
                if self.options.phase == Some("#ALL") || matches!(default, None | Some("#ALL")) =>
            {
                return Ok(None);
            }
            (None, default) => {
                let text = || format!("the default phase '{}' does not exist", shown(default.unwrap_or("")));
                default.and_then(named).ok_or_else(|| self.fault("sch.rules", schema, text()))?
            }
        };
        self.forbid(phase, &["from", "when"])?;
        self.children(phase).map(Some)
    }

    fn children_of_phases(&self, children: &[Node<'s>]) -> Step<Vec<Node<'s>>> {
        let phases = children.iter().filter(|it| is_schematron(**it, "phase"));
        Ok(phases.map(|phase| self.children(*phase)).collect::<Step<Vec<_>>>()?.concat())
    }

    /// The children of all phases, with each name of a variable once.
    fn every_phase(&self, children: &[Node<'s>]) -> Step<Option<Vec<Node<'s>>>> {
        let (mut all, mut names) = (self.children_of_phases(children)?, foldhash::HashSet::default());
        all.retain(|child| token(*child, "name").is_none_or(|name| names.insert(name)));
        Ok(Some(all))
    }

    /// When all patterns are active, so are those variables of phases whose names nothing else declares.
    fn variables_of_phases(&self, children: &[Node<'s>]) -> Step<Vec<Node<'s>>> {
        let all = self.children_of_phases(children)?;
        let declared = children
            .iter()
            .flat_map(|child| child.child_elements().chain([*child]))
            .filter(|it| is_variable(*it));
        let names: Vec<_> = declared.map(|variable| token(variable, "name")).collect();
        let is_only =
            |variable: &Node| names.iter().filter(|name| **name == token(*variable, "name")).count() == 1;
        Ok(all.into_iter().filter(|it| is_variable(*it) && is_only(it)).collect())
    }

    fn active_patterns(
        &mut self,
        children: &[Node<'s>],
        phase: Option<&[Node<'s>]>,
    ) -> Step<Vec<Active<'s>>> {
        let patterns: Vec<_> =
            children.iter().copied().filter(|it| is_pattern(*it) && !is_abstract(*it)).collect();
        let mut named = foldhash::HashSet::default();
        for &active in phase.into_iter().flatten().filter(|it| is_schematron(**it, "active")) {
            let id = self.required(active, "pattern")?.trim();
            named.insert(id);
            if ["pattern", "group"].iter().all(|local| !self.set.by_id.contains_key(&(*local, id))) {
                self.slip(
                    active,
                    format!("the phase names the pattern '{}', which does not exist", shown(id)),
                );
            }
        }
        let takes_all = phase.is_none() || self.options.phase == Some(EVERY_PHASE);
        let is_active =
            |pattern: &Node| takes_all || token(*pattern, "id").is_some_and(|id| named.contains(id));
        patterns.into_iter().filter(is_active).map(|pattern| self.instantiate(pattern)).collect()
    }

    fn instantiate(&mut self, element: Node<'s>) -> Step<Active<'s>> {
        let own = self.children(element)?;
        let Some(id) = token(element, "is-a") else {
            return Ok(Active { element, children: own, parameters: Parameters::default() });
        };
        let Some(&model) =
            self.set.by_id.get(&(element.name().local, id)).filter(|model| is_abstract(**model))
        else {
            return Err(self.fault(
                "sch.rules",
                element,
                format!("there is no abstract pattern '{}'", shown(id)),
            ));
        };
        self.forbid(model, &["documents"])?;
        let (given, others): (Vec<_>, Vec<_>) = own.into_iter().partition(|it| is_schematron(*it, "param"));
        let (defaults, children): (Vec<_>, Vec<_>) =
            self.children(model)?.into_iter().partition(|it| is_schematron(*it, "param"));
        let mut parameters = Parameters::default();
        for parameter in given {
            let (name, value) =
                (self.required(parameter, "name")?.trim(), self.required(parameter, "value")?);
            if parameters.contains_key(name) {
                self.slip(
                    parameter,
                    format!("the parameter '{}' is declared twice; the first counts", shown(name)),
                );
            }
            parameters.entry(name).or_insert(value);
        }
        for (name, value) in
            defaults.into_iter().filter_map(|it| token(it, "name").zip(attribute(it, "value")))
        {
            parameters.entry(name).or_insert(value);
        }
        Ok(Active { element, children: [children, others].concat(), parameters })
    }

    /// `text` with the values of the abstract pattern's parameters. They are put in as text, so one may
    /// be the start of a longer name, unless that is a variable's.
    pub(super) fn fill_in(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let name = &piece[..name_chars(piece)];
            let shortest = if self.output.compiler.variable(name).is_some() { name.len() } else { 1 };
            let parameter = (shortest..=name.len())
                .rev()
                .find_map(|length| Some((self.set.parameters.get(name.get(..length)?)?, length)));
            filled.extend(parameter.map_or(["$", piece], |(value, length)| [value, &piece[length..]]));
        }
        filled
    }

    /// `shadowing` has the variables whose names an earlier pattern, the phase or the schema has taken.
    fn pattern(
        &mut self,
        Active { element, children, parameters }: Active<'s>,
        shadowing: &[(Node<'s>, Node<'s>)],
    ) -> Step<()> {
        self.set.parameters = parameters;
        let scope = self.output.compiler.enter_scope();
        // The variables after one that hides another may refer to it, so they are declared anew too.
        let variables = children.iter().copied().filter(|child| is_variable(*child));
        for variable in variables.skip_while(|variable| !shadowing.contains(&(element, *variable))) {
            self.declare_variable(variable, crate::xpath::expr::Anchor::Document)?;
        }
        let is_group = is_schematron(element, "group");
        self.start_pattern(element)?;
        for &child in &children {
            let compiled = match (child.name().namespace, child.name().local) {
                (SCHEMATRON, "rule") if is_abstract(child) => Ok(()),
                // In a group, each rule fires whatever the others do.
                (SCHEMATRON, "rule") if is_group => {
                    self.start_pattern(element).and_then(|()| self.rule(child, &children))
                }
                (SCHEMATRON, "rule") => self.rule(child, &children),
                (SCHEMATRON, "title" | "p" | "let") | (XSLT, "variable" | "function" | "key") => Ok(()),
                _ => self.pass_over(child),
            };
            self.note(compiled);
        }
        self.output.compiler.leave_scope(scope);
        Ok(())
    }

    fn start_pattern(&mut self, element: Node<'s>) -> Step<()> {
        let documents = attribute(element, "documents").map(|_| {
            let (addresses, written) = self.expression_and_text(element, "documents")?;
            let roots = self.output.compiler.documents_beside_context(addresses);
            Ok(Documents { roots, written, place: self.sources.place(element) })
        });
        let pattern =
            Pattern { id: token(element, "id").map(str::to_owned), documents: documents.transpose()? };
        self.output.patterns.push(pattern);
        Ok(())
    }
}
