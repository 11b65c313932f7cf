//! Findings of rules are ordinary messages of the stage.

use super::{rule, site};
use crate::support::Site;

fn orders() -> Site {
    let checks = "<assert id='QTY' test='qty > 0'>The quantity must be positive.</assert>
        <assert id='UNIQUE' test='not(@id = preceding-sibling::order/@id)'>The id is used twice.</assert>
        <report id='NOTE' role='info' test='qty = 1'>One piece.</report>";
    let site = site(&rule("order", checks));
    let order = "<xs:element name='order' maxOccurs='unbounded'><xs:complexType><xs:sequence><xs:element name='qty' type='xs:int'/></xs:sequence><xs:attribute name='id'/></xs:complexType></xs:element>";
    let root = format!(
        "<xs:element name='orders'><xs:complexType><xs:sequence>{order}</xs:sequence></xs:complexType></xs:element>"
    );
    site.write("orders.xsd", crate::engine::xsd("", &root));
    site
}

fn file(orders: &[(&str, &str)]) -> String {
    let orders: String =
        orders.iter().map(|(id, qty)| format!("<order id='{id}'><qty>{qty}</qty></order>\n")).collect();
    format!("<orders>\n{orders}</orders>")
}

const RULES: &str = "--schema orders.xsd --schematron rules.sch";

#[test]
fn each_condition_has_its_level_and_a_handler_takes_a_rule_s_id() {
    let site = orders();
    site.write("one.xml", file(&[("a", "1")]));
    site.run(&format!("validate one.xml {RULES}"), 0).says("info: /orders/order: One piece. [NOTE]");
    site.run(&format!("validate one.xml {RULES} --on-info reject"), 1);
    site.write("none.xml", file(&[("a", "0")]));
    site.run(&format!("validate none.xml {RULES} --on-error warning --log log.jsonl"), 0);
    assert!(
        site.read("log.jsonl").contains("The quantity must be positive. (found 0, expected more than 0)")
    );
    site.run("handler add quiet.msh QTY suppress", 0);
    assert_eq!(
        site.run(&format!("validate none.xml {RULES} --on-error warning --handler quiet.msh"), 0).out,
        ""
    );
}

#[test]
fn a_finding_belongs_to_its_record_though_another_record_breaks_the_xsd() {
    let site = orders();
    site.write("a.xml", file(&[("a", "2"), ("b", "x"), ("c", "0"), ("d", "3")]));
    site.run(
        &format!(
            "validate a.xml {RULES} --record order --field id=@id --output good.jsonl --rejects bad.jsonl"
        ),
        1,
    );
    let column = |name: &str, key: &str| {
        site.lines(name).iter().map(|row| row[key].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(column("good.jsonl", "id"), ["a", "d"]);
    assert_eq!(column("bad.jsonl", "error_codes"), ["xsd.datatype", "QTY"]);
}

#[test]
fn a_mended_record_is_replayed_unless_a_rule_for_it_looks_at_the_others() {
    let site = orders();
    site.write("a.xml", file(&[("a", "2"), ("b", "0"), ("c", "-1"), ("a", "x")]));
    let mend = |name: &str| {
        site.run(&format!("validate a.xml {RULES} --record order --field id=@id --rejects {name}"), 1);
        site.write(name, site.read(name).replace("<qty>0<", "<qty>5<").replace("<qty>x<", "<qty>3<"));
    };
    // Alone, the second order a would not show that its id is used twice.
    mend("first.jsonl");
    site.run(&format!("replay first.jsonl {RULES} --output none.jsonl"), 1)
        .says("the rule UNIQUE looks beyond this record")
        .says("3 read, 0 passed");

    site.write("rules.sch", site.read("rules.sch").replace("id='UNIQUE'", "id='UNIQUE' flag='warning'"));
    mend("second.jsonl");
    site.run(&format!("replay second.jsonl {RULES} --output mended.jsonl"), 1).says("[QTY]");
    assert_eq!(site.lines("mended.jsonl").iter().map(|row| &row["id"]).collect::<Vec<_>>(), ["b", "a"]);
}

#[test]
fn a_record_is_not_replayed_if_a_variable_or_a_function_leads_out_of_it() {
    let function = "<xsl:function name='f:most'><xsl:param name='n'/><xsl:sequence select='$n/../h/@max'/></xsl:function>";
    for most in ["f:most(.)", "(for $n in . return $n/../h/@max)"] {
        let site = super::site(&format!(
            "{function}{}",
            super::rule("l", &format!("<report test='number(.) > {most}'/>"))
        ));
        site.write("a.xml", "<r><h max='5'/><l>9</l><l>1</l></r>");
        site.run("validate a.xml --schematron rules.sch --record /r/l --rejects bad.jsonl", 1);
        site.run("replay bad.jsonl --schematron rules.sch --output none.jsonl", 1)
            .says("[record.needs-file]");
    }
}

#[test]
fn a_job_with_rules_runs_where_it_is_exported_to_and_its_report_names_the_rule() {
    let site = orders();
    site.write("data/a.xml", file(&[("a", "0")]));
    site.write("data/b.xml", file(&[("a", "2")]));
    let job = "input = ['${FROM}']\nlog = 'log.jsonl'\n[params]\nFROM = 'data'\n[[stage]]\ntype = 'validate'\nschematron = 'rules.sch'\n\
               now = 2027-01-04T17:30:00Z\non-info = 'trace'\nrejects = 'bad.jsonl'\n";
    site.write("job.toml", job);
    site.run("run job.toml --export moved", 0);
    std::fs::remove_file(site.path("rules.sch")).unwrap();
    site.run(&format!("run moved/job.toml --param FROM={}", site.path("data").display()), 0)
        .says("2 read, 1 passed, 1 rejected");
    site.run("report moved/log.jsonl --output report.html", 0);
    assert!(
        site.read("report.html").contains("The quantity must be positive. (found 0, expected more than 0)")
    );
}
