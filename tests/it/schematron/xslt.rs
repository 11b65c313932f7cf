//! What rule sets take from XSLT.

use super::value_in;

const DOCUMENT: &str = "<r><a id='x' n='1'/><a id='y' n='2'/><g><a id='x' n='3'/></g><ref to='x'/></r>";

#[test]
fn keys_find_nodes_by_their_values() {
    let keys = "<xsl:key name='k' match='a' use='@id'/><xsl:key name='k' match='ref' use=\"'y'\"/>
        <xsl:key name='n' match='a/@n' use='number(.)'/><xsl:key name='code' match='f:c' use='@id'/>
        <xsl:variable name='table'><f:c id='x'>ex</f:c><f:c id='y'>why</f:c></xsl:variable>";
    for (expression, expected) in [
        ("key('k', ref/@to)/@n", "1 3"),
        ("key('k', ('y', 'none'))/name()", "a ref"),
        ("key('k', 'x', g)/@n", "3"),
        ("key('n', 2)/../@id, count(key('n', '2'))", "y 0"),
        ("for $a in a return key('code', $a/@id, $table)", "ex why"),
    ] {
        assert_eq!(value_in("xslt2", keys, expression, DOCUMENT), expected, "{expression}");
    }
    assert_eq!(value_in("xslt", keys, "key('n', '2')/../@id", DOCUMENT), "y");
}

#[test]
fn functions_have_variables_branches_loops_and_trees() {
    let functions = "
        <xsl:function name='f:factorial' as='xs:integer'><xsl:param name='n' as='xs:integer'/>
          <xsl:choose><xsl:when test='$n = 0'>1</xsl:when>
            <xsl:otherwise><xsl:value-of select='$n * f:factorial($n - 1)'/></xsl:otherwise></xsl:choose>
        </xsl:function>
        <xsl:function name='f:list'><xsl:param name='nodes'/>
          <xsl:variable name='unused' select='error()'/>
          <xsl:variable name='text'><xsl:for-each select='$nodes'>
            <xsl:if test='position() > 1'><xsl:text>,</xsl:text></xsl:if><xsl:value-of select='current()/@n'/>
          </xsl:for-each></xsl:variable>
          <xsl:sequence select='string($text)'/>
        </xsl:function>
        <xsl:function name='f:wrap' as='element()'><xsl:param name='node'/>
          <f:box size='{count($node/*)}{{}}'><xsl:attribute name='of' select='name($node)'/><xsl:copy-of select='$node/*'/></f:box>
        </xsl:function>
        <xsl:function name='f:swap'><xsl:param name='text'/>
          <xsl:analyze-string select='$text' regex='(\\d)(\\w{{2}})'>
            <xsl:matching-substring><xsl:sequence select='regex-group(2) || regex-group(1)'/></xsl:matching-substring>
            <xsl:non-matching-substring><xsl:sequence select='upper-case(.)'/></xsl:non-matching-substring>
          </xsl:analyze-string>
        </xsl:function>";
    for (expression, expected) in [
        ("f:factorial(25)", "15511210043330985984000000"),
        ("f:factorial(a[2]/@n)", "2"),
        ("f:factorial('2')", "?"),
        ("f:list(//a)", "1,2,3"),
        ("f:wrap(g) ! (name(), @size, @of, a/@n, count(..))", "f:box 1{} g 3 0"),
        ("f:swap('x1ab-2cd')", "X ab1 - cd2"),
    ] {
        assert_eq!(value_in("xslt2", functions, expression, DOCUMENT), expected, "{expression}");
    }
}

#[test]
fn a_loop_changes_the_current_node_but_not_the_variables_of_its_rule() {
    let body = "<let name='id' value='@id'/><report test='1'><xsl:for-each select='../ref'>\
                <xsl:value-of select='$id, name(current())'/></xsl:for-each></report>";
    assert_eq!(super::texts(&super::judge(&super::rule("/r/a", body), DOCUMENT)), ["x ref", "y ref"]);
}

#[test]
fn numbers_and_dates_are_formatted_by_their_pictures() {
    for (expression, expected) in [
        ("format-number(1234567.885, '#,##0.00')", "1,234,567.88"),
        ("format-number(-0.5, '#.00;(#.00)'), format-number(0, '#'), format-number(7, '000')", "(.50) 0 007"),
        ("format-number(0.256e0, '0.#%'), format-number(number('x'), '0')", "25.6% NaN"),
        ("format-number(12345678, '#,##,##0')", "123,45,678"),
        (
            "format-date(xs:date('2027-01-04'), '[FNn], [D1o] [MNn,*-3] [Y], week [W]')",
            "Monday, 4th Jan 2027, week 1",
        ),
        ("format-date(xs:date('2027-01-03'), '[Y01][M01][D01] [[[W]]]')", "270103 [53]"),
        (
            "format-dateTime(xs:dateTime('2027-01-04T17:05:09.25+01:00'), '[h]:[m]:[s].[f001] [PN] [Z]')",
            "5:05:09.250 P.M. +01:00",
        ),
        ("format-date(xs:date('2027-01-04'), '[H]')", "?"),
    ] {
        assert_eq!(value_in("xslt2", "", expression, DOCUMENT), expected, "{expression}");
    }
}

#[test]
fn a_function_may_have_a_default_namespace_and_variables_of_schematron() {
    let function = "<xsl:function name='f:n' xpath-default-namespace='urn:d'><xsl:param name='n'/>\
                    <let name='all' value='$n/a'/><xsl:sequence select='count($all)'/></xsl:function>";
    assert_eq!(value_in("xslt2", function, "f:n(.), count(a)", "<r xmlns='urn:d'><a/><a/></r>"), "2 0");
}
