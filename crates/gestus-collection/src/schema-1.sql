-- Ids are never given twice, so an id that someone noted down never means another figure.
CREATE TABLE images (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    path     BLOB NOT NULL UNIQUE, -- absolute; the bytes of the system's own name
    stamp    TEXT NOT NULL,        -- the file's length and time of change
    checksum TEXT NOT NULL,        -- SHA-256 of the file
    width    INTEGER NOT NULL,     -- upright, at full size
    height   INTEGER NOT NULL,
    models   TEXT NOT NULL         -- which networks estimated it
) STRICT;
CREATE INDEX images_by_checksum ON images (checksum);

CREATE TABLE figures (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    image  INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    x      REAL NOT NULL,
    y      REAL NOT NULL,
    width  REAL NOT NULL,
    height REAL NOT NULL,
    score  REAL NOT NULL,
    pose   BLOB NOT NULL -- per joint x, y, visibility and confidence, as little-endian f32
) STRICT;
CREATE INDEX figures_by_image ON figures (image);

CREATE TABLE failures (
    path   BLOB PRIMARY KEY,
    reason TEXT NOT NULL
) STRICT;
