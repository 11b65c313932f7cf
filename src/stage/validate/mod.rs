//! The stage that checks documents, and the operators that cut a file into records and put it together again.

// `stage` is what the threads share, and `worker` judges one row by it. `split` runs all the document checks
// on a file and cuts it. `assemble` leaves the rejected records out of it, through `rewrite`. `lone_record`
// judges a record that has no file around it.

mod assemble;
mod cases;
mod lone_record;
mod options;
mod rewrite;
mod run;
mod split;
mod stage;
mod worker;

pub(super) use assemble::Assembler;
pub use options::{CaseOptions, ValidateOptions};
pub use split::PassedRecords;
pub(super) use split::{Splitter, check_cut};
pub use stage::Validate;
