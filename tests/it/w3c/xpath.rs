//! The cases of the QT3 suite that its `cases.tsv` lists for XPath 2.0. An error must have the expected code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xmlgate::datatype::Scope;
use xmlgate::limits::Limits;
use xmlgate::xml::Input;
use xmlgate::xml::dom::{Dom, Kind, Node, Vocabulary};
use xmlgate::xpath::{
    self, Compiler, Documents, Error, Evaluator, ExprId, Item, Sequence, Settings, StaticContext,
};

use super::{Judged, is_wanted, settle, suite_folder};

#[test]
#[ignore = "needs the W3C's suite in XMLGATE_W3C_XPATH"]
fn xpath_2_0() {
    let suite = suite_folder("XMLGATE_W3C_XPATH");
    let (catalogue, listed) =
        (read(&suite.join("catalog.xml")), fs::read_to_string(suite.join("cases.tsv")).unwrap());
    let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (set, case) in listed.lines().skip(1).filter_map(|line| line.split_once('\t')) {
        sets.entry(set).or_default().push(case);
    }
    let mut results = Vec::new();
    for (set, cases) in sets {
        let (path, prefix) = (suite.join(set), set.trim_end_matches(".xml"));
        let tree = read(&path);
        let shared = [(top(&tree), path.parent().unwrap()), (top(&catalogue), &*suite)];
        for case in children(top(&tree), "test-case").filter(|case| cases.contains(&attribute(*case, "name")))
        {
            let id = format!("{prefix}/{}", attribute(case, "name"));
            if is_wanted(&id) {
                results.push(Judged { id, failure: judge(case, &Environment::of(case, &path, &shared)) });
            }
        }
    }
    settle("W3C QT3", &results, include_str!("xpath-known-failures.tsv"));
}

fn parse(mut bytes: &[u8], vocabulary: &Arc<Vocabulary>) -> Option<Dom> {
    Dom::parse(vocabulary.clone(), Input::Bytes(&mut bytes), &Limits::default()).ok()
}

fn read(path: &Path) -> Dom {
    parse(&fs::read(path).unwrap(), &Arc::default()).unwrap()
}

fn top(dom: &Dom) -> Node<'_> {
    dom.root().child_elements().next().unwrap()
}

fn children<'t>(parent: Node<'t>, local: &'static str) -> impl Iterator<Item = Node<'t>> {
    parent.child_elements().filter(move |child| child.name().local == local)
}

fn attribute<'t>(element: Node<'t>, local: &str) -> &'t str {
    element.attribute("", local).unwrap_or("")
}

/// What a case's expression runs in.
struct Environment<'t> {
    element: Option<Node<'t>>,
    /// Where its files are.
    folder: PathBuf,
    /// Where the case's own are.
    case_folder: PathBuf,
    base_uri: Option<String>,
}

impl<'t> Environment<'t> {
    fn of(case: Node<'t>, set: &Path, shared: &[(Node<'t>, &Path)]) -> Self {
        let own = children(case, "environment").next();
        let named = shared.iter().find_map(|&(holder, folder)| {
            let name = own?.attribute("", "ref")?;
            Some((children(holder, "environment").find(|it| attribute(*it, "name") == name)?, folder))
        });
        let (element, case_folder) = (named.map(|it| it.0).or(own), set.parent().unwrap());
        let base = element
            .and_then(|element| children(element, "static-base-uri").next())
            .map(|it| attribute(it, "uri"));
        Environment {
            element,
            folder: named.map_or(case_folder, |it| it.1).into(),
            case_folder: case_folder.into(),
            base_uri: Some(base.map_or(format!("file://{}", set.display()), str::to_owned))
                .filter(|it| it != "#UNDEFINED"),
        }
    }

    fn parts(&self, local: &'static str) -> impl Iterator<Item = Node<'t>> {
        self.element.into_iter().flat_map(move |element| children(element, local))
    }

    fn load(&self, source: Node, vocabulary: &Arc<Vocabulary>) -> Option<Dom> {
        let path = self.folder.join(attribute(source, "file"));
        let mut dom = parse(&fs::read(&path).ok()?, vocabulary)?;
        dom.uri =
            Some(source.attribute("", "uri").map_or(format!("file://{}", path.display()), str::to_owned));
        Some(dom)
    }
}

