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
        [upper('aé'), lower('AÉ'), initCap('éVA  von o-b')] => AÉ,aé,Éva  Von O-b
        [ltrim(' a '), rtrim(' a '), rpad(7, '0', 3)].join('|') + '|' => a | a|700|
        [indexOf('abab', 'b'), indexOf('abab', 'b', 2), indexOf('a', 'x')] => 1,3,-1
        [upper, lower, initCap, ltrim, rtrim, rpad, indexOf, dateAdd].every(f => f(null) === null) => true
        [abs('-2'), ceil(1.2), floor(-1.2), trunc(-1.8)] => 2,2,-2,-1
        [abs, ceil, floor, trunc, year, month, dateDiff].every(f => Number.isNaN(f(null))) => true
        trunc(new Date()) => throws
        (setVariable('v', 5, 'r'), getVariable('v', 'unset') + 1) => 51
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
        [1, 6, -5].map(n => dateAdd(new Date(2024, 2, 8), 'wd', n).getDate()) => 11,18,1
        ['y', 'm', 'w', 'd', 'wd', 'hh'].map(u => dateDiff(new Date(2023, 11, 29, 12), new Date(2024, 0, 9), u)) => 1,1,1,10,7,252
        ['d', 'wd'].map(u => dateDiff(new Date(2024, 2, 11), new Date(2024, 2, 8), u)) => -3,-1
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
