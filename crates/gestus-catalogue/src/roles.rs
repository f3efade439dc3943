//! Which columns hold the title, the artist and the date, told by their names and their values.

use std::collections::HashSet;

use crate::{
    Caption, Span,
    text::{plain, tokens},
};

/// The values of so many rows are looked at.
const SAMPLE: usize = 2000;

/// How a role's column is called: words between spaces, the likeliest first.
struct Names {
    /// The whole name, without its spaces and signs.
    whole: &'static str,
    /// A part of the name, if no column has a whole one.
    part: &'static str,
    /// A name with one of these parts is something else.
    never: &'static str,
}

const TITLE: Names = Names {
    whole: "title titel titre titolo titulo tittel dctitle objecttitle itemlabel label caption name objectname",
    part: "title titel titre titolo titulo tittel",
    never: "titleid type file page exhibit",
};
const ARTIST: Names = Names {
    whole: "artist artists artistname artistdisplayname creator creatorlabel maker kunstler kunstlerin artiste auteur autore autor author painter attribution",
    part: "artist creator maker kunstler konstnar kunstner kunstenaar vervaardiger maler auteur autor author painter",
    never: "artistid creatorid ids date birth death bio role nationalit gender url prefix suffix sort record",
};
const DATE: Names = Names {
    whole: "datetext displaydate objectdate datedisplay",
    part: "date datier dater datum datation datazione dating year jahr jaar annee anno fecha inception created creation century jahrhundert",
    never: "acqui access erwerb birth death born died artist modif update record metadata photo scan export digiti exhibit valid candid annot",
};
const EARLIEST: Names = Names {
    whole: "earliest objectbegindate beginyear begindate datebegin datestart startdate startyear yearfrom datefrom earliestdate dateearliest earliestyear",
    part: "",
    never: "",
};
const LATEST: Names = Names {
    whole: "latest objectenddate endyear enddate dateend yearto dateto latestdate datelatest latestyear",
    part: "",
    never: "",
};
const CREDIT: Names =
    Names { whole: "credit creditline credits bildnachweis fotocredit", part: "credit", never: "" };
const RIGHTS: Names = Names {
    whole: "rights license licence lizenz rechte droits copyright",
    part: "rights licen copyright",
    never: "",
};
const LINK: Names =
    Names { whole: "link permalink linkresource objecturl homepage url uri", part: "", never: "" };
const ARTWORK: Names = Names {
    whole: "artworkid artwork objectid objectnumber objektid objektnummer inventorynumber inventarnummer inventory invnr invno accessionnumber",
    part: "inventar inventory inventaire",
    never: "date old former",
};

/// The place of each role's column.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub title: Option<usize>,
    pub artist: Option<usize>,
    pub date: Option<usize>,
    /// Two columns with the first year and the last.
    pub years: Option<(usize, usize)>,
    pub artwork: Option<usize>,
    credit: Option<usize>,
    rights: Option<usize>,
    link: Option<usize>,
}

pub fn cell(cells: &[String], column: usize) -> &str {
    cells.get(column).map_or("", String::as_str)
}

impl Roles {
    pub fn guess(columns: &[String], rows: &[&[String]]) -> Self {
        let names: Vec<String> =
            columns.iter().map(|name| tokens(&plain(name)).collect()).collect();
        let sample = || rows.iter().step_by(rows.len() / SAMPLE + 1);
        // Of columns that are named alike, the one that tells the rows apart best is taken.
        let best = |role: &Names, is_fit: &dyn Fn(usize, &str) -> bool| {
            let rank = |name: &str| {
                let has = |list: &str| list.split_whitespace().any(|part| name.contains(part));
                let whole = role.whole.split(' ').position(|whole| whole == name);
                whole.or((has(role.part) && !has(role.never)).then_some(usize::MAX))
            };
            let named = names.iter().enumerate().filter_map(|(at, name)| Some((at, rank(name)?)));
            let judged = named.map(|(at, rank)| {
                let values: HashSet<&str> = sample().map(|cells| cell(cells, at)).collect();
                let fit =
                    values.iter().filter(|value| !value.is_empty() && is_fit(at, value)).count();
                (fit == 0, rank, usize::MAX - fit, at)
            });
            judged.min().map(|(.., at)| at)
        };
        let any = |role: &Names| best(role, &|_, _| true);
        let years = any(&EARLIEST).zip(any(&LATEST));
        let is_bound = |at: usize| years.is_some_and(|(first, last)| at == first || at == last);
        let date = best(&DATE, &|at, value| !is_bound(at) && Span::parse(value).is_some());
        Self {
            title: any(&TITLE),
            artist: any(&ARTIST),
            date: date.filter(|&at| !is_bound(at)),
            years,
            artwork: any(&ARTWORK),
            credit: any(&CREDIT),
            rights: any(&RIGHTS),
            link: best(&LINK, &|_, value| value.starts_with("http")),
        }
    }

    pub fn caption(&self, cells: &[String]) -> Caption {
        let text = |column: Option<usize>| column.map(|at| cell(cells, at).to_owned());
        let year = |at| {
            let text = cell(cells, at);
            let number = text.parse().ok().filter(|year| *year != 0 && *year <= 2200);
            number.map(|year| Span { earliest: year, latest: year }).or_else(|| Span::parse(text))
        };
        let bounds =
            self.years.map(|(first, last)| [year(first), year(last)].into_iter().flatten());
        let bounds = bounds.map(|years| years.reduce(Span::including));
        let in_figures = bounds.map(|span| match span {
            Some(Span { earliest, latest }) if earliest == latest => earliest.to_string(),
            Some(Span { earliest, latest }) => format!("{earliest}–{latest}"),
            None => String::new(),
        });
        let date = text(self.date);
        Caption {
            title: text(self.title),
            artist: text(self.artist),
            years: bounds.flatten().or_else(|| Span::parse(date.as_ref()?)),
            date: date.or(in_figures),
            credit: text(self.credit),
            rights: text(self.rights),
            link: text(self.link),
        }
    }
}
