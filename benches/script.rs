//! A one-line rule through the whole script stage, from a CSV file: `cargo bench --bench script`.

use std::fmt::Write;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use xmlgate::log::JobLog;
use xmlgate::rows::{InputOptions, Stop};
use xmlgate::stage::{Kind, Plan, RunOptions, ScriptOptions, StagePlan};

const ROWS: u64 = 200_000;
const RULE: &str =
    r#"if (amount > 990) _step_.putError(getInputRowMeta(), row, 1, "too much", "amount", "AMT-001");"#;

fn script(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let (table, rule) = (folder.path().join("rows.csv"), folder.path().join("rule.js"));
    let mut rows = String::from("id,customer,amount\n");
    for id in 0..ROWS {
        writeln!(rows, "{id},customer {},{}", id % 97, id % 1000 + 1).unwrap();
    }
    std::fs::write(&table, rows).unwrap();
    std::fs::write(&rule, RULE).unwrap();

    let kind = Kind::Script(ScriptOptions { script: Some(rule), ..Default::default() }, Default::default());
    let plan = Plan {
        options: RunOptions {
            input: InputOptions { input: vec![table], ..Default::default() },
            ..Default::default()
        },
        stages: vec![StagePlan { name: "rule".into(), options: Default::default(), kind }],
        ..Default::default()
    };
    let mut group = criterion.benchmark_group("script");
    group.sample_size(10).throughput(Throughput::Elements(ROWS));
    group.bench_function("one-line rule", |bencher| {
        bencher.iter(|| {
            let counts = plan.run(&JobLog::silent(), &mut (), &Stop::default()).counts;
            assert_eq!((counts.read, counts.rejected), (ROWS, ROWS / 100));
        })
    });
    group.finish();
}

criterion_group!(benches, script);
criterion_main!(benches);
