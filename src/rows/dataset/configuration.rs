//! DataStage's parallel configuration file: nodes, their pools and their disks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Result, fault};
use crate::log::typed;
use crate::message::shown;

/// Any quote of a kind closes any other, since a word processor turns them as it sees fit.
const QUOTES: [&[char]; 2] = [&['"', '“', '”', '„', '″'], &['\'', '‘', '’']];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub file: PathBuf,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub fastname: Option<String>,
    pub pools: Vec<String>,
    pub disks: Vec<Disk>,
    pub scratchdisks: Vec<Disk>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disk {
    pub path: PathBuf,
    pub pools: Vec<String>,
    #[serde(skip)]
    line: usize,
}

/// What names no pool is in the default one.
fn is_default(pools: &[String]) -> bool {
    pools.is_empty() || pools.iter().any(String::is_empty)
}

impl Configuration {
    /// The file that `--config` names, or else `APT_CONFIG_FILE`.
    pub fn named(option: Option<&Path>) -> Option<PathBuf> {
        let variable = || std::env::var_os("APT_CONFIG_FILE").filter(|path| !path.is_empty());
        option.map(PathBuf::from).or_else(|| variable().map(PathBuf::from))
    }

    pub fn find(option: Option<&Path>) -> Result<Option<Configuration>> {
        Configuration::named(option).as_deref().map(Configuration::load).transpose()
    }

    pub fn load(path: &Path) -> Result<Configuration> {
        let wrong = |text| fault("dataset.configuration", text);
        let text = typed::read_lossy(path).map_err(wrong)?.replace("\r\n", "\n").replace('\r', "\n");
        let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let nodes =
            tokens(&text).and_then(|tokens| Parser { tokens: &tokens, folder: file.parent(), at: 0 }.nodes());
        let nodes = nodes.map_err(|(line, why)| wrong(format!("{}:{line}: {why}", path.display())))?;
        Ok(Configuration { file, nodes })
    }

    /// The disks of each partition: those of the default pool, on the nodes of the default pool.
    pub fn partitions(&self) -> Result<Vec<Vec<PathBuf>>> {
        let mut partitions = Vec::new();
        for node in self.nodes.iter().filter(|node| is_default(&node.pools)) {
            let disks = node.disks.iter().filter(|disk| is_default(&disk.pools));
            partitions.push(disks.map(|disk| self.present(node, disk)).collect::<Result<_>>()?);
        }
        Ok(partitions)
    }

    /// Every resource disk, each once.
    pub fn disks(&self) -> Result<Vec<PathBuf>> {
        let all =
            self.nodes.iter().flat_map(|node| node.disks.iter().map(move |disk| self.present(node, disk)));
        let mut disks = all.collect::<Result<Vec<_>>>()?;
        disks.sort();
        disks.dedup();
        Ok(disks)
    }

    /// What is wrong with the disks, scratch disks too, though no data set uses those.
    pub fn faults(&self) -> Vec<crate::message::Message> {
        let disks = self
            .nodes
            .iter()
            .flat_map(|node| node.disks.iter().chain(&node.scratchdisks).map(move |disk| (node, disk)));
        disks.filter_map(|(node, disk)| self.present(node, disk).err()).map(|fault| *fault).collect()
    }

    fn present(&self, node: &Node, disk: &Disk) -> Result<PathBuf> {
        disk.path.canonicalize().ok().filter(|path| path.is_dir()).ok_or_else(|| {
            let (file, line, path) = (self.file.display(), disk.line, disk.path.display());
            let text = format!(
                "{file}:{line}: the disk {path} of node {} is no folder on this machine: create or mount it",
                node.name
            );
            fault("dataset.disk", text)
        })
    }
}

/// A line, and what is wrong there.
type Parsed<T> = std::result::Result<T, (usize, String)>;

struct Token<'t> {
    text: &'t str,
    is_quoted: bool,
    line: usize,
}

fn tokens(mut rest: &str) -> Parsed<Vec<Token<'_>>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        let mut token = |text, is_quoted| tokens.push(Token { text, is_quoted, line });
        let length = if first.is_whitespace() {
            first.len_utf8()
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").ok_or((line, "this comment has no */".to_owned()))? + "/**/".len()
        } else if let Some(&quotes) = QUOTES.iter().find(|quotes| quotes.contains(&first)) {
            let quoted = &rest[first.len_utf8()..];
            let (text, after) =
                quoted.split_at(quoted.find(|c| quotes.contains(&c) || c == '\n').unwrap_or(quoted.len()));
            let after =
                after.strip_prefix(quotes).ok_or((line, "a quote is not closed on this line".to_owned()))?;
            token(text, true);
            rest.len() - after.len()
        } else {
            let word = bare_word(rest);
            token(word, false);
            word.len()
        };
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    Ok(tokens)
}

