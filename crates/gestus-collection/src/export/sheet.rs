//! A contact sheet: one HTML file with each figure's crop, caption and credit.

use std::io::{self, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use gestus_pose::Rect;
use gestus_remote::is_address;
use gestus_vision::workers;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Entry, Export, Subject, annotations::bones};
use crate::{Error, crop_region};

const MAX_FIGURES: usize = 5000;

fn card(subject: &Subject, Entry { stored, note, .. }: &Entry, crop: Option<Vec<u8>>) -> Markup {
    let (caption, figure) = (&subject.metadata.artwork.caption, &stored.figure);
    let Rect { x, y, width, height } = crop_region(figure, &subject.image);
    let title = caption.title.as_ref().unwrap_or(&subject.file_name);
    let made: Vec<&str> =
        [&caption.artist, &caption.date].into_iter().filter_map(Option::as_deref).collect();
    html! {
        figure {
            div.plate {
                @if let Some(jpeg) = crop {
                    img src={ "data:image/jpeg;base64," (BASE64_STANDARD.encode(jpeg)) } alt=(title);
                    svg viewBox=(format!("{x} {y} {width} {height}")) { path d=(bones(&figure.pose)) {} }
                } @else {
                    p { "The file has moved or changed" }
                }
            }
            figcaption {
                cite {
                    @if let Some(link) = caption.link.as_ref().filter(|link| is_address(link)) {
                        a href=(link) rel="noreferrer" { (title) }
                    } @else { (title) }
                }
                span { (made.join(", ")) }
                @if let Some(note) = note { span.note { (note) } }
                @for statement in [&caption.credit, &caption.rights].into_iter().flatten() {
                    small { (statement) }
                }
                small {
                    "Figure " (stored.id.0) " in " (subject.file_name)
                    @if subject.page > 1 { ", page " (subject.page) }
                }
            }
        }
    }
}

impl Export<'_> {
    /// A page that needs no other file, loads nothing and can be printed. `credit` is for the whole
    /// sheet, beside those that the metadata has for each picture.
    pub fn sheet(&self, title: &str, credit: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
        let figures: Vec<_> = self.view(|view| match view.figures.len() {
            count if count > MAX_FIGURES => Err(Error::SheetTooLong { count, limit: MAX_FIGURES }),
            _ => view.each().collect(),
        })?;
        let cards = workers::map(&figures, |(subject, entry)| {
            card(subject, entry, self.collection.crop(entry.stored.id).ok())
        });
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
                    title { (title) }
                    style { (PreEscaped(include_str!("sheet.css"))) }
                }
                body {
                    header {
                        h1 { (title) }
                        @if let Some(set) = &self.set { p.note { (set.note) } }
                        @if let Some(credit) = credit { p { (credit) } }
                        label { input type="checkbox" checked; " Skeletons" }
                    }
                    main { @for card in &cards { (card) } }
                }
            }
        };
        writeln!(out, "{}", page.0)
    }
}
