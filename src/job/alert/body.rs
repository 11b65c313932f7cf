//! What an alert says: the run as its log tells it.

use std::path::Path;

use crate::job::outcome::JobRun;
use crate::log::Role;
use crate::message::visible;

const MAX_CAUSES: usize = 5;

pub(super) fn write(run: &JobRun, log: Option<&Path>) -> String {
    let record = &run.record;
    let mut lines = Vec::new();
    describe(run, "", &mut lines);
    lines.push(String::new());
    lines.push(format!(
        "Run {} on {}, started {}, {} s",
        record.run, record.host, record.started, record.seconds
    ));
    lines.extend(
        log.and_then(|log| std::path::absolute(log).ok()).map(|log| format!("Log: {}", log.display())),
    );
    lines.iter().map(|line| format!("{}\n", visible(line))).collect()
}

fn describe(run: &JobRun, indent: &str, lines: &mut Vec<String>) {
    let record = &run.record;
    lines.push(format!("{indent}{} {}: {}", record.job, record.status, record.counts));
    lines.extend(record.fatals.iter().map(|fatal| format!("{indent}  Fatal: {fatal}")));
    if run.children.is_empty() {
        for stage in &record.stages {
            lines.push(format!("{indent}  Stage {}: {}", stage.name, stage.counts));
            let causes = stage.causes.iter().take(MAX_CAUSES);
            lines.extend(causes.map(|it| format!("{indent}  {:>7} {}: {}", it.rows, it.id, it.example)));
        }
        let rejects = record.targets.iter().filter(|it| it.role == Role::Rejects && it.path.exists());
        lines.extend(rejects.map(|target| format!("{indent}  Rejects: {}", target.path.display())));
    }
    let mut children: Vec<_> = run.children.iter().collect();
    children.sort_by_key(|child| !child.has_failed());
    for child in children {
        lines.push(String::new());
        describe(child, &format!("{indent}  "), lines);
    }
}
