//! One catalogue in the forms that programs save it in, and joining it to pictures.

use std::io::{Cursor, Write};

use gestus_catalogue::{Catalogue, Columns, Problem, Record, Span, table};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

const ROWS: [[&str; 4]; 4] = [
    ["Datierung", "Künstler", "Titel", "nr"],
    ["um 1500", "Dürer; Werkstatt", "Die \"große\" Kanone,\nzweiter Zustand", "7"],
    ["1886–94", "Cézanne", "Café; Tür", "8"],
    ["", "", "Übung", "9"],
];
const PICTURES: [&str; 3] = ["/scans/007.jpg", "/scans/008.tif", "/scans/009.jpg"];

fn delimited(delimiter: char, end: &str) -> String {
    let cell = |text: &str| match text.contains([delimiter, '"', '\n']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text.into(),
    };
    ROWS.map(|row| row.map(cell).join(&delimiter.to_string()) + end).concat()
}

fn workbook() -> Vec<u8> {
    let cell = |text: &str| match text.parse::<u32>() {
        Ok(number) => format!("<c><v>{number}.0</v></c>"),
        Err(_) => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    let sheet = |rows: String| format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let title = format!("<row>{}</row><row/>", cell("Bestand"));
    let rows = ROWS.map(|row| format!("<row>{}</row>", row.map(cell).concat())).concat();
    let schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |id, kind, target| {
        format!("<Relationship Id=\"{id}\" Type=\"{schema}/{kind}\" Target=\"{target}\"/>")
    };
    let sheets =
        "<sheets><sheet name=\"Notes\" r:id=\"a\"/><sheet name=\"Works\" r:id=\"b\"/></sheets>";
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        (
            "_rels/.rels",
            format!(
                "<Relationships>{}</Relationships>",
                relation("a", "officeDocument", "xl/workbook.xml")
            ),
        ),
        ("xl/workbook.xml", format!("<workbook xmlns:r=\"{schema}\">{sheets}</workbook>")),
        (
            "xl/_rels/workbook.xml.rels",
            format!(
                "<Relationships>{}{}</Relationships>",
                relation("a", "worksheet", "worksheets/a.xml"),
                relation("b", "worksheet", "worksheets/b.xml")
            ),
        ),
        ("xl/worksheets/a.xml", sheet(title.clone())),
        ("xl/worksheets/b.xml", sheet(title + &rows)),
    ] {
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name, stored).expect("a member");
        zip.write_all(text.as_bytes()).expect("it is in memory");
    }
    zip.finish().expect("an archive").into_inner()
}

fn forms() -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |text: String, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let object = |row: &[&str; 4]| json!({"Datierung": row[0], "Künstler": row[1], "Titel": row[2], "nr": row[3].parse::<f64>().ok()});
    let objects: Vec<String> = ROWS[1..].iter().map(|row| object(row).to_string()).collect();
    vec![
        ("plain", delimited(',', "\n").into()),
        ("marked UTF-8", format!("\u{feff}{}", delimited(',', "\r\n")).into()),
        ("Windows", encoding_rs::WINDOWS_1252.encode(&delimited(';', "\r\n")).0.into()),
        ("UTF-16", utf16(delimited('\t', "\r\n"), u16::to_le_bytes)),
        ("big-endian", utf16(delimited(',', "\n"), u16::to_be_bytes)),
        ("old Mac", delimited(',', "\r").into()),
        ("sep", format!("sep=|\r\n{}", delimited('|', "\r\n")).into()),
        ("title", format!("Bestand, Stand 2020\n\n{}", delimited(';', "\n\n")).into()),
        ("padded", format!("Stand;2020;;;;\n;;;;;\n{}", delimited(';', ";;\n;;;;;\n")).into()),
        ("JSON Lines", objects.join("\r\n\r\n").into()),
        ("JSON", format!("[\n{}]", objects.join(",\n")).into()),
        ("XLSX", workbook()),
    ]
}

fn join(
    bytes: impl AsRef<[u8]>,
    columns: &Columns,
    pictures: &[&str],
) -> Result<Catalogue, String> {
    Catalogue::of_tables("works", table::parse(bytes.as_ref(), None)?, columns, pictures)
}

/// Each picture's title, or "-".
fn titles(text: &str, pictures: &[&str]) -> String {
    let catalogue = join(text, &Columns::default(), pictures).expect("it joins");
    let title =
        |at| catalogue.record(at).and_then(|record| record.caption.title).unwrap_or("-".into());
    (0..pictures.len()).map(title).collect()
}

#[test]
fn every_form_gives_the_same_records() {
    for (form, bytes) in forms() {
        let catalogue = join(bytes, &Columns::default(), &PICTURES)
            .unwrap_or_else(|error| panic!("{form}: {error}"));
        assert_eq!(catalogue.problems, [], "{form}");
        for (at, row) in ROWS[1..].iter().enumerate() {
            let Record { fields, caption, .. } = catalogue.record(at).unwrap();
            let expected: Vec<_> =
                ROWS[0].iter().zip(row).map(|(a, b)| (a.to_string(), b.to_string())).collect();
            assert_eq!(fields, expected, "{form}");
            assert_eq!(
                [caption.date, caption.artist, caption.title].map(Option::unwrap),
                row[..3],
                "{form}"
            );
            assert_eq!(caption.years, Span::parse(row[0]), "{form}");
        }
    }
}

