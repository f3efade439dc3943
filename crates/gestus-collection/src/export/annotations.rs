//! Web Annotations as IIIF's viewers take them.

use std::io::{self, Write};

use gestus_embedding::postures::{self, Language};
use gestus_pose::{Affine, Pose};
use gestus_remote::Canvas;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Entry, Export, Subject, lines};
use crate::{catalogue::select, records::Json};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The bones as the data of an SVG path.
pub(super) fn bones(pose: &Pose) -> String {
    let bone = |(from, to): (gestus_pose::Joint, gestus_pose::Joint)| {
        let (from, to) = (pose[from].point, pose[to].point);
        format!("M{:.2},{:.2} L{:.2},{:.2}", from.x, from.y, to.x, to.y)
    };
    pose.bones().map(bone).collect::<Vec<_>>().join(" ")
}

fn bodies(entry: &Entry, language: Language) -> Vec<Value> {
    // Viewers show a body as HTML, whatever its format says.
    let body = |purpose: &str, text: String| json!({"type": "TextualBody", "purpose": purpose, "format": "text/plain", "value": text.replace('<', "‹").replace('>', "›")});
    let notations = entry.notations.iter().map(|label| {
        format!(
            "{} {}",
            label.posture,
            postures::name(&label.posture, language).unwrap_or_default()
        )
    });
    let tags = notations.chain(entry.postures.iter().map(|label| label.posture.clone()));
    let about = format!("Figure {} ({})", entry.stored.id, entry.stored.origin.name());
    let note = entry.note.clone().map(|note| body("commenting", note));
    [body("describing", about)]
        .into_iter()
        .chain(note)
        .chain(tags.map(|tag| body("tagging", tag)))
        .collect()
}

/// What an image's annotations point at, and the map from its pixels to that thing's units.
fn target(subject: &Subject, canvas: Option<&Canvas>, base: &str) -> (String, Affine) {
    let Subject { image, file_name, page, .. } = subject;
    match canvas.and_then(|canvas| Some((&canvas.id, canvas.place?))) {
        Some((id, place)) => {
            let [x, y, width, height] = place.map(|number| number as f32);
            let scale = Affine::scale(width / image.width as f32, height / image.height as f32);
            (id.split('#').next().unwrap_or(id).into(), scale.then(Affine::shift(x, y)))
        }
        None if image.is_remote() => (file_name.clone(), Affine::scale(1.0, 1.0)),
        None => {
            let page = if *page > 1 { format!("?page={page}") } else { String::new() };
            (
                format!("{base}/{}{page}", utf8_percent_encode(file_name, IN_PATH)),
                Affine::scale(1.0, 1.0),
            )
        }
    }
}

/// A figure's box, and its skeleton if it has one.
fn annotations(
    subject: &Subject,
    entry: &Entry,
    canvas: Option<&Canvas>,
    base: &str,
    language: Language,
) -> Vec<Value> {
    let ((source, map), figure) = (target(subject, canvas, base), entry.stored.figure);
    let annotation = |part: &str, body: Vec<Value>, target: Value| {
        let id = format!("{base}/figures/{}/{part}", entry.stored.id);
        let members = [
            ("id", id.into()),
            ("type", "Annotation".into()),
            ("motivation", "tagging".into()),
            ("body", body.into()),
            ("target", target),
        ];
        Value::from_iter(members)
    };
    let bounds = subject.image.bounds();
    let bbox = map.apply_to_rect(&figure.bbox.intersection(&bounds).unwrap_or(bounds));
    let [left, top, right, bottom] =
        [bbox.x, bbox.y, bbox.right(), bbox.bottom()].map(|edge| edge.round().max(0.0) as u64);
    let region =
        format!("{source}#xywh={left},{top},{},{}", (right - left).max(1), (bottom - top).max(1));
    let (bodies, path) = (bodies(entry, language), bones(&figure.pose.transformed(&map)));
    let skeleton = (!path.is_empty()).then(|| {
        let svg = format!("<svg xmlns=\"http://www.w3.org/2000/svg\"><path d=\"{path}\"/></svg>");
        let selector = json!({"type": "SvgSelector", "value": svg});
        annotation(
            "skeleton",
            bodies[..1].into(),
            json!({"type": "SpecificResource", "source": source, "selector": selector}),
        )
    });
    [annotation("box", bodies, region.into())].into_iter().chain(skeleton).collect()
}

impl Export<'_> {
    /// An AnnotationPage with each figure's box, and its skeleton if it has one. They lie on the
    /// image's canvas, in its units, or else on the image itself. `base` is the address that the
    /// page and any local pictures are published under.
    pub fn annotations(
        &self,
        base: &str,
        language: Language,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let base = base.trim_end_matches('/');
        let (context, page) = (
            "http://iiif.io/api/presentation/3/context.json",
            json!(format!("{base}/annotations.json")),
        );
        write!(
            out,
            "{{\"@context\":\"{context}\",\"id\":{page},\"type\":\"AnnotationPage\",\"items\":["
        )?;
        self.view(|view| {
            let with_canvas = view.each().map(|shown| {
                let ((subject, entry), sql) =
                    (shown?, "SELECT canvas FROM images WHERE id = ? AND canvas IS NOT NULL");
                let mut canvas = select(view.catalogue, sql, [subject.image.id], |row| {
                    row.get::<_, Json<Canvas>>(0)
                })?;
                Ok((subject, entry, canvas.pop().map(|json| json.0)))
            });
            lines::write_list(
                with_canvas,
                |(subject, entry, canvas)| {
                    annotations(subject, entry, canvas.as_ref(), base, language)
                },
                out,
            )
        })?;
        writeln!(out, "]}}")
    }
}
