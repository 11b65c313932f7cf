//! The script stage, through job files and the command line.

#[cfg(feature = "script")]
mod helpers;
#[cfg(feature = "script")]
mod jobs;
#[cfg(feature = "script")]
mod limits;
#[cfg(feature = "script")]
mod rules;
#[cfg(feature = "script")]
mod scene;

#[cfg(not(feature = "script"))]
#[test]
fn a_build_without_scripts_says_how_to_get_them() {
    let arguments = ["validate", "--script", "fixtures/rules/totals.js", "fixtures/rules/invoices"];
    let output = assert_cmd::cargo::cargo_bin_cmd!("xmlgate").args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--features script"));
}
