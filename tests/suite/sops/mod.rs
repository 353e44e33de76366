//! Objects that SOPS has encrypted.

mod compare;
mod validate;

/// The start of every encrypted value.
const CIPHERTEXT: &str = "ENC[";

/// Writes out the words `STR`, `INT`, `BOOL` and `COMMENT` as encrypted values of that type.
fn with_ciphertext(yaml: &str) -> String {
    let mut text = yaml.to_owned();
    for word in ["STR", "INT", "BOOL", "COMMENT"] {
        let name = word.to_lowercase();
        let value = format!("'ENC[AES256_GCM,data:eA==,iv:aXY=,tag:dGFn,type:{name}]'");
        text = text.replace(word, &value);
    }
    text
}

/// A document for an object named `a` in the namespace `shop`. `fields` are further lines.
fn plain(api_version: &str, kind: &str, fields: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a, namespace: shop}}\n{fields}\n"
    )
}

fn encrypted(api_version: &str, kind: &str, fields: &str) -> String {
    with_ciphertext(&(plain(api_version, kind, fields) + "sops: {mac: STR, version: 3.9.0}\n"))
}

fn secret(fields: &str) -> String {
    encrypted("v1", "Secret", fields)
}

/// What SOPS makes of a file when it is not told which keys to encrypt.
fn wholly_encrypted() -> String {
    with_ciphertext(
        "---\napiVersion: STR\nkind: STR\nmetadata: {name: STR}\ndata: {a: STR}\nsops: {mac: STR}\n",
    )
}

/// A Deployment's `spec`. `container` holds further fields of its container.
fn deployment_spec(label: &str, container: &str) -> String {
    format!(
        "spec:
  selector: {{matchLabels: {{app: a}}}}
  template:
    metadata: {{labels: {{app: {label}}}}}
    spec: {{containers: [{{name: a, image: 'a:1', {container}}}]}}"
    )
}
