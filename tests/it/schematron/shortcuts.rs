//! The faster forms of expressions give what the plain forms give.

use super::{rule, site, texts, validator};

/// Each pair is a test that the compiler has a faster form for, and the same in a form that it leaves alone.
const PAIRS: [(&str, &str); 12] = [
    ("not(a/b)", "empty(*[name() = 'a']/*[name() = 'b'])"),
    ("count(.//c) &lt;= 1", "sum(descendant::*/number(name() = 'c')) &lt; 2"),
    (
        "a/@v = b/@v or not(c)",
        "exists(for $x in *[name() = 'a']/@v, $y in *[name() = 'b']/@v return $x[. eq $y]) or empty(*[name() = 'c'])",
    ),
    ("@v = ('1', '2', 'x y')", "@v eq '1' or @v eq '2' or @v eq 'x y'"),
    ("contains(' 1 x y ', concat(' ', @v, ' '))", "matches(' 1 x y ', concat(' ', @v, ' '), 'q')"),
    ("some $c in tokenize('1,3', ',') satisfies @v = $c", "matches(string(@v), '^[13]$')"),
    (
        "count(//*[@v = current()/@v]) = 2",
        "let $v := @v return count(ancestor::*/descendant::*[@v eq $v] | ancestor-or-self::*[last()][@v eq $v]) eq 2",
    ),
    ("@v = //b/@v", "some $b in ancestor-or-self::*[last()]//* satisfies name($b) eq 'b' and $b/@v eq @v"),
    (
        "following::a[1]/@v = preceding::b[1]/@v",
        "following::*[name() = 'a'][1]/@v = preceding::*[name() = 'b'][1]/@v",
    ),
    ("count(.//(a | b)) mod 2 = 0", "count(descendant::*[name() = 'a' or name() = 'b']) mod 2 = 0"),
    (
        "count(.//a[1]) mod 2 = 0",
        "count(descendant::*[name() = 'a'][not(preceding-sibling::*[name() = 'a'])]) mod 2 = 0",
    ),
    ("string-join(.//text(), '') = string(.)", "true()"),
];

fn document(random: &mut fastrand::Rng, names: &[&str], budget: &mut usize, out: &mut String) {
    while *budget > 0 && random.u8(..4) > 0 {
        *budget -= 1;
        let name = random.choice(names).unwrap();
        let value = random.choice(["", " v='1'", " v='2'", " v='3'", " v='x y'", " v=''"]).unwrap();
        out.extend(["<", name, value, ">", random.choice(["", "t"]).unwrap()]);
        if random.u8(..3) == 0 {
            document(random, names, budget, out);
        }
        out.extend(["</", name, ">", random.choice(["", "u", "<!---->"]).unwrap()]);
    }
}

#[test]
fn on_random_documents_of_any_size() {
    let differs =
        |(fast, plain): (&str, &str)| format!("<assert test=\"boolean({fast}) = boolean({plain})\"/>");
    let alone = |(index, test): (usize, &str)| {
        format!("<assert test=\"{test}\">{index} <value-of select='path()'/></assert>")
    };
    let side = |pick: fn((&'static str, &'static str)) -> &'static str| {
        let site = site(&rule("*", &PAIRS.into_iter().map(pick).enumerate().map(alone).collect::<String>()));
        let options = xmlgate::ValidatorOptions { max_messages: 100_000, ..Default::default() };
        (super::load(&site, options).unwrap(), site)
    };
    let together = site(&rule("*", &PAIRS.map(differs).concat()));
    let (both, (fast, _a), (plain, _b)) = (validator(&together), side(|pair| pair.0), side(|pair| pair.1));
    let mut random = fastrand::Rng::with_seed(16);
    for size in [3, 8, 30, 30, 60].into_iter().cycle().take(40).chain([520]) {
        let (names, mut budget, mut text) =
            (&["a", "b", "c", "d"][..random.usize(2..=4)], size, String::from("<a>"));
        while budget > 0 {
            document(&mut random, names, &mut budget, &mut text);
        }
        text.push_str("</a>");
        if size < 100 {
            assert_eq!(texts(&both.validate(&text)), [""; 0], "{text}");
        }
        assert_eq!(texts(&fast.validate(&text)), texts(&plain.validate(&text)), "{text}");
    }
}
