//! The names that documents give their encodings. Java and iconv know more of them than the web does.

/// Without case and punctuation, in which the spellings of one name differ.
pub fn bare(label: &str) -> String {
    label.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The number in a name such as `IBM037`, `Cp850` or `MS932`.
pub fn page_number(label: &str) -> Option<u16> {
    match &*bare(label) {
        "ebcdiccpus" | "ebcdiccpca" | "ebcdiccpnl" => Some(37),
        "ebcdiccpdk" | "ebcdiccpno" => Some(277),
        "ebcdiccpfi" | "ebcdiccpse" => Some(278),
        "ebcdiccpit" => Some(280),
        "ebcdiccpes" => Some(284),
        "ebcdiccpgb" => Some(285),
        "ebcdiccpfr" => Some(297),
        "ebcdiccpbe" | "ebcdiccpch" => Some(500),
        "ebcdiccpis" => Some(871),
        bare => {
            let number = |prefix| bare.strip_prefix(prefix)?.parse().ok();
            ["ibm", "csibm", "cp", "ccsid", "ms", "windows", "win"].into_iter().find_map(number)
        }
    }
}

/// The spelling that encoding_rs may know, for a label that it does not.
pub fn respelt(label: &str) -> String {
    let bare = bare(label);
    let known = match (page_number(label), &*bare) {
        (Some(866), _) => "ibm866",
        (Some(932), _) | (_, "shiftjis") => "shift_jis",
        (Some(936), _) => "gbk",
        (Some(949), _) | (_, "euckr") => "euc-kr",
        (Some(950), _) => "big5",
        (Some(number), _) => return format!("windows-{number}"),
        (_, "eucjp") => "euc-jp",
        (_, "koi8r") => "koi8-r",
        (_, "latin9") => "iso-8859-15",
        (_, "usascii") => "ascii",
        (_, "utf16" | "utf16le" | "utf16be" | "ucs2") => "utf-16",
        _ => return bare,
    };
    known.to_owned()
}
