//! Dates as art historians write them, in English, German, French, Italian, Spanish, Dutch and the
//! Scandinavian languages.

use std::{str::FromStr, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::{is_among, plain, tokens};

/// "Circa" reaches so many years to each side, and "before" or "after" twice as far to one.
const LEEWAY: i32 = 5;

/// Of a longer text, only so many characters are read.
const MAX_LENGTH: usize = 300;

/// The years in which something may have been made. 450 BC is -450.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Span {
    pub earliest: i32,
    pub latest: i32,
}

const CIRCA: &str = "c ca circa about around approx approximately um gegen etwa vers env environ omkring omkr cirka omstreeks rond hacia verso intorno";
const BEFORE: &str = "before ante vor avant prima antes voor fore senast";
const AFTER: &str = "after post nach apres dopo despues na efter tidigast";
const CENTURY: &str = "century centuries cent jh jhd jhdt jahrhundert jahrhunderts siecle siecles secolo sec siglo eeuw arhundrede arhundradet arh";
const MILLENNIUM: &str = "millennium jahrtausend jt jtsd millenaire millennio milenio";
/// They make a decade or a century of a round year: "1880s", "1600-talet".
const ROUND: &str = "s er tal talet talets tallet tallets";
const PARTS: [(&str, (f32, f32)); 3] = [
    (
        "early beginning start anfang fruhes fruhe debut inizio inizi principios begin vroeg borjan tidigt",
        (0.0, 1.0 / 3.0),
    ),
    ("mid middle mitte milieu mediados midden mitt mitten", (1.0 / 3.0, 2.0 / 3.0)),
    ("late end ende spates spate fin fine finales eind laat slut slutet sent", (2.0 / 3.0, 1.0)),
];
const FRACTIONS: [(&str, i32); 3] = [
    ("half halfte moitie meta mitad helft halft halften halvdel", 2),
    ("drittel tiers tercio", 3),
    ("quarter viertel quart quarto cuarto kwart fjardedel", 4),
];
const ORDINALS: [&str; 4] = [
    "first erste erstes premier premiere prima primo primera eerste forsta forste",
    "second zweite zweites seconde deuxieme seconda secondo segunda tweede andra anden",
    "third drittes troisieme terzo derde tredje",
    "fourth last viertes letztes dernier ultimo laatste sista senare",
];
const CENTURIES: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";
const ITALIAN: &str =
    "duecento trecento quattrocento cinquecento seicento settecento ottocento novecento";
const ROMAN: &str = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx xxi";

/// Spellings that are brought to one form before a text is read word by word.
static REWRITES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rewrites = [
        (r"[‐-―−]", "-"),
        (
            r"(\d|\b)(b\.? ?c\.?( ?e\b\.?)?|v\.? ?chr\.?|v\. ?u\. ?z\.?|av(ant|\.)? ?j\.?-? ?c\.?|a\. ?c\.|f\.? ?kr\.?)(\W|$)",
            "$1 bc $5",
        ),
        (
            r"(\d|\b)(a\.? ?d\.?|c\.?e\.?|n\.? ?chr\.?|ap(res|r)?\.? ?j\.?-? ?c\.?|d\. ?c\.|e\.? ?kr\.?)(\W|$)",
            "$1 ad $4",
        ),
        (r"(\d{4})-\d\d-\d\d(t[\d:.+z-]*| [\d:]{5,})?\b", "$1"),
        (r"\b\d\d?[./-] ?\d\d?[./-] ?(\d{4})\b", "$1"),
        (r"^-(\d+)\b", "$1 bc"),
        (r"^(\d{3,4})\.0+$", "$1"),
        (r"(\d),(\d{3} bc)", "$1$2"),
        (r"\b(?:siglo|sec|secolo|s)\.? ([xvi]+(?:-[xvi]+)?)\b", "$1 century"),
        (r"\b([xvi]+)(?:e|eme|er)\b", "$1"),
        (r"\b([xvi]+|\d\d? ?e) s\b", "$1 century"),
        (r"\b(\d\d?(?:st|nd|rd|th))[ -]c\b", "$1 century"),
        (r"\b(?:annees|jaren) (\d{4})", "${1}s"),
        (r"\b(?:not|nicht) (?:after|nach)\b", "before"),
        (r"\b(?:not|nicht) (?:before|vor)\b", "after"),
    ];
    rewrites.map(|(from, to)| (Regex::new(from).expect("the pattern is valid"), to)).into()
});