impl Scope for Environment<'_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        let declared = self
            .parts("namespace")
            .find(|it| attribute(*it, "prefix") == prefix)
            .map(|it| attribute(it, "uri"));
        declared.or(match prefix {
            "xs" => Some(xpath::XSD_NAMESPACE),
            "fn" => Some(xpath::FUNCTIONS_NAMESPACE),
            "xsi" => Some("http://www.w3.org/2001/XMLSchema-instance"),
            _ => None,
        })
    }
}

impl Documents for Environment<'_> {
    fn open(&self, address: &str, vocabulary: &Arc<Vocabulary>) -> xpath::Result<Dom> {
        let source = self.parts("source").find(|source| attribute(*source, "uri") == address);
        let file = || parse(&fs::read(address.strip_prefix("file://")?).ok()?, vocabulary);
        source
            .map_or_else(file, |source| self.load(source, vocabulary))
            .ok_or_else(|| Error::new("FODC0002", address))
    }
}

/// The test that an assertion of the suite makes of `$result`, where XPath can say it.
fn as_xpath(assertion: Node) -> Option<String> {
    let text = assertion.string();
    Some(match assertion.name().local {
        "assert" => text.to_owned(),
        "assert-eq" => {
            format!("count($result) = 1 and deep-equal(data($result), {text}) or $result eq ({text})")
        }
        "assert-deep-eq" => format!("deep-equal($result, ({text}))"),
        "assert-type" => format!("$result instance of {text}"),
        "assert-count" => format!("count($result) = {text}"),
        "assert-permutation" => format!(
            "let $all := ({text}) return count($all) = count($result) and \
             (every $it in $all satisfies count($all[deep-equal(., $it)]) = count($result[deep-equal(., $it)]))"
        ),
        _ => return None,
    })
}

fn judge(case: Node, environment: &Environment) -> Option<String> {
    let context = StaticContext {
        namespaces: environment,
        base_uri: environment.base_uri.as_deref(),
        ..Default::default()
    };
    let mut compiler = Compiler::default();
    let parameter = |param| compiler.compile(attribute(param, "select"), &context).unwrap();
    let parameters: Vec<_> = environment.parts("param").map(parameter).collect();
    let sources: Vec<_> =
        environment.parts("source").filter(|it| !attribute(*it, "role").is_empty()).collect();
    environment.parts("param").for_each(|param| compiler.declare_external(attribute(param, "name")));
    sources
        .iter()
        .for_each(|source| compiler.declare_external(attribute(*source, "role").trim_start_matches('$')));
    let test = compiler.compile(children(case, "test").next()?.string(), &context);
    compiler.declare_external("result");
    let expected = children(case, "result").next()?;
    let compile = |assertion| Some((assertion, compiler.compile_test(&as_xpath(assertion)?, &context)));
    let checks: Vec<_> = expected.descendants(false).filter_map(compile).collect();
    let mut program = compiler.finish();
    program.load_documents(|address, vocabulary| environment.open(address, vocabulary));

    let mut doms: Vec<_> =
        sources.iter().map(|source| environment.load(*source, program.vocabulary()).unwrap()).collect();
    doms.iter_mut().zip(1_000..).for_each(|(dom, serial)| dom.serial = serial);
    let document =
        sources.iter().position(|source| attribute(*source, "role") == ".").map(|index| &doms[index]);
    let settings = Settings { documents: Some(environment), ..Settings::default() };
    let evaluator = |variables| Evaluator::new(&program, document, &settings).with_variables(variables);
    let parameters = parameters.iter().map(|value| evaluator(Vec::new()).evaluate(*value, None).unwrap());
    let mut variables: Vec<_> = parameters.chain(doms.iter().map(|dom| dom.root().into())).collect();
    let result = test
        .and_then(|test| evaluator(variables.clone()).evaluate(test, document.map(|dom| dom.root().into())));
    variables.push(result.clone().unwrap_or_default());
    let trial = Trial { result, checks, evaluator: evaluator(variables), folder: &environment.case_folder };
    (!expected.child_elements().all(|assertion| trial.meets(assertion))).then(|| match &trial.result {
        Ok(items) => format!("gave {:?}", items.iter().take(5).map(Item::describe).collect::<Vec<_>>()),
        Err(error) => format!("failed: {error}"),
    })
}

