//! A temporary folder to run the program in.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output};

use serde_json::Value;

pub const SCHEMA: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="qty"><xs:simpleType><xs:restriction base="xs:int">
    <xs:maxInclusive value="9"/>
  </xs:restriction></xs:simpleType></xs:element>
</xs:schema>"#;

/// A folder with `qty.xsd`, documents under `in`, and whatever a test adds.
pub struct Site(pub tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Site {
    /// One document for each character of `rows`, in order: `x` is a bad one.
    pub fn new(rows: &str) -> Site {
        let site = Site(tempfile::tempdir().unwrap());
        site.write("qty.xsd", SCHEMA);
        for (number, row) in rows.chars().enumerate() {
            site.write(
                &format!("in/{number:04}.xml"),
                if row == 'x' { "<qty>10</qty>" } else { "<qty>1</qty>" },
            );
        }
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|e| panic!("{name}: {e}"))
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xmlgate"));
        command.current_dir(self.0.path()).env_remove("APT_CONFIG_FILE").args(words.split_whitespace());
        command
    }

    /// Runs xmlgate with `words`, and insists on its exit code.
    #[track_caller]
    pub fn run(&self, words: &str, code: i32) -> Ran {
        Ran::of(&mut self.command(words), code)
    }

    /// The JSON objects in a file, one a line.
    pub fn lines(&self, name: &str) -> Vec<Value> {
        json_lines(&self.read(name))
    }
}

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command, code: i32) -> Ran {
        Ran::checked(command.output().unwrap(), code, &format!("{command:?}"))
    }

    #[track_caller]
    pub fn ended(child: Child, code: i32) -> Ran {
        Ran::checked(child.wait_with_output().unwrap(), code, "")
    }

    #[track_caller]
    fn checked(output: Output, code: i32, command: &str) -> Ran {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let ran = Ran { code: output.status.code().unwrap(), out, err };
        assert_eq!(ran.code, code, "{command}\n{}{}", ran.out, ran.err);
        ran
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Ran {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no `{text}` in\n{}{}",
            self.out,
            self.err
        );
        self
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"))).collect()
}

pub fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(20270102);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
