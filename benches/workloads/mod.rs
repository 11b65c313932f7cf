//! Schemas and documents for the benchmarks, each with another kind of work in it.

mod shapes;

use std::fmt::Write;

pub use shapes::SHAPES;

/// A kind of record, and the schema for a file of them.
pub struct Shape {
    pub name: &'static str,
    /// Global components. They declare `record`, which the root `file` holds any number of.
    pub components: fn() -> String,
    /// Identity constraints of the root.
    pub constraints: &'static str,
    pub record: fn(&mut String, usize, &mut fastrand::Rng),
}

const NAMESPACE: &str = "urn:xmlgate:bench";

impl Shape {
    pub fn schema(&self) -> String {
        format!(
            r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns="{NAMESPACE}" xmlns:b="{NAMESPACE}"
  targetNamespace="{NAMESPACE}" elementFormDefault="qualified">
<xs:element name="file"><xs:complexType><xs:sequence>
  <xs:element ref="record" maxOccurs="unbounded"/>
</xs:sequence></xs:complexType>{}</xs:element>
{}</xs:schema>
"#,
            self.constraints,
            (self.components)()
        )
    }

    /// A valid document of at least `size` bytes, the same for the same seed.
    pub fn document(&self, size: usize, seed: u64) -> String {
        let (mut text, mut rng) = (String::with_capacity(size + 4096), fastrand::Rng::with_seed(seed));
        let _ = writeln!(
            text,
            r#"<file xmlns="{NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">"#
        );
        for number in 0.. {
            (self.record)(&mut text, number, &mut rng);
            if text.len() >= size {
                break;
            }
        }
        text + "</file>\n"
    }
}