#[test]
fn a_cell_names_a_picture_in_many_ways() {
    let text = "title,file\nA,C:\\Scans\\Cafe\u{301}.TIF\nB,NM 12\nC,c1.jpg; c2.jpg\nD,https://museum.example/d%20d.jpg?size=2\nE,NM 13\nF,NM 12 a\nG,1926/224\n";
    let pictures = [
        "/s/café.jpg",
        "/s/nm_0012.jpg",
        "/s/NM12_verso.jpg",
        "/s/c1.jpg",
        "/s/c2.jpg",
        "/s/d d.jpg",
        "/s/NM 13/front.jpg",
        "/s/NM12a.jpg",
        "/s/1926_224.jpg",
        "/s/NM120.jpg",
        "/s/224.jpg",
    ];
    assert_eq!(titles(text, &pictures), "ABBCCDEFG--");
    assert_eq!(
        titles(
            "title,path\nA,a/1.jpg\nB,b/1.jpg\nC,b/2.jpg\n",
            &["/b/1.jpg", "/a/1.jpg", "/b/2.jpg", "/c/2.jpg", "/c/1.jpg"]
        ),
        "BAC--"
    );
    assert_eq!(titles("id,title,file\n2,A,1.jpg\n1,B,2.jpg\n", &["/1.jpg", "/2.jpg"]), "AB");
    assert_eq!(
        titles(
            "file\ttitle\n1.jpg\t\"A\" b\n2.jpg\t\"C\n3.jpg\tD\n",
            &["/1.jpg", "/2.jpg", "/3.jpg"]
        ),
        "\"A\" b\"CD"
    );
}

#[test]
fn rows_of_one_inventory_number_are_one_artwork() {
    let text = "file,Inventory No.\na.jpg,NM 1\nb.jpg,NM 1\nc.jpg,n/a\nd.jpg,n/a\n";
    let catalogue = join(text, &Columns::default(), &["a.jpg", "b.jpg", "c.jpg", "d.jpg"]).unwrap();
    assert_eq!(
        [0, 1, 2, 3].map(|at| catalogue.record(at).unwrap().artwork.unwrap().1),
        ["NM 1", "NM 1", "c.jpg", "d.jpg"]
    );
}

#[test]
fn the_date_is_the_most_exact_one_of_the_making() {
    let text = "file,acquisition date,artist birth year,year,_realyear\na,1901,1470,1500,1503\nb,1902,1471,1500,1517\n";
    assert!(
        join(text, &Columns::default(), &["a.jpg"])
            .unwrap()
            .columns()
            .contains(&("date", "_realyear"))
    );
    let text = "file,Object Date,Object Begin Date,Object End Date\na,Archaic,-560,-540\n";
    let caption = join(text, &Columns::default(), &["a.jpg"]).unwrap().record(0).unwrap().caption;
    assert_eq!(
        (caption.date.unwrap(), caption.years),
        ("Archaic".into(), Span::parse("560-540 BC"))
    );
}

#[test]
fn what_does_not_join_is_reported_with_its_row() {
    let text = "file,title\r\na.jpg,\"Two\r\nlines\"\r\n\r\nlost.jpg,L\r\nb.jpg,B,too,many\r\nc.jpg,One\r\nc.jpg,Other\r\n";
    let problems = join(text, &Columns::default(), &["a.jpg", "b.jpg", "c.jpg"]).unwrap().problems;
    assert_eq!(
        problems.iter().map(Problem::to_string).collect::<Vec<_>>(),
        [
            "row 5 is left out: it has 4 cells, and the header 2",
            "row 4 has no picture: lost.jpg",
            "no row for b.jpg",
            "rows 6 and 7 both name c.jpg, and neither is taken",
        ]
    );
}

#[test]
fn what_is_ambiguous_or_unreadable_is_refused_with_its_cause() {
    let (two, pictures) = ("id,rank\n1,2\n2,1\n", ["1.jpg", "2.jpg"]);
    for (bytes, cause) in [
        (two.as_bytes(), "--file-column"),
        (b"title\nA\n", "no column seems to hold"),
        (b"1.jpg,A\n2.jpg,B\n", "a row of column names"),
        (b"i\0d\0\n\0", "--encoding"),
        (b"\xd0\xcf\x11\xe0", "save it as XLSX"),
        (&workbook()[..300], "no XLSX workbook"),
        (b"", "no rows"),
    ] {
        let error = join(bytes, &Columns::default(), &pictures).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    let by = |name: &str| {
        join(two, &Columns { file: Some(name.into()), ..Columns::default() }, &pictures)
    };
    assert_eq!(by("RANK").unwrap().record(0).unwrap().fields[0].1, "2");
    assert!(by("nr").unwrap_err().contains("but id, rank"));
}

const PIECES: &str = "[,;\t\"\r\n |{}\\[\\]:/\\\\.%–-]|[0-9]{1,6}|sep=|\\.jpg|http://|c\\. |BC|AD|th century|half|2nd|late|XVIe|s|before|\\PC";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fuzzed_dates_are_in_order(pieces in prop::collection::vec(PIECES, 0..12)) {
        let span = Span::parse(&pieces.concat());
        prop_assert!(span.is_none_or(|span| span.earliest <= span.latest), "{span:?}");
    }

    #[test]
    fn fuzzed_catalogues_give_whole_records_or_an_error(
        mut bytes in prop::sample::select(forms()).prop_map(|(_, bytes)| bytes),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9_usize, PIECES), 1..8),
        name in prop::collection::vec(PIECES, 0..5),
    ) {
        for (at, length, piece) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + length), piece.bytes());
        }
        if let Ok(catalogue) = join(bytes, &Columns::default(), &[PICTURES[0], PICTURES[1], &name.concat()]) {
            let widths: Vec<usize> = (0..3).filter_map(|at| Some(catalogue.record(at)?.fields.len())).collect();
            prop_assert!(widths.len() == catalogue.joined() && widths.iter().all(|&width| width == widths[0]));
        }
    }
}
