//! Compilation and validation through the library, with criterion: `cargo bench --bench engine`.

mod workloads;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use xmlgate::engine::{Validator, ValidatorOptions, Verdict};

use workloads::SHAPES;

fn engine(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let unchecked =
        Validator::new(ValidatorOptions { well_formed_only: true, ..Default::default() }).unwrap();
    for shape in SHAPES {
        let schema = folder.path().join(shape.name).with_extension("xsd");
        std::fs::write(&schema, shape.schema()).unwrap();
        let mut group = criterion.benchmark_group(shape.name);
        group.sample_size(20);
        group.bench_function("compile", |bencher| bencher.iter(|| Validator::from_schema(&schema).unwrap()));

        let (validator, document) = (Validator::from_schema(&schema).unwrap(), shape.document(4 << 20, 1));
        group.throughput(Throughput::BytesDecimal(document.len() as u64));
        for (name, validator, verdict) in
            [("validate", &validator, Verdict::Valid), ("well-formed", &unchecked, Verdict::WellFormed)]
        {
            group.bench_function(name, |bencher| {
                bencher.iter(|| assert_eq!(validator.validate(&document).verdict, verdict))
            });
        }
        group.finish();
    }
}

criterion_group!(benches, engine);
criterion_main!(benches);
