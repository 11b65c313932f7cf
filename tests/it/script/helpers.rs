//! Kettle's helpers. Where one stands on a class of Java's, the expected values are that class's.

use serde_json::json;

use super::scene::{Scene, column};

/// Each line is an expression, ` => `, and its value as text or `throws`.
fn assert_values(lines: &str) {
    let cases = lines.lines().filter_map(|line| line.trim().rsplit_once(" =>"));
    let rows: String =
        cases.map(|(code, want)| format!("{}\n", json!({"code": code, "want": want.trim()}))).collect();
    let scene = Scene::new("var got; try { got = String(eval(code)) } catch (e) { got = 'throws' }");
    let top = "input = ['in.jsonl']\noutput = 'passed.jsonl'";
    let run = scene.with("in.jsonl", &rows).job(top, "outputs = ['got']", 0);
    assert_eq!(run.passed.len(), lines.trim().lines().count());
    let wrong: Vec<_> = run.passed.iter().filter(|row| row["got"] != row["want"]).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn predicates_and_text() {
    assert_values(
        r"
        [null, '', ' ', 0].map(it => isEmpty(it)) => true,true,false,false
        isEmpty(undefined) => throws
        ['1.5', '', '1,5', 'x'].map(it => isNum(it)) => true,true,false,false
        [new Date(0), '2020-01-01'].map(it => isDate(it)) => true,false
        [isNum, isDate, trim, substr, replace, lpad, num2str, str2date, date2str].every(f => f(null) === null) => true
        '<' + trim(' \t a b\r\n') + '>' => <a b>
        trim('\xa0').length => 1
        [substr('abcdef', 2), substr('abcdef', 2, 3), substr('abcdef', 4, 9)] => cdef,cde,ef
        substr('abc', 4, 1) => throws
        substr('abc', -1) => throws
        [lpad('7', '0', 3), lpad('1234', '0', 3), lpad('7', 'ab', 4)] => 007,1234,abab7
        lpad('7', '', 3) => throws
        ['a'.equals('a'), 'a'.equals('A'), 'a'.equalsIgnoreCase('A')] => true,false,true
        ",
    );
}

#[test]
fn case_padding_and_rounding() {
    assert_values(
        r"
        [upper('aé'), lower('AÉ'), initCap('éVA  von o-b')] => AÉ,aé,Éva  Von O-B
        [ltrim(' a '), rtrim(' a '), rpad(7, '0', 3)].join('|') + '|' => a | a|700|
        [indexOf('abab', 'b'), indexOf('abab', 'b', 2), indexOf('a', 'x')] => 1,3,-1
        [upper, lower, initCap, ltrim, rtrim, rpad, removeCRLF, escapeXml, dateAdd, truncDate].every(f => f(null) === null) => true
        [abs('-2'), ceil(1.2), floor(-1.2), trunc(-1.8), trunc(1.8), trunc(null) === null] => 2,2,-2,-2,1,true
        [abs, ceil, floor, year, quarter, month, week, getDayNumber, dateDiff].every(f => Number.isNaN(f(null))) => true
        trunc(new Date()) => throws
        (setVariable('v', 5, 'r'), getVariable('v', 'unset') + 1) => 51
        ",
    );
}

#[test]
fn null_arguments_and_edges_are_as_in_kettles_source() {
    assert_values(
        r#"
        [indexOf(null, 'a'), indexOf('a', null), indexOf('aa', 'a', null), indexOf('aba', 'a', 0.6)] => -1,-1,-1,2
        [date2str(new Date(), null), num2str(1, null), num2str(1, '0', null), str2date('1', null)].map(String) => null,null,null,null
        [str2num('1', null), dateDiff(new Date(), null, 'd'), lpad('a', null, 3)].map(String) => NaN,NaN,null
        substr('abc', 1, -1).length => 0
        initCap(`jean-luc o'brien 3RD a_b`) => Jean-Luc O'Brien 3rd A_b
        [trim('\x1f\u2003'), ltrim('\u2003'), rtrim('\u2003\v')].map(it => it.length) => 0,1,1
        [rowMeta.size(), _TransformationName_, getTransformationName()] => 2,job,job
        "#,
    );
}

#[test]
fn text_is_decoded_matched_cleaned_and_checked() {
    assert_values(
        r#"
        ['a', 'b', 'c'].map(it => decode(it, 'a', 1, 'b', 2)) => 1,2,c
        [decode('c', 'a', 1, 0), decode(1, '1', 'text', 1, 'number'), decode(null, 'a', 1, 0) === null] => 0,number,true
        [isRegExp('ab', 'a', 'a|ab'), isRegExp('ab', 'b'), isRegExp('a\n', '(?m)a$'), isRegExp(null, 'a') === null] => 2,-1,-1,true
        JSON.stringify(str2RegExp('12-x', '(\\d+)-(y)?(\\w)')) => ["12",null,"x"]
        [str2RegExp('12-x', '(\\d+)'), str2RegExp('12', '\\d+')].map(String) => null,null
        [fillString('x', 3), fillString(0, 2.9), fillString('x', 0), fillString('x', null) === null] => xxx,00,,true
        fillString('xy', 3) => throws
        fillString('x', -1) => throws
        JSON.stringify(['+49 (0)30-12', 'abc', '', null].map(it => getDigitsOnly(it))) => ["4903012","",null,""]
        removeCRLF('a\r\nb\nc\td') == 'abc\td' => true
        escapeXml(`<a b="'">&é😀`) => &lt;a b=&quot;&apos;&quot;&gt;&amp;&#233;&#128512;
        ['79927398713', 79927398713, '79927398710', '7992 7398713', null, ''].map(it => LuhnCheck(it)) => true,true,false,false,false,true
        "#,
    );
}

#[test]
fn dates_are_cut_and_numbered() {
    assert_values(
        r"
        [0, 1, 2, 3, 4, 5].map(n => date2str(truncDate(new Date(2024, 4, 31, 13, 14, 15, 16), n), 'MMddHHmmss.S')) => 0531131415.0,0531131400.0,0531130000.0,0531000000.0,0501000000.0,0101000000.0
        truncDate(new Date(), 6) => throws
        ['y', 'm', 'w', 'WM'].map(u => getDayNumber(new Date(2024, 2, 17), u)) => 77,17,1,3
        [0, 2, 3, 11].map(m => quarter(new Date(2024, m, 1))) => 1,1,2,4
        [[2021, 0, 2], [2021, 0, 3], [2024, 11, 31]].map(d => week(new Date(...d))) => 1,2,1
        [[8, 10], [10, 11], [8, 4], [4, 25], [8, 8]].map(([a, b]) => dateDiff(new Date(2024, 2, a), new Date(2024, 2, b), 'wd')) => 0,1,4,15,0
        ",
    );
}

#[test]
fn dates_are_added_and_subtracted_by_the_calendar() {
    assert_values(
        r"
        [year(new Date(2024, 0, 31)), month(new Date(2024, 0, 31))] => 2024,0
        ['y', 'm', 'w', 'D'].map(u => date2str(dateAdd(new Date(2024, 0, 31), u, 1), 'yyMMdd')) => 250131,240229,240207,240201
        ['hh', 'mi', 'ss'].map(u => dateAdd(new Date(0), u, '-2').getTime()) => -7200000,-120000,-2000
        [1, 6, -5].map(n => dateAdd(new Date(2024, 2, 8), 'wd', n).getDate()) => 11,18,8
        ['y', 'm', 'w', 'd', 'wd', 'hh'].map(u => dateDiff(new Date(2023, 11, 29, 12), new Date(2024, 0, 9), u)) => 1,1,1,10,7,252
        ['d', 'wd'].map(u => dateDiff(new Date(2024, 2, 11), new Date(2024, 2, 8), u)) => -3,1
        dateAdd(new Date(), 'day', 1) => throws
        dateAdd(new Date(), 'd', 'x') => throws
        dateDiff('2024-01-01', new Date(), 'd') => throws
        year('2024-01-01') => throws
        ",
    );
}

#[test]
fn replace_takes_pairs_in_javas_dialect() {
    assert_values(
        r"
        replace('a-b-c', '-', '+', 'c', 'd') => a+b+d
        replace('a-b', '-') => throws
        [...'-/!#%&,:;<=>@`~]}_ '].filter(c => replace(c + c + c, c + c, '') != c).length => 0
        replace('a::b::b', '(?<=a)(?::)(?=:):(?<x>b)::\\k<x>', '${x}') => ab
        replace('000', '^0+(?!$)', '') => 0
        replace('12 aB', '(\\d)(\\d)', '$2$1', '(?i)ab', '<$0>') => 21 <aB>
        replace('a.$b', '\\Q.$\\E', '\\$') => a$b
        replace('é-a1', '\\p{Alpha}', '_', '\\-', '') => é_1
        replace('abcd', '[a-z&&[^bc]]', '_') => _bc_
        [replace('a]b', '[]]', 'x'), replace('a]b', '[^]a]', 'x')] => axb,a]x
        replace('e\u0301α', '\\p{InCombiningDiacriticalMarks}+', '', '\\P{InBasic_Latin}', '?') => e?
        replace('a', '\\p{InNowhere}', '') => throws
        replace('(1) 2-3/4', '[()\\x20/-]', '') => 1234
        ",
    );
}