/// A brace, or the word that `text` starts with. In a path, `//` starts no comment.
fn bare_word(text: &str) -> &str {
    let mut is_path = false;
    let mut ends = text.char_indices().filter(|&(at, c)| {
        let is_comment = text[at..].starts_with("/*") || (!is_path && text[at..].starts_with("//"));
        is_path |= c == '/';
        is_comment || c.is_whitespace() || QUOTES[0].contains(&c) || c == '{' || c == '}'
    });
    &text[..ends.next().map_or(text.len(), |(at, _)| at.max(1))]
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    /// Where relative disks start.
    folder: Option<&'a Path>,
    at: usize,
}

impl Parser<'_> {
    fn line(&self) -> usize {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(1, |token| token.line)
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = self
            .tokens
            .get(self.at)
            .map_or("the end of the file".to_owned(), |token| format!("'{}'", shown(token.text)));
        Err((self.line(), format!("found {found}; expected {what}")))
    }

    fn is_at(&self, words: &[&str]) -> bool {
        let is_word = |token: &Token| {
            !token.is_quoted && words.iter().any(|word| token.text.eq_ignore_ascii_case(word))
        };
        self.tokens.get(self.at).is_some_and(is_word)
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        let found = self.is_at(words);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, word: &str, what: &str) -> Parsed<()> {
        if self.eat(&[word]) { Ok(()) } else { self.expected(what) }
    }

    /// A name, quoted or bare.
    fn name(&mut self, what: &str) -> Parsed<String> {
        let Some(token) = self.tokens.get(self.at).filter(|_| !self.is_at(&["{", "}"])) else {
            return self.expected(what);
        };
        self.at += 1;
        Ok(token.text.to_owned())
    }

    fn nodes(mut self) -> Parsed<Vec<Node>> {
        self.expect("{", "'{'")?;
        let (mut nodes, mut names) = (Vec::new(), HashSet::new());
        while self.eat(&["node"]) {
            let (line, node) = (self.line(), self.node()?);
            if !names.insert(node.name.clone()) {
                return Err((line, format!("there is a node {} already", shown(&node.name))));
            }
            if is_default(&node.pools) && !node.disks.iter().any(|disk| is_default(&disk.pools)) {
                return Err((
                    line,
                    format!("node {} has no resource disk in the default pool \"\"", shown(&node.name)),
                ));
            }
            nodes.push(node);
        }
        self.expect("}", "node or '}'")?;
        if self.at < self.tokens.len() {
            return self.expected("the end of the file");
        }
        if !nodes.iter().any(|node| is_default(&node.pools)) {
            return Err((
                self.line(),
                "no node is in the default pool \"\", so there is no partition".to_owned(),
            ));
        }
        Ok(nodes)
    }

    fn node(&mut self) -> Parsed<Node> {
        let name = self.name("the node's name")?;
        let mut node =
            Node { name, fastname: None, pools: Vec::new(), disks: Vec::new(), scratchdisks: Vec::new() };
        self.expect("{", "'{'")?;
        while !self.eat(&["}"]) {
            if self.eat(&["fastname"]) {
                node.fastname = Some(self.name("a host's name")?);
            } else if self.eat(&["pools", "pool"]) {
                node.pools.extend(self.pools()?);
            } else if self.eat(&["resource"]) {
                self.resource(&mut node)?;
            } else {
                return self.expected("fastname, pools, resource or '}'");
            }
        }
        Ok(node)
    }

    fn pools(&mut self) -> Parsed<Vec<String>> {
        let mut pools = Vec::new();
        while !self.is_at(&["}", "fastname", "pools", "pool", "resource", "node"]) {
            pools.push(self.name("a pool's name or '}'")?);
        }
        Ok(pools)
    }

    fn resource(&mut self, node: &mut Node) -> Parsed<()> {
        let line = self.line();
        let list = if self.eat(&["disk"]) {
            Some(&mut node.disks)
        } else if self.eat(&["scratchdisk"]) {
            Some(&mut node.scratchdisks)
        } else if self.eat(&["db2", "informix", "oracle", "sasworkdisk"]) {
            // These are for stages that xmlgate does not have.
            None
        } else {
            return self.expected("disk or scratchdisk");
        };
        let (path, mut pools) = (self.name("a path")?, Vec::new());
        if self.eat(&["{"]) {
            // Some files name the pools without the keyword: {"bigdata"}.
            if self.tokens.get(self.at).is_some_and(|token| token.is_quoted) {
                pools = self.pools()?;
            }
            while self.eat(&["pools", "pool"]) {
                pools.extend(self.pools()?);
            }
            self.expect("}", "pools or '}'")?;
        }
        match list {
            Some(_) if path.is_empty() => return Err((line, "a disk's path is empty".to_owned())),
            Some(list) => {
                list.push(Disk { path: self.folder.unwrap_or(Path::new("")).join(path), pools, line })
            }
            None => {}
        }
        Ok(())
    }
}
