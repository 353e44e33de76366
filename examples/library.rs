use dryrig::{NoFiles, Options, Source};

const CONFIG: &str = "
apiVersion: dryrig/v1
kind: App
metadata: {name: web}
spec:
  workload:
    replicas: 2
    containers: [{name: web, image: registry.example.com/web:1.0}]
";

fn main() -> Result<(), dryrig::Error> {
    let options = Options::default().namespace("shop");
    let desired =
        dryrig::render(vec![Source::new("dryrig.yaml", CONFIG)], &options, &NoFiles)?.to_yaml();

    // In an operator, this would be the objects that it has read from the cluster.
    let live = desired.replace("replicas: 2", "replicas: 5");

    let report = dryrig::diff(
        vec![Source::new("desired", desired)],
        vec![Source::new("live", live)],
        &options,
    )?;
    assert!(report.found());
    print!("{report}");
    Ok(())
}
