//! Which figures have which postures.

use std::collections::{BTreeSet, HashSet};

use gestus_embedding::postures::{self, Label, Language};
use gestus_pose::{Likeness, Part};
use rusqlite::{Connection, Row};
use serde::Serialize;

use crate::{
    Collection, Error, FigureId, Filter, Hit,
    catalogue::select,
    own::is_notation,
    records::{PartColumn, PoseColumn},
    search::Ranking,
};

/// A posture that a collection knows.
#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Posture {
    /// The Iconclass notation, or the name of an own posture.
    pub posture: String,
    /// What Iconclass calls the notation.
    pub name: Option<&'static str>,
    #[schema(value_type = String)]
    pub part: Part,
    pub own: bool,
    /// How many figures have it, or one below it.
    pub figures: usize,
    /// A pose that shows it, as COCO's triples.
    pub keypoints: Vec<f32>,
}

fn label(row: &Row) -> rusqlite::Result<Label> {
    Ok(Label {
        part: row.get::<_, PartColumn>(0)?.0,
        posture: row.get(1)?,
        confidence: row.get(2)?,
    })
}

/// A figure's notations, each part's best first, and then its own postures.
pub(crate) fn labels(catalogue: &Connection, figure: FigureId) -> Result<Vec<Label>, Error> {
    let sql = "SELECT part, posture, confidence, rank FROM embeddings JOIN postures USING (serial) WHERE figure = ?";
    let mut labels =
        select(catalogue, sql, [figure], |row| Ok((label(row)?, row.get::<_, i64>(3)?)))?;
    labels.sort_by_key(|&(_, rank)| (rank < 0, rank.abs()));
    Ok(labels.into_iter().map(|(label, _)| label).collect())
}

fn own_postures(catalogue: &Connection) -> Result<Vec<(String, PartColumn)>, Error> {
    select(catalogue, "SELECT name, part FROM own_postures ORDER BY name", [], |row| row.try_into())
}

impl Collection {
    /// The stored postures that a name stands for: an own one, or a notation with its children.
    pub(crate) fn postures_meant(
        &self,
        catalogue: &Connection,
        name: &str,
    ) -> Result<Vec<String>, Error> {
        let (name, describer) = (name.trim(), self.describer(catalogue)?);
        let mut meant: Vec<String> =
            own_postures(catalogue)?.into_iter().map(|(own, _)| own).collect();
        meant.retain(|own| own == name);
        if is_notation(name) {
            let below = |notation: &&str| notation.starts_with(&name.to_uppercase());
            meant.extend(
                describer.support.notations().iter().map(|n| &**n).filter(below).map(String::from),
            );
        }
        if meant.is_empty() { Err(Error::NoPosture(name.into())) } else { Ok(meant) }
    }

    /// A figure's notations, each part's best first, and then its own postures.
    pub fn postures_of(&self, figure: FigureId) -> Result<Vec<Label>, Error> {
        labels(&self.connection(), figure)
    }

    /// The notations that figures can get, with those above them, and then the own postures.
    pub fn postures(&self, language: Language) -> Result<Vec<Posture>, Error> {
        self.postures_among(&Filter::default(), language)
    }

    /// Like [`Self::postures`], counting only the figures that pass a filter.
    pub fn postures_among(
        &self,
        filter: &Filter,
        language: Language,
    ) -> Result<Vec<Posture>, Error> {
        self.snapshot(|catalogue| {
            let (support, passing) = (&self.describer(catalogue)?.support, self.existing(catalogue, filter)?);
            let given = support.notations();
            let named = postures::notations(language).map(|(notation, _)| notation);
            let above =
                named.filter(|parent| given.iter().any(|notation| notation.starts_with(parent)));
            let notations: BTreeSet<String> =
                above.map(String::from).chain(given.iter().cloned()).collect();
            let notations = notations
                .into_iter()
                .map(|notation| (postures::part_of(&notation), notation, false));
            let own = own_postures(catalogue)?
                .into_iter()
                .map(|(name, PartColumn(part))| (part, name, true));
            let posture = |(part, posture, own): (Part, String, bool)| {
                let figures = self.with_posture(catalogue, &posture)?.and(&passing).count();
                let sql = "SELECT pose FROM own_examples JOIN own_postures ON id = posture WHERE name = ? LIMIT 1";
                let example = select(catalogue, sql, [&posture], |row| row.get::<_, PoseColumn>(0))?.pop();
                let pose = example.map(|column| column.0).or_else(|| support.pictogram(&posture));
                Ok(Posture {
                    name: postures::name(&posture, language),
                    posture,
                    part,
                    own,
                    figures,
                    keypoints: pose.unwrap_or_default().without_guesses().to_coco(),
                })
            };
            notations.chain(own).map(posture).collect()
        })
    }

    /// The `count` figures that most surely have an own posture, or a notation or one below it.
    /// A hit's distance is one minus its confidence.
    pub fn search_posture(
        &self,
        name: &str,
        filter: &Filter,
        count: usize,
    ) -> Result<Vec<Hit>, Error> {
        self.snapshot(|catalogue| {
            let selection = self.selection(catalogue, filter)?;
            let mut surest = catalogue.prepare_cached("SELECT serial, confidence FROM postures WHERE posture = ? ORDER BY confidence DESC, serial")?;
            let mut found: Vec<(i64, f32)> = Vec::new();
            for posture in self.postures_meant(catalogue, name)? {
                let rows = surest.query_map([posture], |row| <(i64, f32)>::try_from(row))?;
                let passes = |&(serial, _): &(i64, f32)| selection.as_ref().is_none_or(|chosen| chosen.serials.has(serial));
                for row in rows.filter(|row| row.as_ref().map_or(true, passes)).take(count) {
                    found.push(row?);
                }
            }
            found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            let (mut seen, mut ranking) = (HashSet::new(), Ranking::new(count));
            let mut figure = catalogue.prepare_cached("SELECT figure FROM embeddings WHERE serial = ?")?;
            for (serial, confidence) in found.into_iter().filter(|&(serial, _)| seen.insert(serial)).take(count) {
                let likeness = Likeness { distance: 1.0 - confidence, mirrored: false };
                ranking.offer(figure.query_row([serial], |row| row.get(0))?, likeness);
            }
            ranking.hits(catalogue)
        })
    }
}