struct Trial<'a, 't> {
    result: xpath::Result<Sequence<'a>>,
    checks: Vec<(Node<'t>, xpath::Result<ExprId>)>,
    evaluator: Evaluator<'a>,
    folder: &'t Path,
}

impl<'t> Trial<'_, 't> {
    fn meets(&self, assertion: Node<'t>) -> bool {
        let is_boolean = |items: &Sequence, wanted: bool| matches!(**items, [Item::Atomic(xpath::Atomic::Boolean(value))] if value == wanted);
        match (assertion.name().local, &self.result) {
            ("any-of", _) => assertion.child_elements().any(|part| self.meets(part)),
            ("all-of", _) => assertion.child_elements().all(|part| self.meets(part)),
            ("error", Err(error)) => ["*", error.code()].contains(&attribute(assertion, "code")),
            ("error", _) | (_, Err(_)) => false,
            ("assert-true", Ok(items)) => is_boolean(items, true),
            ("assert-false", Ok(items)) => is_boolean(items, false),
            ("assert-empty", Ok(items)) => items.is_empty(),
            ("assert-string-value", Ok(items)) => {
                let text = items.iter().map(|item| item.string().to_string()).collect::<Vec<_>>().join(" ");
                let is_loose = attribute(assertion, "normalize-space") == "true";
                text == assertion.string()
                    || (is_loose && text.split_whitespace().eq(assertion.string().split_whitespace()))
            }
            ("assert-xml", Ok(items)) => self.is_xml_of(items, assertion),
            _ => self.checks.iter().any(|(checked, test)| {
                *checked == assertion
                    && test.clone().and_then(|test| self.evaluator.holds(test, None)).unwrap_or(false)
            }),
        }
    }

    fn is_xml_of(&self, items: &[Item], assertion: Node) -> bool {
        let file =
            assertion.attribute("", "file").map(|file| fs::read_to_string(self.folder.join(file)).unwrap());
        let text = file
            .as_deref()
            .map_or(assertion.string(), |text| text.split_once("?>").map_or(text, |it| it.1).trim());
        let expected = parse(format!("<all>{text}</all>").as_bytes(), &Arc::default()).unwrap();
        let mut found = Dom::new(Arc::default());
        found.start_named("", "all");
        for (index, item) in items.iter().enumerate() {
            match item {
                Item::Node(node) => found.copy(*node),
                Item::Atomic(_) if index > 0 && items[index - 1].as_node().is_none() => {
                    found.text(&format!(" {}", item.string()))
                }
                Item::Atomic(_) => found.text(&item.string()),
            }
        }
        found.end();
        found.end();
        outline(&found) == outline(&expected)
    }
}

/// Each node's depth, kind, name, text and attributes.
fn outline(dom: &Dom) -> Vec<String> {
    let describe = |node: Node| {
        let text = if node.kind() == Kind::Element { "" } else { node.string() };
        format!("{} {:?} {:?} {text}", node.ancestors_or_self().count(), node.kind(), node.name())
    };
    let with_attributes = |node: Node| {
        let mut lines: Vec<_> = node.attributes().chain([node]).map(describe).collect();
        lines.sort();
        lines
    };
    dom.root().descendants(true).flat_map(with_attributes).collect()
}
