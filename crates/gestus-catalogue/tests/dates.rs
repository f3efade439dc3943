//! Dates as catalogues have them.

use gestus_catalogue::Span;

#[test]
fn art_historians_dates_give_their_years() {
    let cases = [
        (
            "1510 | 1510.0 | 1510? | [1510] | 3 March 1510 | March 3, 1510 | 3.3.1510 | 1510-03-12 | 1510-03",
            1510,
            1510,
        ),
        ("1510-01-01T00:00:00Z | 1510 (restored 1950) | dated 1510; reworked 1530", 1510, 1510),
        (
            "c. 1510 | c.1510 | ca 1510 | circa 1510 | um 1510 | vers 1510 | omkr. 1510 | 1510 ca.",
            1505,
            1515,
        ),
        (
            "1886–94 | 1886-1894 | 1886/94 | 1886 — 94 | between 1886 and 1894 | 1886 bis 1894",
            1886,
            1894,
        ),
        ("after 1886 and before 1894", 1886, 1894),
        ("1898–02 | 1898/1902", 1898, 1902),
        ("1805–09 | 1805-9", 1805, 1809),
        ("c. 1510–20", 1505, 1525),
        ("before 1520 | vor 1520 | not after 1520", 1510, 1520),
        ("after 1520 | après 1520", 1520, 1530),
        (
            "16th century | 16th-century | 16th c. | sixteenth century | 16. Jh. | 16. Jahrhundert",
            1501,
            1600,
        ),
        (
            "XVIe siècle | 16e s. | sec. XVI | siglo XVI | 16de eeuw | Cinquecento | 16th century AD",
            1501,
            1600,
        ),
        ("15th–16th century | 15./16. Jh. | XVe-XVIe siècles", 1401, 1600),
        ("early 16th century | Anfang 16. Jh. | début du XVIe siècle", 1501, 1533),
        ("late 15th–early 16th century", 1468, 1533),
        ("second half of the 16th century | 2nd half 16th century | 2. Hälfte 16. Jh.", 1551, 1600),
        ("last quarter of the 16th century | 4. Viertel 16. Jh.", 1576, 1600),
        ("1600s | 1600-talet", 1600, 1699),
        ("1600-talets första hälft", 1600, 1649),
        ("1880s | 1880's | 1880er Jahre | années 1880", 1880, 1889),
        (
            "450 BC | 450 B.C. | 450BC | 450 BCE | 450 B.C.E. | 450 v. Chr. | 450 av. J.-C. | -450",
            -450,
            -450,
        ),
        ("c. 450 BC", -455, -445),
        ("450–400 BC", -450, -400),
        ("5th century BC | 5. Jh. v. Chr. | Ve siècle av. J.-C.", -500, -401),
        ("27 BC–AD 14 | 27 BCE – 14 CE", -27, 14),
        ("1st century BC–1st century AD", -100, 100),
        ("AD 79 | 79 n. Chr.", 79, 79),
        ("Dynasty 12, ca. 1981–1975 B.C.", -1986, -1970),
        ("3rd millennium BC", -3000, -2001),
    ];
    let mut wrong = Vec::new();
    for (texts, earliest, latest) in cases {
        let read = texts.split(" | ").map(|text| (text, Span::parse(text)));
        wrong.extend(read.filter(|(_, span)| *span != Some(Span { earliest, latest })));
    }
    assert_eq!(wrong, []);
}

#[test]
fn what_is_no_date_gives_none() {
    for text in
        ["", "n.d.", "undated", "o. J.", "unknown", "0", "0000", "9999", "12", "?", "century"]
    {
        assert_eq!(Span::parse(text), None, "{text}");
    }
}