/// One number of a date with the words that belong to it.
#[derive(Clone, Copy, Default)]
struct Term {
    number: i32,
    digits: usize,
    /// The years of a century or a millennium, whose ordinal the number then is.
    unit: Option<i32>,
    is_round: bool,
    is_bc: Option<bool>,
    /// From which share of its years to which.
    part: Option<(f32, f32)>,
    /// Years more, before and after.
    leeway: Option<(i32, i32)>,
}

impl Term {
    fn years(&self) -> Span {
        let (first, length) = match self.unit {
            Some(years) => ((self.number - 1) * years + 1, years),
            None if self.is_round && self.number % 100 == 0 => (self.number, 100),
            None if self.is_round && self.number % 10 == 0 => (self.number, 10),
            None => (self.number, 1),
        };
        let first = if self.is_bc == Some(true) { 1 - first - length } else { first };
        let (from, to) = self.part.filter(|_| length > 1).unwrap_or((0.0, 1.0));
        let (before, after) = self.leeway.unwrap_or_default();
        let at = |share: f32| first + (share * length as f32).round() as i32;
        Span { earliest: at(from) - before, latest: at(to) - 1 + after }
    }
}

fn place_in(list: &str, word: &str) -> Option<i32> {
    list.split(' ').zip(1..).find_map(|(listed, place)| (listed == word).then_some(place))
}

fn terms(clause: &str) -> Vec<Term> {
    let words: Vec<&str> = tokens(clause).collect();
    let fraction = |word: &str| FRACTIONS.iter().find(|(list, _)| is_among(word, list));
    let (mut terms, mut next, mut ordinal) = (Vec::<Term>::new(), Term::default(), None);
    for (at, &word) in words.iter().enumerate() {
        let digits = word.parse().ok().filter(|_| word.len() <= 5);
        // "2nd half" has a word between the two.
        let mut following = words[at + 1..].iter().take(1 + usize::from(digits.is_some()));
        let counted = ORDINALS.iter().position(|list| is_among(word, list)).map(|at| at as i32 + 1);
        let in_words = place_in(CENTURIES, word).or(place_in(ROMAN, word));
        let last = terms.last_mut();
        if let Some(count) = counted.or(digits.filter(|count| (1..=4).contains(count)))
            && following.any(|word| fraction(word).is_some())
        {
            ordinal = Some(count);
        } else if let Some(&(_, parts)) = fraction(word) {
            let share = |count: i32| count as f32 / parts as f32;
            let count = ordinal.take().map(|count: i32| count.min(parts));
            next.part = Some(count.map_or(PARTS[1].1, |count| (share(count - 1), share(count))));
        } else if let Some(number) = digits.or(in_words) {
            let digits = if digits.is_some() { word.len() } else { 0 };
            terms.push(Term { number, digits, ..std::mem::take(&mut next) });
        } else if let Some(place) = place_in(ITALIAN, word) {
            terms.push(Term { number: 12 + place, unit: Some(100), ..std::mem::take(&mut next) });
        } else if let Some(&(_, part)) = PARTS.iter().find(|(list, _)| is_among(word, list)) {
            next.part = Some(part);
        } else if let Some(&(_, leeway)) =
            [(CIRCA, (LEEWAY, LEEWAY)), (BEFORE, (2 * LEEWAY, 0)), (AFTER, (0, 2 * LEEWAY))]
                .iter()
                .find(|(list, _)| is_among(word, list))
        {
            next.leeway = Some(leeway);
        } else if is_among(word, "bc ad") {
            // "AD 79" has it in front.
            let term = last.filter(|last| last.is_bc.is_none()).unwrap_or(&mut next);
            term.is_bc = Some(word == "bc");
        } else if let Some(last) = last {
            last.is_round |= is_among(word, ROUND);
            let unit =
                [(CENTURY, 100), (MILLENNIUM, 1000)].into_iter().find(|u| is_among(word, u.0));
            last.unit = unit.map(|(_, years)| years).filter(|_| last.number <= 40).or(last.unit);
        }
    }
    if let Some(last) = terms.last_mut() {
        (last.part, last.leeway) = (last.part.or(next.part), last.leeway.or(next.leeway));
    }
    terms
}

