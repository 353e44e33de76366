//! Mounts a webhook's certificate where OLM does.

use serde_json::{Value, json};

use crate::object::{Origin, ValueExt};
use crate::render::pod_editor::PodEditor;
use crate::render::webhooks::{CERTIFICATE_FOLDER, CERTIFICATE_VOLUME};

/// One of the places in which operators expect their certificate.
struct CertificateMount {
    volume: &'static str,
    folder: &'static str,
    certificate_file: &'static str,
    key_file: &'static str,
}

const MOUNTS: [CertificateMount; 2] = [
    CertificateMount {
        volume: CERTIFICATE_VOLUME,
        folder: CERTIFICATE_FOLDER,
        certificate_file: "tls.crt",
        key_file: "tls.key",
    },
    CertificateMount {
        volume: "apiservice-cert",
        folder: "/apiserver.local.config/certificates",
        certificate_file: "apiserver.crt",
        key_file: "apiserver.key",
    },
];

/// Mounts the Secret in every main container, in place of any volume with one of the same names or folders.
pub fn mount_certificate(editor: &mut PodEditor, secret: &str, written: &Origin) {
    let pod = PodEditor::pod_path();
    let displaced = displaced_volumes(editor.get(&pod));
    editor.remove_named(&pod.key("volumes"), &displaced);
    for mount in MOUNTS {
        let items = json!([
            {"key": "tls.crt", "path": mount.certificate_file},
            {"key": "tls.key", "path": mount.key_file},
        ]);
        let volume =
            json!({"name": mount.volume, "secret": {"items": items, "secretName": secret}});
        editor.append(&pod, "volumes", volume, written.clone());
    }
    for container in editor.container_paths() {
        editor.remove_named(&container.key("volumeMounts"), &displaced);
        for mount in MOUNTS {
            let item = json!({"name": mount.volume, "mountPath": mount.folder});
            editor.append(&container, "volumeMounts", item, written.clone());
        }
    }
}

fn displaced_volumes(pod: &Value) -> Vec<String> {
    let mut names = MOUNTS.map(|mount| mount.volume.to_owned()).to_vec();
    for container in pod["containers"].items() {
        for written in container["volumeMounts"].items() {
            if MOUNTS
                .iter()
                .any(|mount| written["mountPath"] == mount.folder)
            {
                names.push(written["name"].text().to_owned());
            }
        }
    }
    names
}