#[test]
fn numbers_follow_decimal_format() {
    assert_values(
        r"
        num2str(1234.5678) => 1,234.568
        [0.125, 0.135, 1.005].map(n => num2str(n, '0.00')) => 0.12,0.14,1.00
        [num2str(0.5, '#.##'), num2str(0.5, '#.00'), num2str(7, '000')] => 0.5,.50,007
        num2str(-1234.5, '#,##0.00;(#)') => (1,234.50)
        num2str(1234.5, '#,##0.00 EUR', 'de') => 1.234,50 EUR
        num2str(0.256, '0.0%') => 25.6%
        [num2str(0.00012345, '00.00E00'), num2str(12346, '##0.##E0')] => 12.34E-05,12.346E3
        num2str(1, `'#'0 'o''clock'`) => #1 o'clock
        [num2str(2.5, '¤0.00'), num2str(2, '0 ¤¤'), num2str(2, '¤0', 'de'), str2num('$3', '¤0')] => $2.50,2 USD,¤2,3
        [...'\u202f\xa0 '].map(c => str2num(`1${c}234,5`, '#,##0.00', 'fr')) => 1234.5,1234.5,1234.5
        str2num('1 234 €', '#,##0 €', 'fr') => 1234
        num2str('x') => throws
        num2str(1, '0.0.0') => throws
        num2str(1, '0', 'xx') => throws
        [str2num(' 1,234.5'), str2num('12abc'), str2num('-1.5E-2'), str2num(null)] => 1234.5,12,-0.015,NaN
        [str2num('1.234,5', '#,##0.0', 'de'), str2num('(5)', '0;(0)'), str2num('12%', '0%')] => 1234.5,-5,0.12
        str2num('', '0') => null
        str2num('abc') => throws
        ",
    );
}

