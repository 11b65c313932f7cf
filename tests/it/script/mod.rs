//! The script stage, through job files and the command line.

#[cfg(feature = "script")]
mod columns;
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
#[cfg(feature = "script")]
mod select;

#[cfg(not(feature = "script"))]
#[test]
fn a_build_without_scripts_says_how_to_get_them() {
    let site = crate::support::Site::new(".");
    site.write("rule.js", "");
    site.run("validate in --schema qty.xsd --script rule.js", 2).says("--features script");
}
