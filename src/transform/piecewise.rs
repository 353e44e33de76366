//! Runs steps that look at one object at a time over a long stream in pieces, so that only a few of its objects are in
//! memory at once. It is only a saving: at anything unusual it gives up, and the stream is transformed whole.

use rayon::prelude::*;

use super::{Context, Steps, labels};
use crate::diagnostic::Diagnostics;
use crate::object::{self, NoFiles};
use crate::yaml::Source;

const PIECE_BYTES: usize = 48 * 1024;
/// Aliases could otherwise make each piece as large as the limit allows a whole file to be.
const MOST_GROWTH: usize = 8;

/// Whether the input is worth cutting, and is plain YAML documents rather than JSON or a KRM function's input.
pub fn suits(source: &Source) -> bool {
    let bytes = source.bytes();
    bytes.len() >= 8 * PIECE_BYTES
        && bytes
            .trim_ascii_start()
            .first()
            .is_some_and(|first| first.is_ascii() && *first != b'{')
        && !["ResourceList", "config.kubernetes.io/v"]
            .iter()
            .all(|word| memchr::memmem::find(bytes, word.as_bytes()).is_some())
}

/// The transformed stream in parts; `None` if a step needs all objects, or if there is any message to give.
pub fn run(source: &Source, steps: &Steps, context: Context<'_>) -> Option<Vec<String>> {
    let Steps {
        added,
        drops,
        patches,
        sidecars,
        images,
        labels,
        annotations: _,
        pod_annotations: _,
        owner,
        checksums,
    } = steps;
    let lists_are_empty =
        added.is_empty() && drops.is_empty() && patches.is_empty() && sidecars.is_empty();
    (lists_are_empty
        && images.is_empty()
        && owner.is_none()
        && !checksums
        && context.kube_version.is_none())
    .then_some(())?;
    let (namespace, pieces) = (context.namespace, cut(source.bytes()));
    let transformed = |piece: &&[u8]| {
        let mut messages = Diagnostics::default();
        let mut objects = object::read(Source::new(source.name(), *piece), &mut messages).ok()?;
        (!objects.is_empty() && !labels::is_picked_by(&objects, labels)).then_some(())?;
        steps
            .run(
                &mut objects,
                Context {
                    namespace,
                    kube_version: None,
                    crds: &[],
                    loader: &NoFiles,
                },
                &mut messages,
            )
            .ok()?;
        let text = object::to_yaml_stream(&objects);
        // Each piece must join the one before it just as its documents did.
        let joins = text.starts_with("---") == piece.starts_with(b"---")
            && (text.ends_with('\n') || !piece.ends_with(b"\n"));
        (messages.as_slice().is_empty() && joins && text.len() <= MOST_GROWTH * piece.len())
            .then_some(text)
    };
    (pieces.len() > 1).then(|| pieces.par_iter().map(transformed).collect())?
}

/// Cuts only before a separator, and leaves no last piece so short that it might be all comments.
fn cut(mut rest: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while let Some(length) = rest
        .get(PIECE_BYTES..)
        .and_then(|later| memchr::memmem::find(later, b"\n---"))
        && let (piece, after) = rest.split_at(PIECE_BYTES + length + 1)
        && after.len() >= PIECE_BYTES
    {
        pieces.push(piece);
        rest = after;
    }
    pieces.push(rest);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTEXT: Context<'_> = Context {
        namespace: None,
        kube_version: None,
        crds: &[],
        loader: &NoFiles,
    };

    fn stream(ending: &str) -> Source {
        let document = |number: usize| {
            let labels = if number.is_multiple_of(3) {
                ", labels: {team: red}"
            } else {
                ""
            };
            format!(
                "--- # {number}\n# nothing\n---\n# Source: a\n{{apiVersion: v1, kind: Pod, metadata: {{name: a{number}{labels}}}}}\n"
            )
        };
        Source::new(
            "stream",
            (0..5000).map(document).collect::<String>() + ending,
        )
    }

    fn labelling() -> Steps {
        Steps {
            labels: [("team".into(), "red".into())].into(),
            ..Steps::default()
        }
    }

    #[test]
    fn the_pieces_make_the_same_bytes_as_the_whole() {
        let (source, steps, mut messages) = (
            stream("---\n# the end"),
            labelling(),
            Diagnostics::default(),
        );
        let mut objects = object::read(source.clone(), &mut messages).unwrap();
        steps.run(&mut objects, CONTEXT, &mut messages).unwrap();
        let parts = run(&source, &steps, CONTEXT).unwrap();
        assert!(
            suits(&source) && parts.len() > 4 && parts.concat() == object::to_yaml_stream(&objects)
        );
    }

    #[test]
    fn what_needs_the_whole_stream_or_a_line_number_gets_it() {
        let service = "---\n{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {team: blue}}}\n";
        for ending in [
            service,
            "---\nkind: [\n",
            "---\n{apiVersion: v1, kind: Pod, kind: Pod}\n",
        ] {
            assert!(
                run(&stream(ending), &labelling(), CONTEXT).is_none(),
                "{ending}"
            );
        }
        assert!(
            run(
                &stream(""),
                &Steps {
                    checksums: true,
                    ..labelling()
                },
                CONTEXT
            )
            .is_none()
        );
    }
}