/// The year that "94" means after "1886". `None` if it is rather a month.
fn completed(short: &Term, before: &Term) -> Option<i32> {
    let step = 10_i32.pow(short.digits as u32);
    let year = before.number / step * step + short.number;
    match year >= before.number {
        true => Some(year),
        false => Some(year + step).filter(|year| short.number > 12 || year - before.number <= 10),
    }
}

fn span(clause: &str) -> Option<Span> {
    let mut terms = terms(clause);
    // In "15th-16th century" and "450-400 BC", the last words hold for both.
    for at in (1..terms.len()).rev() {
        let (later, term) = (terms[at], &mut terms[at - 1]);
        term.is_bc = term.is_bc.or(later.is_bc);
        term.unit = term.unit.or(later.unit.filter(|_| term.digits <= 2 && term.number <= 40));
    }
    let mut dated: Vec<Term> = Vec::new();
    for mut term in terms {
        if term.unit.is_none() {
            let is_bc = term.is_bc == Some(true);
            let abbreviates = |before: &&Term| {
                (1..before.digits).contains(&term.digits) && before.is_bc != Some(true) && !is_bc
            };
            if let Some(before) = dated.last().filter(abbreviates) {
                let Some(number) = completed(&term, before) else { continue };
                (term.number, term.digits) = (number, before.digits);
            }
            // Any other number is a day, a dynasty or a code for "unknown".
            let least = if term.is_bc.is_some() { 1 } else { 3 };
            if term.digits < least || term.number > 2200 && !is_bc {
                continue;
            }
        }
        dated.extend(Some(term).filter(|term| term.number > 0));
    }
    // "c. 1510-20" is as unsure of its end as of its start.
    if let [first, .., last] = &mut dated[..] {
        last.leeway = last.leeway.or(first.leeway.filter(|(before, after)| before == after));
        // "after 1500 and before 1503" says all there is.
        if first.leeway == Some((0, 2 * LEEWAY)) && last.leeway == Some((2 * LEEWAY, 0)) {
            (first.leeway, last.leeway) = (None, None);
        }
    }
    dated.iter().map(Term::years).reduce(Span::including)
}

impl FromStr for Span {
    type Err = &'static str;

    /// Also takes a year of one or two digits.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let year = text.trim().parse().ok().map(|year| Self { earliest: year, latest: year });
        year.or_else(|| Self::parse(text))
            .ok_or("give a date such as 1510, 1480-1520, \"16th century\" or \"450 BC\"")
    }
}

impl Span {
    /// The years that a text means. Of several clauses, the first with a date counts.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(year @ 100..=2200) = text.parse() {
            return Some(Self { earliest: year, latest: year });
        }
        let mut text = plain(&text.chars().take(MAX_LENGTH).collect::<String>());
        for (from, to) in REWRITES.iter() {
            text = from.replace_all(&text, *to).into_owned();
        }
        text.split([',', ';', '(', ')', '\n']).find_map(span)
    }

    pub fn including(self, other: Self) -> Self {
        Self { earliest: self.earliest.min(other.earliest), latest: self.latest.max(other.latest) }
    }
}