#[test]
fn dates_follow_simple_date_format() {
    assert_values(
        r"
        date2str(new Date(981173106007), `yyyy-MM-dd'T'HH:mm:ss.SSSXXX`) => 2001-02-03T04:05:06.007Z
        date2str(new Date(981173106007)) => 2/3/01 4:05 AM
        date2str(new Date(0), 'EEEE, d. MMMM yy k:mm Z', 'de', 'GMT+2') => Donnerstag, 1. Januar 70 2:00 +0200
        date2str(new Date(2024, 11, 31), 'YYYY ww D u F') => 2025 01 366 2 5
        date2str(new Date(2021, 0, 1), 'YYYY ww', 'de') => 2020 53
        date2str('2020-01-01', 'yyyy') => throws
        date2str(new Date(0), 'yyyy-MM-ddTHH') => throws
        str2date('20240229235958', 'yyyyMMddHHmmss').toJSON() => 2024-02-29T23:59:58.000Z
        str2date('2023-02-30 and more', 'yyyy-MM-dd').toJSON() => 2023-03-02T00:00:00.000Z
        str2date('5-march-99 12:30 AM', 'dd-MMM-yy h:mm a').toJSON() => 1999-03-05T00:30:00.000Z
        str2date('2024-01-01T00:00-05:30', `yyyy-MM-dd'T'HH:mmXXX`).toJSON() => 2024-01-01T05:30:00.000Z
        str2date('2024-07-01', 'yyyy-MM-dd', 'en', 'Europe/Berlin').toJSON() => 2024-06-30T22:00:00.000Z
        ['PST', 'CST', 'JST', 'EST', 'IST'].map(z => date2str(new Date(1720000000000), 'HH:mm', 'en', z)) => 02:46,04:46,18:46,04:46,15:16
        [str2date('14Mar2024', 'dMMMyyyy'), str2date('10PM', 'ha')].map(Number) => 1710374400000,79200000
        str2date('10:00:00.123456Z', 'HH:mm:ss.SSSXXX').toJSON() => 1970-01-01T10:02:03.456Z
        [['4 Okt. 24', 'd MMM yy'], ['4 Okt 24', 'd MMM yy'], ['4 Okt. 24', 'd MMM. yy']].map(it => str2date(...it, 'de').getMonth()) => 9,9,9
        str2date('', 'yyyy') => null
        str2date('01/02/2024', 'yyyy-MM-dd') => throws
        str2date('2024', 'YYYY') => throws
        ",
    );
}

#[test]
fn a_script_logs_at_kettles_levels_and_reads_the_parameters() {
    let script = "if (id == 'b') { writeToLog('e', 'bad'); writeToLog('d', 'hidden'); writeToLog('m', getVariable('who', 'x'));
        writeToLog(getVariable('unset', 'default')); Alert(getVariable('job')) }";
    let run = Scene::new(script).job("input = ['in.csv']\n[params]\nwho = 'the ${job}'", "", 0);
    let logged = run.logged("script.log");
    assert_eq!(column(&logged, "text"), "bad the job default job");
    assert_eq!(column(&logged, "level"), "warning info info info");
    assert_eq!((column(&logged, "row"), run.counts()), ("2 2 2 2".into(), [4, 4, 0, 0]));
}
