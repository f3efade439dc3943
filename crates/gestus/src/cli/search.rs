//! `gestus search`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use gestus::{Comparison, Method, Part, Viewpoint, pose::JointSet, report::FigureReport};

use super::{Common, examples::Examples, filters::Filters, printable, sets};

#[derive(Args)]
#[command(group = ArgGroup::new("query").required(true).multiple(true))]
pub struct Search {
    #[command(flatten)]
    like: Examples,
    /// Figures with this notation or one below it, or with a posture of your own; with an example, a filter
    #[arg(long, visible_alias = "posture", group = "query", value_name = "NOTATION")]
    iconclass: Vec<String>,
    /// A figure that the results should not be like
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    not_figure: Vec<i64>,
    /// A picture whose most prominent figure they should not be like
    #[arg(long, value_name = "FILE")]
    not_image: Vec<PathBuf>,
    /// A skeleton that they should not be like
    #[arg(long, value_name = "FILE")]
    not_pose: Vec<PathBuf>,
    /// The part of the body to compare: whole, upper or lower
    #[arg(long, default_value_t)]
    part: Part,
    /// Compare only these joints, such as right_shoulder,right_elbow,right_wrist or hips,knees
    #[arg(long, conflicts_with = "part", value_name = "NAMES")]
    joints: Option<JointSet>,
    /// From where a match may be seen: any or same
    #[arg(long, default_value_t, value_name = "NAME")]
    view: Viewpoint,
    /// Do not match mirror images
    #[arg(long)]
    no_mirror: bool,
    /// How poses are compared: blend, probability, cosine or descriptor
    #[arg(long, default_value_t, value_name = "NAME")]
    method: Method,
    /// Leave out the other figures of the example figures' images
    #[arg(long)]
    other_images: bool,
    /// Leave out the figures of the example figures' artworks, in any of their images
    #[arg(long)]
    other_artworks: bool,
    /// Compare every figure, without the index
    #[arg(long)]
    exact: bool,
    /// How many figures to list
    #[arg(short, default_value_t = 20, value_name = "N")]
    k: usize,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
    /// Put the results into this saved set
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

impl Search {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = common.open_collection()?;
        let Self {
            part, joints, method, view: viewpoint, other_images, other_artworks, exact, ..
        } = self;
        let comparison = Comparison { part, joints, method, viewpoint, mirror: !self.no_mirror };
        let unlike = Examples {
            figure: self.not_figure,
            image: self.not_image,
            choose: Vec::new(),
            pose: self.not_pose,
        };
        let (like, unlike) =
            (self.like.read(comparison, common)?, unlike.read(comparison, common)?);
        ensure!(
            !like.is_empty() || unlike.is_empty(),
            "negative examples need a --figure, --image or --pose to be like"
        );
        let filter = self.filters.with_postures(self.iconclass);
        let search = gestus::Search {
            like,
            unlike,
            comparison,
            filter,
            other_images,
            other_artworks,
            exact,
        };
        let hits = collection.list(&search, 0, self.k)?;
        if let Some(name) = &self.save {
            let figures: Vec<_> = hits.iter().map(|hit| hit.found.id).collect();
            eprintln!("{}", sets::holding(name, collection.add_to_set(name, &figures)?));
        }
        let mut reports = FigureReport::of_hits(&collection, &hits)?;
        reports.iter_mut().for_each(|report| report.translate(common.language));
        if self.json {
            return super::write_json(None, &reports);
        }
        let mut out = io::stdout().lock();
        writeln!(out, "  figure  distance  mirrored  image")?;
        for (hit, report) in hits.iter().zip(reports) {
            let mirrored = if hit.likeness.mirrored { "yes" } else { "no" };
            let caption = &report.artwork.caption;
            let said = [&caption.title, &caption.artist, &caption.date].into_iter().flatten();
            let said: String = said.map(|text| format!("  {}", text.replace('\n', ", "))).collect();
            writeln!(
                out,
                "{:>8}  {:>8.3}  {mirrored:<8}  {}",
                report.figure,
                hit.likeness.distance,
                printable(&(report.source + &said))
            )?;
        }
        Ok(())
    }
}
