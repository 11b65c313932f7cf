//! `xmlgate report --split-by`.

use super::Site;
use super::report::listed;

fn pages(site: &Site) -> Vec<String> {
    let names = std::fs::read_dir(site.path("pages")).unwrap().map(|it| it.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_senders_page_has_its_own_faults_and_nothing_of_anyone_elses() {
    let site = Site::new("x");
    site.write("in/acme/2027/a.xml", "<qty>10</qty>");
    site.write("in/acme/b.xml", "<qty>11</qty>");
    site.write("in/bolt/secret.xml", "<qty>classified</qty>");
    site.write("in/clean/c.xml", "<qty>1</qty>");
    site.job("a", "if-exists = 'append'\nlog-rejects = true", "rejects = 'r.csv'");
    site.run("run a.toml", 0);
    site.run("report logs --split-by folder --output pages", 0).says("1 reject(s) have no sender");
    assert_eq!(pages(&site), ["_unassigned.html", "acme.html", "bolt.html"]);
    let acme = site.read("pages/acme.html");
    assert!(listed(&acme).len() == 2 && acme.contains("2 rejected"));
    let host = site.logged("a", "run.start")[0]["event"]["host"].as_str().unwrap().to_owned();
    for other in
        ["bolt", "classified", "0000.xml", "xsd.datatype", "r.csv", "<dt>Read", &format!("on {host}")]
    {
        assert!(!acme.contains(other), "{other}");
    }

    site.write("pages/notes.html", "mine");
    site.write("in/bolt/secret.xml", "<qty>1</qty>");
    site.run("run a.toml", 0);
    site.run("report logs --split-by folder --output pages", 0);
    assert_eq!(pages(&site), ["_unassigned.html", "acme.html", "notes.html"]);
    assert_eq!(listed(&site.read("pages/acme.html")).len(), 2);
    site.run("report logs --since 1h --split-by folder --output pages", 0);
    assert_eq!(listed(&site.read("pages/acme.html")).len(), 4);
}

#[test]
fn folders_of_one_name_in_two_inputs_are_two_senders() {
    let site = Site::new("");
    site.write("acme/january/a.xml", "<qty>10</qty>");
    site.write("bolt/january/a.xml", "<qty>10</qty>");
    site.run("validate acme bolt --schema qty.xsd --rejects r.jsonl --log l.jsonl", 1);
    site.run("report l.jsonl --split-by folder --output pages", 0);
    let sizes: Vec<_> =
        pages(&site).iter().map(|it| listed(&site.read(&format!("pages/{it}"))).len()).collect();
    assert_eq!(sizes, [1, 1]);
}

#[test]
fn an_archive_is_a_folder_or_lies_in_one() {
    let site = Site::new("");
    for archive in ["in/acme.zip", "in/bolt/monday.zip", "in/bolt/tuesday.zip"] {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file("orders/a.xml", zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, b"<qty>10</qty>").unwrap();
        site.write(archive, zip.finish().unwrap().into_inner());
    }
    site.write("in/bolt/b.xml", "<qty>10</qty>");
    site.run("validate in --schema qty.xsd --rejects r.jsonl --log l.jsonl", 1);
    site.run("report l.jsonl --split-by folder --output pages", 0);
    assert_eq!(pages(&site), ["acme.html", "bolt.html"]);
    assert_eq!(listed(&site.read("pages/bolt.html")).len(), 3);
}

#[test]
fn a_column_names_the_sender_and_never_a_place_outside_the_folder() {
    let site = Site::new("");
    let senders = ["M\u{fc}ller", " Mu\u{308}ller ", "../up", "NUL", "a/b", "A?B", ""];
    site.write(
        "t.csv",
        format!("Supplier,xml\n{}", senders.map(|it| format!("{it},<qty>10</qty>\n")).concat()),
    );
    site.run("validate t.csv --column xml --schema qty.xsd --rejects r.jsonl --log l.jsonl", 1);
    site.run("report l.jsonl --split-by suplier --output pages", 2).says("did you mean `Supplier`");
    site.run("report l.jsonl --split-by folder --output pages", 2).says("split by a column");
    site.run("report l.jsonl --split-by supplier", 2).says("--output");
    site.run("report l.jsonl --split-by supplier --output pages", 0);
    let stems: Vec<_> =
        pages(&site).iter().map(|name| name.split(['~', '.']).next().unwrap().to_owned()).collect();
    assert_eq!(stems, ["A_B", "M\u{fc}ller", "_unassigned", "a_b", "sender-NUL", "up"]);
    assert_eq!(listed(&site.read("pages/M\u{fc}ller.html")).len(), 2);
}
