//! Generated schemas and documents through both engines. `XMLGATE_SEEDS=N` runs more of them.

use fastrand::Rng;
use xmlgate::engine::Verdict::*;

use super::*;

const SEEDS: u64 = 150;
const DOCUMENTS: usize = 25;

/// A built-in type, facets that may restrict it, and values near its edges.
type Datatype = (&'static str, &'static [&'static str], &'static [&'static str]);

const DATATYPES: &[Datatype] = &[
    (
        "string",
        &["maxLength 3", "minLength 2", "pattern [a-z]+\\d?", "enumeration ab"],
        &["", "ab", "ab1", "abcd", " ab", "é€", "A"],
    ),
    ("token", &["length 3", "pattern \\w \\w", "enumeration ab"], &["ab", " ab ", "a  b", "abc", ""]),
    (
        "int",
        &["minInclusive 0", "maxExclusive 100", "totalDigits 2", "enumeration 7"],
        &["7", "007", "+7", "-1", "99", "100", "2147483648", "1.0"],
    ),
    ("unsignedByte", &["minExclusive 0", "maxInclusive 200"], &["0", "1", "17", "255", "256", "-1"]),
    (
        "decimal",
        &["fractionDigits 2", "totalDigits 4", "maxInclusive 12.5", "minExclusive -1"],
        &["12.50", "12.501", ".5", "5.", "-1.0", "1,5", "1e2", "0.10"],
    ),
    (
        "double",
        &["maxInclusive 1e3", "minInclusive 0"],
        &["1e3", "1001", "-0.5", "2.5E-1", "INF", "inf", "0x1"],
    ),
    ("boolean", &["pattern true|false"], &["true", "false", "1", "0", "TRUE"]),
    (
        "date",
        &["minInclusive 2024-02-10"],
        &["2024-02-29", "2025-02-29", "2026-01-01Z", "2024-01-01+02:00", "2026-1-1", "2026-12-31"],
    ),
    (
        "dateTime",
        &["maxExclusive 2030-01-01T00:00:00Z"],
        &[
            "2026-03-01T12:00:00Z",
            "2026-03-01T12:00:00.5",
            "2031-01-01T00:00:00Z",
            "2026-03-01T12:60:00",
            "2026-03-01",
        ],
    ),
    ("duration", &["pattern P\\d+D"], &["P1D", "P1Y2M", "PT1.5S", "P", "P1DT", "-P3D"]),
    ("hexBinary", &["length 2"], &["0aFF", "00", "abc", "zz", ""]),
    ("NCName", &["maxLength 2"], &["a", "a1", "_ab", "1a", "a:b"]),
];

struct Simple {
    definition: String,
    values: &'static [&'static str],
}

struct Element {
    name: String,
    is_nillable: bool,
    content: Content,
}

enum Content {
    Simple(Simple),
    /// Attributes, each with whether it is required, and the children.
    Complex(Vec<(Simple, bool)>, Box<Particle>),
}

struct Particle {
    min: usize,
    max: Option<usize>,
    term: Term,
}

enum Term {
    Element(Element),
    Group(&'static str, Vec<Particle>),
}

/// Every element gets a name of its own, so no content model is ambiguous.
struct Generator {
    rng: Rng,
    names: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn simple(&mut self) -> Simple {
        let (base, facets, values) = self.pick(DATATYPES);
        let (facet, value) = self.pick(facets).split_once(' ').unwrap();
        let facet = if self.one_in(2) { format!("<xs:{facet} value='{value}'/>") } else { String::new() };
        let atomic = format!(
            "<xs:simpleType><xs:restriction base='xs:{base}'>{facet}</xs:restriction></xs:simpleType>"
        );
        let definition = match self.rng.u8(..8) {
            0 => format!("<xs:simpleType><xs:list>{atomic}</xs:list></xs:simpleType>"),
            1 => format!(
                "<xs:simpleType><xs:union memberTypes='xs:boolean'>{atomic}</xs:union></xs:simpleType>"
            ),
            _ => atomic,
        };
        Simple { definition, values }
    }

    fn element(&mut self, depth: usize) -> Element {
        self.names += 1;
        let name = format!("e{}", self.names);
        let content = if depth == 0 || (self.names > 1 && !self.one_in(4)) {
            Content::Simple(self.simple())
        } else {
            let attributes = (0..self.rng.usize(..3)).map(|_| (self.simple(), self.one_in(2))).collect();
            let kind = self.pick(&["sequence", "sequence", "choice", "all"]);
            Content::Complex(attributes, Box::new(self.group(kind, depth - 1)))
        };
        Element { name, is_nillable: self.one_in(5), content }
    }

    fn group(&mut self, kind: &'static str, depth: usize) -> Particle {
        let member = |this: &mut Self| {
            if kind != "all" && depth > 0 && this.one_in(4) {
                let kind = this.pick(&["sequence", "choice"]);
                return this.group(kind, depth - 1);
            }
            let counted = [(1, Some(1)), (0, Some(1)), (1, Some(1)), (0, None), (1, None), (2, Some(3))];
            let (min, max) = this.pick(&counted[..if kind == "all" { 2 } else { counted.len() }]);
            Particle { min, max, term: Term::Element(this.element(depth)) }
        };
        let members: Vec<_> = (0..self.rng.usize(1..4)).map(|_| member(self)).collect();
        // libxml2 miscounts when a repeated group holds a counted or a repeated particle.
        let may_repeat = kind != "all"
            && members.iter().all(|it| it.max == Some(1) && matches!(it.term, Term::Element(_)));
        let (min, max) =
            self.pick(&[(1, Some(1)), (0, Some(1)), (1, None), (0, None)][..if may_repeat { 4 } else { 2 }]);
        Particle { min, max, term: Term::Group(kind, members) }
    }

    /// Mostly the first value, which tends to be valid, so that a document has few faults.
    fn value(&mut self, simple: &Simple) -> &'static str {
        if self.one_in(3) { self.pick(simple.values) } else { simple.values[0] }
    }

    fn instance(&mut self, element: &Element) -> String {
        let (mut attributes, content) = match &element.content {
            Content::Simple(simple) => (String::new(), self.value(simple).to_owned()),
            Content::Complex(declared, particle) => {
                let mut attributes = String::new();
                for (index, (simple, is_required)) in declared.iter().enumerate() {
                    if !self.one_in(if *is_required { 20 } else { 2 }) {
                        attributes += &format!(" a{index}='{}'", self.value(simple));
                    }
                }
                let mut children = self.children(particle);
                if children.len() > 1 && self.one_in(10) {
                    self.rng.shuffle(&mut children);
                }
                (attributes, children.concat() + if self.one_in(40) { "text" } else { "" })
            }
        };
        let is_nil = self.one_in(if element.is_nillable { 3 } else { 80 });
        attributes += if is_nil {
            " xsi:nil='true'"
        } else if self.one_in(80) {
            " stray='1'"
        } else {
            ""
        };
        let content = if is_nil && !self.one_in(5) { "" } else { &content };
        format!("<{0}{attributes}>{content}</{0}>", element.name)
    }

    fn children(&mut self, particle: &Particle) -> Vec<String> {
        let right = particle.min..=particle.max.unwrap_or(3);
        let count = if self.one_in(15) { self.rng.usize(..5) } else { self.rng.usize(right) };
        let once = |_| match &particle.term {
            Term::Element(element) => vec![self.instance(element)],
            Term::Group("choice", members) => {
                let chosen = self.rng.usize(..members.len());
                self.children(&members[chosen])
            }
            Term::Group(_, members) => members.iter().flat_map(|member| self.children(member)).collect(),
        };
        (0..count).flat_map(once).collect()
    }
}

fn declaration(element: &Element, occurs: &str) -> String {
    let content = match &element.content {
        Content::Simple(simple) => simple.definition.clone(),
        Content::Complex(attributes, particle) => {
            let attribute = |(index, (simple, is_required)): (usize, &(Simple, bool))| {
                let usage = if *is_required { "required" } else { "optional" };
                format!("<xs:attribute name='a{index}' use='{usage}'>{}</xs:attribute>", simple.definition)
            };
            let attributes: String = attributes.iter().enumerate().map(attribute).collect();
            format!("<xs:complexType>{}{attributes}</xs:complexType>", model(particle))
        }
    };
    format!(
        "\n<xs:element name='{}' nillable='{}'{occurs}>{content}</xs:element>",
        element.name, element.is_nillable
    )
}

fn model(particle: &Particle) -> String {
    let max = particle.max.map_or("unbounded".into(), |max| max.to_string());
    let occurs = format!(" minOccurs='{}' maxOccurs='{max}'", particle.min);
    match &particle.term {
        Term::Element(element) => declaration(element, &occurs),
        Term::Group(kind, members) => {
            format!("<xs:{kind}{occurs}>{}</xs:{kind}>", members.iter().map(model).collect::<String>())
        }
    }
}

/// The native engine's outcome and libxml2's.
fn both(schema: &str) -> impl Fn(&str) -> [Outcome; 2] + use<> {
    let site = Site::new();
    site.write("s.xsd", schema);
    let validators = site.validators("schema = 's.xsd'\nlevel = 'strict'");
    move |document| [0, 1].map(|engine| site.judge(&validators[engine], document))
}

#[test]
fn the_engines_agree() {
    let seeds = std::env::var("XMLGATE_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let mut valid = 0;
    for seed in 0..seeds {
        let mut generator = Generator { rng: Rng::with_seed(seed), names: 0 };
        let root = generator.element(3);
        let schema = xsd("urn:t", &declaration(&root, ""));
        let judge = both(&schema);
        for _ in 0..DOCUMENTS {
            let document = generator.instance(&root).replacen("<e1", &format!("<e1 xmlns='urn:t' {XSI}"), 1);
            let [native, libxml] = judge(&document);
            assert_eq!(
                native.verdict,
                libxml.verdict,
                "seed {seed}\n{schema}\n{document}\n{:#?}",
                [&native.messages, &libxml.messages]
            );
            valid += usize::from(native.verdict == Valid);
        }
    }
    let share = valid * 100 / (seeds as usize * DOCUMENTS);
    assert!((20..80).contains(&share), "{share}% are valid, which tests one verdict too little");
}

/// Where libxml2 2.9 is wrong, and why the generator stays away. Later versions mend some of these.
#[test]
fn libxml2s_known_faults() {
    let idref = xsd(
        "",
        "<xs:element name='v'><xs:complexType><xs:attribute name='r' type='xs:IDREF'/></xs:complexType></xs:element>",
    );
    let mut still_wrong = 0;
    for (schema, document, right) in [
        (idref, "<v r='dangling'/>", Invalid),
        (value_xsd("", "decimal"), "<v>1234567890123456789012345678.5</v>", Valid),
        (value_xsd("", "date"), "<v> 2026-02-03 </v>", Valid),
    ] {
        let [native, libxml] = both(&schema)(document);
        expect_verdict(&native, right);
        still_wrong += usize::from(libxml.verdict != right);
    }
    assert!(still_wrong > 0, "libxml2 has mended them all: let the generator make such documents");
}
